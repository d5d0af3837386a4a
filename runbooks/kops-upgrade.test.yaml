schema: 1
runbook: kops-upgrade
scenarios:
  one master at a time, and then the nodes:
    lab: { kind: kops, options: "--kops 1.36.2 --kubernetes 1.32.4" }
    inputs: { to: 1.33.2, soak: 1s, patience: 3m }
    answers: { accept_all: true }
    expect:
      path: [apply, replace, replace, replace, apply-nodes, nodes]
      state:
        - kops.kubernetes == '1.33.2' and kops.outdated == []
        - { local: rollwright lab kops keys --dir lab }

  a restore that somebody queues meanwhile is withdrawn:
    lab: { kind: kops, options: "--kops 1.22.6 --kubernetes 1.22.4 --masters 1" }
    faults:
      before: steady
      local: |
        mkdir lab/store/backups/etcd/main/control/by-hand && cd lab/store/backups/etcd/main/control/by-hand
        echo '{"timestamp": "1", "restoreBackup": {"clusterSpec": {"memberCount": 1, "etcdVersion": "3.5.3"}, "backup": "typo"}}' >_command.json
    inputs: { to: 1.22.5, soak: 1s, patience: 40s }
    answers: { accept_all: true, allow_outage: true, recoveries: withdraw-restore }
    expect:
      path: [steady, withdraw-restore, same]
      state:
        - kops.settled
        - { local: rollwright lab kops keys --dir lab }
