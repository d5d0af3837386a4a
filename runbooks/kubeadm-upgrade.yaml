schema: 1
name: kubeadm-upgrade
title: Upgrade Kubernetes under kubeadm by one minor release, or to a later patch
description: >
  kubeadm never touches etcd: with `etcd` set, that moves first under the quorum guard, and either
  way its image is pinned. Then come the control planes one at a time, their kubelets, and the
  workers in batches.

inputs:
  to:
    type: version
    description: The exact Kubernetes release, such as 1.33.4
  etcd:
    type: string
    default: ""
    description: The exact etcd release to go to first; by default etcd stays as it is
  batch:
    type: int
    default: 1
    description: How many workers go together
  drain_flags:
    type: string
    default: ""
    description: More flags for `kubectl drain`, such as --delete-emptydir-data
  soak:
    type: duration
    default: 10s
    description: How long a member must stay healthy before the next host is touched
  patience:
    type: duration
    default: 20m
    description: How long kubeadm, a drain or a kubelet may take on one host

steps:
  - id: look
    title: Read each node's name and releases
    hosts: &nodes "{{ groups['control-plane'] + (groups.workers if 'workers' in groups else []) }}"
    kubeadm: inspect

  - id: stage
    title: Fetch Kubernetes {{ inputs.to }} while nothing has changed
    hosts: *nodes
    kubeadm: stage
    with: &release { version: "{{ inputs.to }}" }

  - id: drainable
    title: No pod would stop a drain
    hosts: *nodes
    when: &old-kubelet steps.look.hosts[host.name].json.kubelet != inputs.to
    run_on: control-plane
    kubeadm: try-drain
    with: &drain { node: "{{ steps.look.json.node }}", flags: "{{ inputs.drain_flags }}" }

  # kubeadm would put the old etcd back after a timeout, whatever the cluster version is by then.
  - id: etcd
    title: Take etcd to {{ inputs.etcd }} first
    when: inputs.etcd != ''
    use: etcd-hop
    with: { to: "{{ inputs.etcd }}", soak: "{{ inputs.soak }}" }

  - id: pin
    title: Tell kubeadm which etcd runs
    hosts: groups['control-plane'] | first
    kubeadm: pin-etcd

  - id: control-plane
    title: Upgrade the control planes
    when: steps.look.hosts[host.name].json.control_plane != inputs.to
    steps:
      - id: snapshot
        title: Take a snapshot and verify it
        etcd: snapshot
      - id: ready
        checkpoint: before-kubernetes
      - id: apply
        title: One control plane at a time
        irreversible: the API servers store objects in new forms, and kubeadm has no downgrade
        rolling:
          gate: &gate { for: "{{ inputs.soak }}", timeout: "{{ inputs.patience }}" }
          steps:
            - id: kubeadm
              kubeadm: upgrade
              with: *release
              timeout: "{{ inputs.patience }}"
        on_failure: [start-member]

  # No kubelet may be newer than any API server.
  - id: kubelets
    title: Upgrade the control planes' kubelets, one at a time
    when: *old-kubelet
    rolling:
      gate: *gate
      steps:
        - id: drain
          run_on: control-plane
          kubeadm: drain
          with: *drain
          timeout: "{{ inputs.patience }}"
        - id: kubelet
          kubeadm: kubelet
          with: *release
        - id: uncordon
          run_on: control-plane
          kubeadm: uncordon
          with: &back { <<: *release, node: "{{ steps.look.json.node }}" }
          timeout: "{{ inputs.patience }}"
    on_failure: [start-member]

  - id: control-plane-done
    checkpoint: control-plane-upgraded

  - id: workers
    title: Upgrade the workers, {{ inputs.batch }} at a time
    hosts: "{{ groups.workers if 'workers' in groups else [] }}"
    when: *old-kubelet
    rolling:
      batch: "{{ inputs.batch }}"
      steps:
        - id: worker-kubeadm
          kubeadm: upgrade
          with: *release
          timeout: "{{ inputs.patience }}"
        - id: worker-drain
          run_on: control-plane
          kubeadm: drain
          with: *drain
          timeout: "{{ inputs.patience }}"
        - id: worker-kubelet
          kubeadm: kubelet
          with: *release
        - id: worker-uncordon
          run_on: control-plane
          kubeadm: uncordon
          with: *back
          timeout: "{{ inputs.patience }}"

  # It also frees a node that an abandoned run has left cordoned.
  - id: all-ready
    title: Every node is Ready on {{ inputs.to }}
    hosts: *nodes
    run_on: control-plane
    kubeadm: uncordon
    with: *back
    timeout: "{{ inputs.patience }}"

  - id: healthy
    title: Every member is healthy
    etcd: wait-healthy

  - id: same
    title: All members hold the same data
    etcd: compare-hashes

  - id: done
    checkpoint: after-kubernetes
