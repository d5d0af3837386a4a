# `rollwright test` runs these in the lab, whose hosts are this machine.
schema: 1
scenarios:
  every member comes back:
    inputs: { soak: 0s }
    expect:
      path: [backup, stop, work, start]
      state: etcd.main.serving_voters == 3

  a member that is down goes first, and comes back:
    faults:
      - { cause: member-down, host: c, before: roll }
    inputs: { soak: 0s }
    expect:
      path: ["roll[c]/start", stop]
      state: etcd.main.serving_voters == 3
