schema: 1
runbook: etcd-configure
scenarios:
  the quota rises:
    lab: { kind: systemd }
    inputs: { set: quota-backend-bytes=4294967296, soak: 0s }
    expect:
      path: [rehearse, backup, configure, in-effect]
      state: etcd.main.healthy
  a member that will not start gets its files back:
    lab: { kind: systemd }
    inputs: { set: election-timeout=1, soak: 0s }
    expect:
      exit: 5
      path: [configure, previous-settings, revert]
      state: etcd.main.healthy
