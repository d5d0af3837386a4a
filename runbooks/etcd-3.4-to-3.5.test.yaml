schema: 1
runbook: etcd-3.4-to-3.5
scenarios:
  every member gets there:
    fetch: 3.5.16
    inputs: &inputs { to: 3.5.16, soak: 0s }
    answers: { accept: roll }
    expect:
      path: [stage, backup, stop, install, start, cluster-version]
      state: &upgraded versions.oldest == '3.5.16' and versions.cluster == '3.5'

  a member that will not start on 3.5 goes back:
    fetch: 3.5.16
    inputs: *inputs
    faults: { cause: bad-binary, host: c }
    answers: { accept_all: true, recoveries: previous-binary }
    expect:
      exit: 5
      path: [start, previous-binary, settle]
      state: etcd.main.serving_voters == 3 and versions.cluster == '3.4'

  past the point of no return a damaged member is replaced:
    fetch: 3.5.16
    inputs: *inputs
    faults: { cause: bad-binary-after-no-return, host: c }
    answers: { accept_all: true, recoveries: [previous-binary, replace-member] }
    expect:
      path: [replace-member, upgraded]
      never: previous-binary
      state: *upgraded
