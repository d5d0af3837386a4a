schema: 1
runbook: kops-1.21-to-1.22
scenarios:
  Kubernetes goes before etcd:
    lab: { kind: kops, options: "--kops 1.21.5,1.22.6 --kubernetes 1.21.4 --masters 1" }
    inputs: { to: 1.22.4, soak: 1s, patience: 3m }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [pin, roll, unpin, roll-again, nodes]
      state:
        - kops.running == '3.5.3'
        - { local: rollwright lab kops keys --dir lab }
