schema: 1
runbook: etcd-remove-member
scenarios:
  a host that is gone is not waited for:
    faults: { local: rollwright lab halt c --dir lab }
    inputs: { host: c }
    expect:
      path: [backup, remove, retire]
      state: etcd.main.voters == 2
