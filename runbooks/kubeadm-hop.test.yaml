schema: 1
runbook: kubeadm-hop
scenarios:
  a setting that was added by hand blocks it:
    lab: { kind: kubeadm, options: --hosts 1 --kubernetes 1.33.4 }
    inputs: { to: 1.34.3 }
    faults:
      - ssh: "echo 'maxPods: 42' >>/var/lib/kubelet/config.yaml"
        host: a
    answers: { accept_all: true, allow_outage: true }
    expect: { exit: 4, never: pin, says: maxPods }
