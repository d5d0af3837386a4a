schema: 1
name: kops-1.21-to-1.22
title: Upgrade Kubernetes from 1.21 to 1.22, and only then etcd to 3.5
description: >
  The masters are replaced twice, one at a time: first with etcd pinned, so that no old
  etcd-manager is ever asked for 3.5, and then with the pin lifted. Use kops 1.22.6. Preflight
  refuses 1.22.0, 1.22.1 and 1.22.3, which cause outages, and any etcd before 3.5.3.

inputs:
  to:
    type: version
    description: The exact Kubernetes release, such as 1.22.17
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

target:
  kubernetes: "{{ inputs.to }}"

steps:
  - id: hop
    title: This is a move to Kubernetes 1.22
    assert:
      that: inputs.to | minor == '1.22' and kops.kubernetes < '1.23'
      message: this runbook leads to Kubernetes 1.22, not from {{ kops.kubernetes }} to {{ inputs.to }}

  - id: backup
    title: Back etcd up, and verify that
    when: kops.kubernetes != inputs.to or kops.outdated != [] or kops.running < '3.5'
    steps:
      - id: snapshot
        etcd: snapshot
      - id: volumes
        kops: snapshot-volumes
      - id: prepared
        checkpoint: before-upgrade

  - id: kubernetes
    title: Move the control plane to {{ inputs.to }}, with etcd as it is
    when: kops.kubernetes != inputs.to or kops.outdated != []
    steps:
      # Once 3.5 is armed, a pin would have etcd-manager go there and back again by a restore.
      - id: pin
        title: Choose Kubernetes {{ inputs.to }}, and pin etcd
        kops: edit
        with:
          kubernetes: "{{ inputs.to }}"
          etcd: "{{ kops.etcd.main.version if kops.etcd.main.version < '3.5' else '' }}"
          release: "{{ inputs.kops }}"
      - id: apply
        title: Apply it
        kops: update
        with: { release: "{{ inputs.kops }}" }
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
      - id: steady
        title: etcd is healthy under the new etcd-manager
        kops: wait-etcd
        with: { for: "{{ inputs.soak }}" }
        timeout: "{{ inputs.patience }}"
        on_failure: *ways-out
      - id: validate
        title: The cluster validates, and keeps doing so
        kops: validate
        with: { for: "{{ inputs.soak }}", release: "{{ inputs.kops }}" }
        timeout: "{{ inputs.patience }}"

  - id: halfway
    checkpoint: kubernetes-upgraded

  - id: etcd
    title: Move etcd to 3.5
    when: kops.etcd.main.version < '3.5' or not kops.settled
    steps:
      - id: unpin
        title: Lift the pin
        kops: edit
        with:
          etcd: "{{ 'default' if kops.etcd.main.version < '3.5' else '' }}"
          release: "{{ inputs.kops }}"
      - id: apply-etcd
        title: Apply it
        kops: update
        with: { release: "{{ inputs.kops }}" }
      - id: roll-again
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
            - id: replace-again
              kops: roll-control-plane
              with:
                release: "{{ inputs.kops }}"
                force: "{{ host.name == kops.leading_manager and kops.provider == 'Manager' and not kops.settled }}"
              timeout: "{{ inputs.patience }}"
        on_failure: *ways-out

  - id: upgraded
    title: Every member runs etcd 3.5
    kops: wait-etcd
    with: { for: "{{ inputs.soak }}" }
    timeout: "{{ inputs.patience }}"
    on_failure: *ways-out

  - id: same
    title: The data is still the same cluster's
    when: not steps.backup.skipped
    etcd: compare-checkpoint
    with:
      checkpoint: before-upgrade
      restored: "{{ etcd.main.cluster_id != checkpoints['before-upgrade'].etcd.main.cluster_id }}"

  # A restore drops leases, so the old masters would stay in the `kubernetes` Endpoints for ever.
  - id: leases
    title: No old master keeps a lease
    etcd: clean-master-leases
    with: { cluster: main, keep: "{{ kops.addresses }}" }

  - id: validate-etcd
    title: The cluster validates, and keeps doing so
    kops: validate
    with: { for: "{{ inputs.soak }}", release: "{{ inputs.kops }}" }
    timeout: "{{ inputs.patience }}"

  - id: refresh
    title: Replace the masters again, since etcd was restored
    when: >-
      not steps.backup.skipped
      and etcd.main.cluster_id != checkpoints['before-upgrade'].etcd.main.cluster_id
    use: kops-after-restore
    with: { <<: *pace, kops: "{{ inputs.kops }}", nodes: false }

  - id: masters-done
    checkpoint: control-plane-upgraded

  - id: apiservers
    title: Replace the API servers that have groups of their own
    kops: roll-nodes
    with: { role: apiserver, release: "{{ inputs.kops }}" }

  - id: nodes
    title: Replace the nodes
    kops: roll-nodes
    with: { release: "{{ inputs.kops }}" }

  - id: validate-nodes
    title: The cluster validates, and keeps doing so
    kops: validate
    with: { for: "{{ inputs.soak }}", release: "{{ inputs.kops }}" }
    timeout: "{{ inputs.patience }}"

  - id: reached
    title: Nothing is left to apply or to replace
    assert:
      that: kops.kubernetes == inputs.to and kops.outdated == []
      message: >-
        Kubernetes {{ kops.kubernetes }} is applied, and these masters are outdated: {{ kops.outdated }}

  - id: done
    checkpoint: after-upgrade
