schema: 1
name: kops-legacy-to-manager
title: Hand etcd from kops' Legacy provider to etcd-manager, at the same version
description: >
  It pins the running etcd version, since the provider's default would also move etcd2 to etcd3.
  The masters go one at a time, unless the change brings etcd-manager's TLS with it: then they go
  together, as an outage. If etcd-manager does not ship the running version, run
  kops-etcd-version first.

inputs:
  kops:
    type: string
    default: ""
    description: The kops release or series to use, in place of the one that goes with Kubernetes
  soak:
    type: duration
    default: 30s
    description: How long etcd, and then the cluster, must stay healthy before the next move
  patience:
    type: duration
    default: 20m
    description: How long a new master, etcd-manager or validation may take

steps:
  - id: one-version
    title: Every member runs the same etcd
    when: kops.provider != 'Manager'
    assert:
      that: kops.running != ''
      message: the members run different versions of etcd; run kops-etcd-version first

  - id: backup
    title: Back etcd up, and verify that
    when: kops.provider != 'Manager'
    steps:
      - id: snapshot
        etcd: snapshot
      - id: volumes
        kops: snapshot-volumes
      - id: prepared
        checkpoint: before-adoption

  # From Kubernetes 1.12, etcd3 under etcd-manager always has TLS.
  - id: with-tls
    title: Adopt etcd, and switch it to etcd-manager's TLS
    when: >-
      kops.provider != 'Manager'
      and (kops.etcd.main.tls or kops.kubernetes >= '1.12' and kops.running >= '3.0')
    steps:
      - id: edit-for-tls
        title: Choose etcd-manager, and pin etcd at {{ kops.running }}
        kops: edit
        with: { provider: Manager, etcd: "{{ kops.running }}", release: "{{ inputs.kops }}" }
      - id: apply-with-tls
        title: Apply it
        kops: update
        with: { release: "{{ inputs.kops }}" }
      - id: together
        title: Replace the masters together
        outage: the API is away until every master is back, and etcd-manager has switched to its TLS
        kops: roll-control-plane
        with: { cloudonly: true, release: "{{ inputs.kops }}" }
        timeout: "{{ inputs.patience }}"
        on_failure: &ways-out
          - use: replace-master
            with:
              <<: &pace { soak: "{{ inputs.soak }}", patience: "{{ inputs.patience }}" }
              kops: "{{ inputs.kops }}"
          - { use: replace-masters, with: { <<: *pace, kops: "{{ inputs.kops }}" } }
          - { use: renew-certificates, with: *pace }
          - { use: fix-state-version, with: *pace }
          - { use: withdraw-restore, with: *pace }
          - { use: requeue-restore, with: *pace }
          - { use: restart-managers, with: *pace }
          - { use: await-replacement, with: *pace }

  - id: adopt
    title: Adopt etcd as it is
    when: kops.provider != 'Manager'
    steps:
      - id: edit
        title: Choose etcd-manager, and pin etcd at {{ kops.running }}
        kops: edit
        with: { provider: Manager, etcd: "{{ kops.running }}", release: "{{ inputs.kops }}" }
      - id: apply
        title: Apply it
        kops: update
        with: { release: "{{ inputs.kops }}" }
      - id: roll
        title: Replace the masters, one at a time
        rolling:
          skip_when: host.name not in kops.outdated
          gate:
            until: etcd | values | rejectattr('healthy') | list == []
            for: "{{ inputs.soak }}"
            timeout: "{{ inputs.patience }}"
          steps:
            - id: replace
              kops: roll-control-plane
              with: { release: "{{ inputs.kops }}" }
              timeout: "{{ inputs.patience }}"
        on_failure: *ways-out

  - id: adopted
    title: etcd-manager runs every member
    kops: wait-etcd
    with: { for: "{{ inputs.soak }}" }
    timeout: "{{ inputs.patience }}"
    on_failure: *ways-out

  - id: same
    title: The data is still the same cluster's
    when: not steps.backup.skipped
    etcd: compare-checkpoint
    with:
      checkpoint: before-adoption
      restored: "{{ etcd.main.cluster_id != checkpoints['before-adoption'].etcd.main.cluster_id }}"

  - id: validate
    title: The cluster validates, and keeps doing so
    kops: validate
    with: { for: "{{ inputs.soak }}", release: "{{ inputs.kops }}" }
    timeout: "{{ inputs.patience }}"

  - id: done
    checkpoint: after-adoption
