"""The kubeadm lab. Its registry, pod network, add-ons and crictl are stand-ins."""
