schema: 1
runbook: etcd-move-member
scenarios:
  the new member comes before the old one goes:
    lab: { options: --spares 1 }
    inputs: { from: c, to: d }
    expect:
      path: [join, promote, retire]
      state: [etcd.main.voters == 3, etcd.main.serving_voters == 3]
