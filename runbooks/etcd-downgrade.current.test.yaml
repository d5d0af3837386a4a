# These need etcd 3.5.33 and 3.6.14, which only GitHub has.
schema: 1
runbook: etcd-downgrade
scenarios:
  a member that does not start on the older release cancels the downgrade:
    lab: { options: "--version 3.6.14" }
    fetch: 3.5.33
    inputs: { to: 3.5.33, soak: 0s }
    faults: { ssh: echo --feature-gates=InitialCorruptCheck=true >>../main/flags, host: c }
    answers: { accept_all: true, recoveries: cancel-downgrade }
    expect:
      exit: 5
      path: [enable, cancel-downgrade]
      state: etcd.main.serving_voters == 3 and versions.cluster == '3.6'
