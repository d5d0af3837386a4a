#!/bin/sh
# A stand-in for crictl, over ctr, for the releases of kubeadm that cannot do without it.
while case $1 in -r | --runtime-endpoint | -i | --image-endpoint) ;; *) false ;; esac do shift 2; done
case $1 in
    info) ctr version >/dev/null ;;
    inspecti) ctr -n k8s.io images ls -q | grep -qxF "$2" ;;
    pull) ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d "$2" ;;
    *) echo "the crictl stand-in does not play $1" >&2 && exit 1 ;;
esac
