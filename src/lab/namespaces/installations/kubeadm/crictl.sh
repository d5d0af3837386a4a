#!/bin/sh
# A stand-in for crictl, over ctr. It pulls from the lab's cache, and claims to have the images of
# kube-proxy and CoreDNS, whose pods never start.
while case $1 in -r | --runtime-endpoint | -i | --image-endpoint) ;; *) false ;; esac do shift 2; done
case $1:${2##*/} in
    info:*) ctr version >/dev/null ;;
    inspecti:kube-proxy:* | inspecti:coredns:* | pull:kube-proxy:* | pull:coredns:*) ;;
    inspecti:*) ctr -n k8s.io images ls -q | grep -qxF "$2" ;;
    pull:*)
        archive=/lab/etcd/kubernetes/images/${2##*/}/image.tar
        [ -f "$archive" ] || { echo "pulling image: $2: not found" >&2 && exit 1; }
        ctr -n k8s.io images import "$archive"
        ;;
    *) echo "the crictl stand-in does not play $1" >&2 && exit 1 ;;
esac
