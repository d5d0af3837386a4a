schema: 1
runbook: etcd-flush-v2-log
scenarios:
  a cluster that has never served v2 is left as it is:
    expect:
      path: [flush, hashes]
      state: etcd.main.serving_voters == 3
