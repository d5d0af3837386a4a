schema: 1
runbook: kops-1.11-to-1.12
scenarios:
  the masters go together:
    lab: { kind: kops, options: "--kops 1.11.1,1.12.3 --kubernetes 1.11.9" }
    inputs: { soak: 1s, patience: 3m }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [apply, together, leases, nodes]
      state:
        - kops.running == '3.2.24'
        - { local: rollwright lab kops keys --dir lab }
