schema: 1
runbook: etcd-cancel-downgrade
scenarios:
  without a downgrade it changes nothing:
    lab: { options: "--version 3.5.16" }
    inputs: { to: 3.5.16 }
    expect:
      exit: 0
      says: no downgrade is enabled
      state: versions.cluster == '3.5'
