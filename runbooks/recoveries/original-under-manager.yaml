schema: 1
name: original-under-manager
title: Have etcd-manager serve the data from before the failed adoption
risk: data-loss
loses: >-
  all that Legacy has written since the adoption (kube-system's UID there is
  {{ failed.kops.legacy_uid or 'not known' }}), in favour of the original ({{ failed.kops.original_uid }}).
  It stays in var/etcd on each volume
then: retry

inputs:
  soak:
    type: duration
    default: 30s
    description: how long etcd must stay healthy
  patience:
    type: duration
    default: 20m
    description: how long a new master or etcd-manager may take

when:
  - that: failed.kops.against_state_version == ''
    message: "{{ failed.kops.against_state_version }}"
  - that: failed.kops.legacy_ran_again
    message: there is only one history on the volumes
  - that: kops.provider == 'Manager'
    message: some masters still serve the other history under Legacy
  - that: failed.kops.original_uid != '' and failed.kops.original_in == 'data'
    message: data/ is not known to hold the original on every master
  - that: failed.kops.against_restart == ''
    message: "{{ failed.kops.against_restart }}"

steps:
  - id: state
    title: Name a shipped release of the same minor in `state`, keep the old file, and restart the manager
    hosts: control-plane
    kops: set-state-version

  - id: healthy
    title: etcd is healthy, with the original data
    kops: wait-recovered
    with: { for: "{{ inputs.soak }}", uid: "{{ failed.kops.original_uid }}" }
    timeout: "{{ inputs.patience }}"

  - id: leases
    title: No old master keeps a lease
    etcd: clean-master-leases
    with: { cluster: main, keep: "{{ kops.addresses }}" }

  - id: hashes
    title: All members hold the same data
    etcd: compare-hashes
