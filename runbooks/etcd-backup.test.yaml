schema: 1
runbook: etcd-backup
scenarios:
  a quorum is enough:
    faults: { cause: member-down }
    expect:
      says: restore verified
      state: { local: test -s snapshots/*.db }
