schema: 1
name: kops-etcd-version
title: Change etcd's version under kops, and nothing else
description: >
  It works under either provider, one master at a time. Where etcd-manager cannot make the change
  in place, it restores the cluster from a backup: that is an outage, preflight announces it, and
  every host is replaced afterwards. The version stays pinned in the spec.

inputs:
  to:
    type: version
    description: The exact etcd release, such as 3.4.13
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
  - id: backup
    title: Back etcd up, and verify that
    when: kops.running != inputs.to or kops.etcd.main.version != inputs.to
    steps:
      - id: snapshot
        etcd: snapshot
      - id: volumes
        kops: snapshot-volumes
      - id: prepared
        checkpoint: before-change

  - id: change
    title: Take etcd to {{ inputs.to }}
    when: kops.running != inputs.to or kops.etcd.main.version != inputs.to
    steps:
      - id: edit
        title: Pin etcd at {{ inputs.to }}
        kops: edit
        with: { etcd: "{{ inputs.to }}", release: "{{ inputs.kops }}" }
      - id: apply
        title: Apply it
        kops: update
        with: { release: "{{ inputs.kops }}" }
      # The leading etcd-manager reads the wanted version only when it starts. Its master goes
      # last, and even if kops sees no reason to replace it.
      - id: roll
        title: Replace the masters, one at a time
        rolling:
          skip_when: >-
            host.name not in kops.outdated
            and (host.name != kops.leading_manager or kops.provider != 'Manager' or kops.settled)
          gate:
            until: etcd | values | rejectattr('healthy') | list == []
            for: "{{ inputs.soak }}"
            timeout: "{{ inputs.patience }}"
          steps:
            - id: replace
              kops: roll-control-plane
              with:
                release: "{{ inputs.kops }}"
                force: "{{ host.name == kops.leading_manager and kops.provider == 'Manager' and not kops.settled }}"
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

  - id: changed
    title: Every member runs {{ inputs.to }}
    kops: wait-etcd
    with: { for: "{{ inputs.soak }}" }
    timeout: "{{ inputs.patience }}"
    on_failure: *ways-out

  - id: same
    title: The data is still the same cluster's
    when: not steps.backup.skipped
    etcd: compare-checkpoint
    with:
      checkpoint: before-change
      restored: "{{ etcd.main.cluster_id != checkpoints['before-change'].etcd.main.cluster_id }}"

  # A restore drops leases, so the old masters would stay in the `kubernetes` Endpoints for ever.
  - id: leases
    title: No old master keeps a lease
    etcd: clean-master-leases
    with: { cluster: main, keep: "{{ kops.addresses }}" }

  - id: validate
    title: The cluster validates, and keeps doing so
    kops: validate
    with: { for: "{{ inputs.soak }}", release: "{{ inputs.kops }}" }
    timeout: "{{ inputs.patience }}"

  - id: refresh
    title: Replace every host, since etcd was restored
    when: >-
      not steps.backup.skipped
      and etcd.main.cluster_id != checkpoints['before-change'].etcd.main.cluster_id
    use: kops-after-restore
    with: { <<: *pace, kops: "{{ inputs.kops }}" }

  - id: done
    checkpoint: after-change
