schema: 1
name: kops-after-restore
title: Replace every master and node after etcd-manager has restored etcd
description: >
  A restore starts revisions anew, and API servers and kubelets would go on watching from the old
  ones. The other kops runbooks do this themselves. Run it after a restore by `recover`, or if you
  abandoned a run after its restore.

inputs:
  nodes:
    type: bool
    default: true
    description: Whether the nodes go too
  kops:
    type: string
    default: ""
    description: The kops release or series to use, in place of the one that goes with Kubernetes
  soak:
    type: duration
    default: 30s
    description: How long etcd must stay healthy before the next move
  patience:
    type: duration
    default: 20m
    description: How long a new master or validation may take

steps:
  - id: backup
    title: Back etcd up, and verify that
    etcd: snapshot

  - id: roll
    title: Replace the masters, one at a time
    rolling:
      gate:
        until: etcd | values | rejectattr('healthy') | list == []
        for: "{{ inputs.soak }}"
        timeout: "{{ inputs.patience }}"
      steps:
        - id: replace
          kops: roll-control-plane
          with: { force: true, release: "{{ inputs.kops }}" }
          timeout: "{{ inputs.patience }}"

  - id: apiservers
    title: Replace the API servers that have groups of their own
    kops: roll-nodes
    with: { role: apiserver, force: true, release: "{{ inputs.kops }}" }

  - id: nodes
    title: Replace the nodes
    when: inputs.nodes
    kops: roll-nodes
    with: { force: true, release: "{{ inputs.kops }}" }
