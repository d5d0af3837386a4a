"""Stand-ins for the programs on a master, apart from etcd-manager."""
