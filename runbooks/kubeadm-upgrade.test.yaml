schema: 1
runbook: kubeadm-upgrade
scenarios:
  without `etcd`, it stays as it is:
    lab: { kind: kubeadm, options: --hosts 1 --workers 2 }
    inputs: { to: 1.22.4, soak: 1s, batch: 2 }
    answers: { accept: apply, allow_outage: true }
    expect:
      path: [pin, kubeadm, kubelet, "workers[w1,w2]", all-ready]
      never: install
      state: versions.oldest == '3.4.13'
