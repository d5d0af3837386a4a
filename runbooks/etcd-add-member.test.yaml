schema: 1
runbook: etcd-add-member
scenarios:
  a spare gets a member:
    lab: { options: --spares 1 }
    inputs: { host: d }
    expect:
      path: [vet, backup, add, join, promote]
      says: move d from the group `spare` to `control-plane`
      state: etcd.main.serving_voters == 4
  a host that has a member is refused:
    inputs: { host: a }
    expect: { exit: 4, says: a already has a member, never: add }
