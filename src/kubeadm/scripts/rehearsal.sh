# shellcheck shell=sh disable=SC2154
# An API server on a sealed copy of etcd. It follows the rehearsal's own functions.

# Everything runs in the network namespace of that etcd.
sealed() { nsenter --net="/proc/$(cat etcd.pid)/ns/net" "$@"; }

# Copies the small files of the host's path $1 to $2 below ./root. The API server sees nothing else of the
# host, so it can write no audit log there, and reach no socket of a KMS plugin or a proxy.
copy_volume() {
    if [ -f "$1" ]; then
        mkdir -p "root${2%/*}" && cp "$1" "root$2"
    elif [ -d "$1" ]; then
        mkdir -p "root$2"
        (cd "$1" && find -L . -xdev -maxdepth 6 -type f -size -2048 2>/dev/null | tar -chf - -T - 2>/dev/null) | tar -xf - -C "root$2"
    fi || :
}

# The arguments are its variables, `--`, and its flags.
start_api_server() {
    for tool in nsenter chroot ip kubectl tar; do
        has "$tool" || fail "the rehearsal of an API server needs \`$tool\` on the host; install it"
    done
    sealed ip link set lo up || exit
    for word; do
        shift
        if [ "$word" = -- ]; then set -- "$@" "$(command -v chroot)" root kube-apiserver; else set -- "$@" "$word"; fi
    done
    launch kube-apiserver nsenter --net="/proc/$(cat etcd.pid)/ns/net" \
        env -i "$mark" PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

# That login does not depend on a role binding in the data.
ask() {
    login=/etc/kubernetes/super-admin.conf
    [ -e $login ] || login=/etc/kubernetes/admin.conf
    sealed env -i "$mark" HOME="$scratch" "$(command -v kubectl)" --kubeconfig $login --server "https://127.0.0.1:$port" \
        --tls-server-name kubernetes "$@"
}

# Prints each of its checks, with [+] or [-] before it.
readiness() { ask --request-timeout 10s get --raw '/readyz?verbose' 2>&1 | sed 's/\\n/\n/g; s/^.*("\[/[/' | grep '^\[[+-]\]'; }

# Prints what is stored, and then what can be updated too.
resources() {
    rm -rf .kube
    ask api-resources --verbs=list,watch -o name 2>/dev/null
    rw_next_part
    ask api-resources --cached --verbs=list,update -o name 2>/dev/null
    :
}

# Lists the resource $1, and with $2 has each object validated as an update. It prints their number,
# and then the complaints. The objects stay in this directory.
try_resource() {
    ask get "$1" --all-namespaces -o json >objects.json 2>said || { grep -v '^Warning: \|^[IWE][0-9]\{4\} ' said | head -n 1 | cut -c 1-600 && exit 1; }
    count=$(grep -c '^            "kind": ' objects.json)
    echo "$count"
    rw_next_part
    if [ "$2" ] && [ "$count" != 0 ]; then
        ask replace --dry-run=server --validate=false -f objects.json 2>said >/dev/null ||
            grep -v '^Warning: \|^[IWE][0-9]\{4\} ' said | cut -c 1-400
    fi
    rm -f objects.json
}
