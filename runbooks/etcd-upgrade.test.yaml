schema: 1
runbook: etcd-upgrade
scenarios:
  a single member climbs two minors:
    lab: { options: --hosts 1 --version 3.3.15 }
    fetch: [3.4.13, 3.5.16]
    inputs: { to: 3.5.16, via: 3.4.13, soak: 0s }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: ["hop[0]/upgrade/backup", "hop[1]/upgrade/backup"]
      state: versions.cluster == '3.5'
