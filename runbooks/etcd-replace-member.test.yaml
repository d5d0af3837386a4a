schema: 1
runbook: etcd-replace-member
scenarios:
  a member without data comes back as a learner:
    faults: { cause: wiped-data, host: c }
    inputs: { host: c }
    expect:
      path: [backup, remove, add, join, promote]
      state: etcd.main.serving_voters == 3
