schema: 1
runbook: etcd-rotate-ca
scenarios:
  three rolls lead to the new CA:
    faults:
      local: openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=etcd-ca -days 900 -keyout ca.key -out ca.crt
    inputs: { ca: ca.crt, key: ca.key, soak: 0s }
    answers: { accept_all: true }
    expect:
      path: [found, trust, reissue, drop, served]
      state: etcd.main.healthy
