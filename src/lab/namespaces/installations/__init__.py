"""The systemd and kubeadm labs: real installations of etcd, on the kops lab's kind of host."""
