# These need etcd 3.4.45 and 3.5.33, which only GitHub has.
schema: 1
runbook: etcd-upgrade
scenarios:
  past the point of no return a downgrade leads back:
    lab: { options: "--version 3.4.45" }
    fetch: 3.5.33
    inputs: { to: 3.5.33, soak: 0s }
    faults: { cause: bad-binary-after-no-return, host: c }
    answers: { accept_all: true, waive: flags, recoveries: downgrade }
    expect:
      exit: 5
      path: downgrade
      state: etcd.main.serving_voters == 3 and versions.cluster == '3.4'
