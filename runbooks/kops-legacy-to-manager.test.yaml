schema: 1
runbook: kops-legacy-to-manager
scenarios:
  etcd2 is adopted as it is:
    lab: { kind: kops, options: "--kops 1.11.1 --kubernetes 1.11.9 --masters 1" }
    inputs: { soak: 1s, patience: 3m }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [snapshot, adopt, same]
      state:
        - kops.provider == 'Manager' and kops.running == '2.2.1'
        - { local: rollwright lab kops keys --dir lab }
