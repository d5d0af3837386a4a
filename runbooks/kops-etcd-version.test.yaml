schema: 1
runbook: kops-etcd-version
scenarios:
  going back a minor is a restore, after which every host goes:
    lab: { kind: kops, options: "--kops 1.12.3 --kubernetes 1.12.9 --masters 1" }
    inputs: { to: 3.1.12, soak: 1s, patience: 3m }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [apply, roll, same, refresh, nodes]
      state:
        - kops.running == '3.1.12'
        - { local: rollwright lab kops keys --dir lab }
