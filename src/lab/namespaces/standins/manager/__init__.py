"""The stand-in for etcd-manager. Its etcd is real."""
