schema: 1
runbook: kops-after-restore
scenarios:
  every host is replaced:
    lab: { kind: kops, options: "--kops 1.22.6 --kubernetes 1.22.4 --masters 1" }
    inputs: { soak: 1s, patience: 3m }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [backup, replace, nodes]
      state:
        - kops.settled
        - { local: rollwright lab kops keys --dir lab }
