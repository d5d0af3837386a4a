schema: 1
runbook: rolling-reboot
scenarios:
  # The loop is the hosts' power switch.
  each host comes back with its member:
    faults:
      local: >-
        while [ -d lab ]; do
        for host in a b c; do
        if rm lab/hosts/$host/home/asked; then
        rollwright lab halt $host --dir lab; rollwright lab boot $host --dir lab;
        fi; done; sleep 0.2; done >/dev/null 2>&1 &
    inputs: &inputs { command: touch asked; sleep 300, soak: 0s }
    expect:
      path: [backup, reboot, reboot, reboot]
      state: etcd.main.serving_voters == 3

  a member that the boot has not started is started:
    faults:
      local: >-
        while [ -d lab ]; do
        for host in a b c; do
        if rm lab/hosts/$host/home/asked; then
        rollwright lab halt $host --dir lab; rollwright lab boot $host --dir lab --no-etcd;
        fi; done; sleep 0.2; done >/dev/null 2>&1 &
    inputs: { <<: *inputs, hosts: a, catch_up: 3s }
    answers: { recoveries: start-after-boot }
    expect:
      path: [reboot, start-after-boot]
      state: etcd.main.serving_voters == 3
