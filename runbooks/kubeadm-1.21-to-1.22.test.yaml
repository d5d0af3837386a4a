schema: 1
runbook: kubeadm-1.21-to-1.22
scenarios:
  etcd goes first, and kubeadm leaves it alone:
    lab: { kind: kubeadm, options: --hosts 1 }
    inputs: { to: 1.22.4, soak: 1s }
    answers: { accept_all: true, allow_outage: true }
    expect:
      path: [install, pin, kubeadm, drain, kubelet, uncordon]
      state: { ssh: "grep -q etcd:3.5.16-0 /etc/kubernetes/manifests/etcd.yaml && kubelet --version | grep -q v1.22.4" }
