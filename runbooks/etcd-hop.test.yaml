schema: 1
runbook: etcd-hop
scenarios:
  the point of no return waits for a person:
    fetch: 3.5.16
    inputs: { to: 3.5.16, soak: 0s }
    expect:
      exit: 3
      says: --accept roll
      state: etcd.main.serving_voters == 3 and versions.cluster == '3.4'
