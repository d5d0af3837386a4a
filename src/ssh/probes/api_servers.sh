# shellcheck shell=sh
# Prints two parts for each API server: its process's root, and the flags that name files or etcd.

of_interest() { grep -E -A 1 -- '^--[a-z-]*(file|config|etcd-servers)(=|$)' | grep -vx -- --; }

# shellcheck disable=SC2013
for file in $(grep -lxsF kube-apiserver /proc/[0-9]*/comm); do
    arguments=$(tr '\n\0' ' \n' 2>/dev/null <"${file%/comm}/cmdline") || continue
    rw_next_part
    printf %s "${file%/comm}/root"
    rw_next_part
    printf '%s\n' "$arguments" | of_interest
done
manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
if [ -r "$manifest" ]; then
    rw_next_part
    rw_next_part
    grep -v '^ *#' "$manifest" | grep -o -- "--[a-z-]*=[^\"' ]*" | tr -d '\r' | of_interest
fi
exit 0
