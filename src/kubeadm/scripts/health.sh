# shellcheck shell=sh disable=SC2154
# Follows node.sh. For each component that has a manifest, it prints a part that `health::read` takes.
# All of it comes from the process itself, since a pod's status in the API can be an earlier pod's.

set +e
is_ready() {
    if [ "$component" = kube-apiserver ]; then
        # It can be ready while its storage still waits to reconnect, or cannot decrypt what is there.
        own --request-timeout 3s get --raw /readyz && own --request-timeout 3s get --raw '/api/v1/secrets?limit=20'
        return
    fi
    url=$controller_manager_url
    [ "$component" != kube-scheduler ] || url=$scheduler_url
    admin --server "$url" --insecure-skip-tls-verify --request-timeout 3s get --raw /healthz
}

# Any program can take that name, and this one's binary is about to be run as root. The kubelet mounts a
# file of the pod's directory into each container, and only a static pod's id has no dashes.
is_in_static_pod() {
    [ "$(readlink "$1/ns/user")" = "$(readlink /proc/self/ns/user)" ] &&
        grep -qsE "/[0-9a-f]{32}/containers/$component/" "$1/mountinfo" &&
        ! grep -qaxzsE -e '--(version|help)' "$1/cmdline"
}

for component in $components; do
    [ -e "$manifests/$component.yaml" ] || continue
    rw_next_part
    echo "name $component"
    echo "image $(image_in "$component")"
    # shellcheck disable=SC2012
    log=$(ls -tr /var/log/pods/kube-system_"$component"-*/"$component"/*.log 2>/dev/null | tail -n 1)
    echo "starts $(basename "$log" .log)"
    found=
    # shellcheck disable=SC2013
    for file in $(grep -lxsF "$(echo "$component" | cut -c 1-15)" /proc/[0-9]*/comm); do
        if is_in_static_pod "${file%/comm}"; then found=${file%/comm}; fi
    done
    if [ "$found" ] && born=$(cut -d ' ' -f 22 "$found/stat" 2>/dev/null); then
        echo "process ${found#/proc/}-$born"
        echo "age $(($(cut -d . -f 1 /proc/uptime) - born / 100))"
        echo "release $(release_of "$component" "$found/exe")"
        if complaint=$(is_ready 2>&1 >/dev/null); then
            echo ready
            continue
        fi
        echo "complaint $(echo "$complaint" | tail -n 1 | sed 's/\[+\][^ ]* ok\\n//g' | cut -c 1-300)"
    fi
    [ -z "$log" ] || tail -n "$log_lines" "$log" | sed 's/^[0-9T:.Z+-]* std[a-z]* [FP] //; s/^/log /'
done
exit 0
