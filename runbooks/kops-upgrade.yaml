schema: 1
name: kops-upgrade
title: Upgrade Kubernetes under kops by one minor release, or to a later patch
description: >
  One master at a time under the quorum guard, then the nodes. From kops 1.31 it takes the phases
  of `kops reconcile` by hand, since that cannot pause between masters. Unless the spec pins etcd,
  etcd follows kops' default for the new release.

inputs:
  to:
    type: version
    description: The exact Kubernetes release, such as 1.33.4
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
  - id: snapshot
    title: Back etcd up, and verify that
    etcd: snapshot

  - id: volumes
    when: kops.kubernetes != inputs.to
    kops: snapshot-volumes

  - id: prepared
    checkpoint: before-upgrade

  - id: edit
    title: Choose Kubernetes {{ inputs.to }}
    kops: edit
    with: { kubernetes: "{{ inputs.to }}", release: "{{ inputs.kops }}" }

  # A node that is launched meanwhile must not get a kubelet that is newer than the API servers.
  - id: apply
    title: Apply it to the control plane
    kops: update
    with: { only: control-plane, release: "{{ inputs.kops }}" }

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
    title: etcd is healthy on what was applied
    kops: wait-etcd
    with: { for: "{{ inputs.soak }}" }
    timeout: "{{ inputs.patience }}"
    on_failure: *ways-out

  - id: same
    title: The data is still the same cluster's
    etcd: compare-checkpoint
    with:
      checkpoint: before-upgrade
      restored: "{{ etcd.main.cluster_id != checkpoints['before-upgrade'].etcd.main.cluster_id }}"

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
    title: Replace the masters again, since etcd was restored
    when: etcd.main.cluster_id != checkpoints['before-upgrade'].etcd.main.cluster_id
    use: kops-after-restore
    with: { <<: *pace, kops: "{{ inputs.kops }}", nodes: false }

  - id: apiservers
    title: Replace the API servers that have groups of their own
    kops: roll-nodes
    with: { role: apiserver, release: "{{ inputs.kops }}" }

  - id: masters-done
    checkpoint: control-plane-upgraded

  - id: apply-nodes
    title: Apply it to the nodes
    kops: update
    with: { release: "{{ inputs.kops }}" }

  - id: nodes
    title: Replace the nodes
    kops: roll-nodes
    with: { release: "{{ inputs.kops }}" }

  - id: prune
    title: Remove what is no longer used
    kops: update
    with: { prune: true, release: "{{ inputs.kops }}" }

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
