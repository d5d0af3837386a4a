schema: 1
runbook: etcd-defrag
scenarios:
  a full database takes writes again:
    faults: { cause: nospace }
    inputs: { compact: true }
    answers: { accept: defragment }
    expect:
      path: [backup, compact, defragment, disarm]
      state: etcd.main.alarms == []
