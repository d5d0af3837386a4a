#!/bin/sh
# A stand-in for a CNI plugin. It gives a pod an address, and connects it to nothing.
cat >/dev/null
case $CNI_COMMAND in
    ADD) printf '{"cniVersion": "0.3.1", "interfaces": [{"name": "%s", "sandbox": "%s"}], "ips": [{"version": "4", "interface": 0, "address": "192.0.2.%s/24"}]}' \
        "$CNI_IFNAME" "$CNI_NETNS" $(($$ % 250 + 2)) ;;
    VERSION) echo '{"cniVersion": "0.3.1", "supportedVersions": ["0.3.1"]}' ;;
esac
