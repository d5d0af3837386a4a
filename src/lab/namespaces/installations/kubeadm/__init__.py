"""The kubeadm lab. All in it is real but crictl, which also stands in for a registry."""
