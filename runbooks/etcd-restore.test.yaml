schema: 1
runbook: etcd-restore
scenarios:
  most members have lost their data:
    fetch: 3.5.16
    faults: { cause: lost-quorum-wiped }
    inputs: { snapshot: lab/main-before-fault.db }
    answers: { accept: go, allow_outage: true }
    expect:
      path: [verify, stop, restore, start]
      state: etcd.main.serving_voters == 3 and etcd.main.revision >= 1000000000
