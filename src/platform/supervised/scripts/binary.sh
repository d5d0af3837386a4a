# shellcheck shell=sh disable=SC2154,SC3013
# The operations on a member whose unit runs the binary $program.

shelf=/opt/rollwright/etcd

release_of() {
    env -i ETCD_UNSUPPORTED_ARCH="$arch" "$1" --version 2>/dev/null | sed -n 's/^etcd Version: //p'
}

# Prints the path of the tool $2 that belongs to the etcd $1, which may have another name.
beside() { if [ "$2" = etcd ]; then echo "$1"; else echo "${1%/*}/$2"; fi; }

# Copies the etcd $1 and its tools to the shelf, as the release $2.
shelve() {
    [ ! -x "$shelf/$2/etcd" ] || return 0
    mkdir -p "$shelf/$2"
    for tool in etcdctl etcdutl etcd; do
        [ ! -f "$(beside "$1" "$tool")" ] || swap "$(beside "$1" "$tool")" "$shelf/$2/$tool"
    done
}

stage() {
    if [ -e "$program" ]; then
        present=$(release_of "$program")
        shelve "$program" "${present:-unknown-$stamp}"
    fi
    [ ! -x "$shelf/$version/etcd" ] || return 0
    mkdir -p "$shelf"
    work=$(mktemp -d "$shelf/.work-XXXXXX")
    trap 'rm -rf "$work"' EXIT
    if [ "$url" ]; then
        download "$url/$archive" "$work/$archive"
    else
        mv "$shelf/$archive" "$work/"
    fi
    if [ -z "$sha256" ]; then
        download "$url/SHA256SUMS" "$work/sums"
        sha256=$(tr -d '*\r' <"$work/sums" | while read -r sum file; do [ "$file" != "$archive" ] || echo "$sum"; done)
    fi
    [ "$(sha256_of "$work/$archive")" = "$sha256" ] ||
        fail "$archive does not match its checksum, which is ${sha256:-not in SHA256SUMS}"
    tar -xzf "$work/$archive" -C "$work"
    [ "$(release_of "$work/${archive%.tar.gz}/etcd")" = "$version" ] ||
        fail "$archive holds no etcd $version that runs on this host"
    shelve "$work/${archive%.tar.gz}/etcd" "$version"
}

install() {
    stage
    apply_changes
    switch_directory
    for tool in etcdctl etcdutl etcd; do
        [ -f "$shelf/$version/$tool" ] || continue
        path=$(beside "$program" "$tool")
        if is_link_to "$path" "$tool"; then
            install_behind "$shelf/$version/$tool" "$path"
        else
            shield_from_packages "$path"
            swap "$shelf/$version/$tool" "$path"
        fi
    done
}

stop() { stop_unit; }
require_stopped() { require_inactive; }
provide_program() { :; }

present_release() { release_of "$program"; }

# The etcd binaries of the series $1 that are on the shelf.
staged() { ls -d "$shelf/$1".*/etcd 2>/dev/null || :; }

tools_in() {
    for server in "$1" "$(readlink -f "$1")"; do echo "${server%/*}/etcdutl" "${server%/*}/etcdctl"; done
}

with_tool() { env -i ETCDCTL_API=3 "$tool" "$@"; }

with_server() { env -i ETCD_UNSUPPORTED_ARCH="$arch" "$program" "$@"; }
find_server() { echo "$program"; }
find_staged() { echo "$shelf/$1/etcd"; }

# Prints the nearest directory that exists on the way up from the path $1.
nearest() (
    path=$1
    until [ -d "${path:-/}" ]; do path=${path%/*}; done
    echo "${path:-/}"
)

# $process is the running member's directory in /proc, if it has one.
obstacles() {
    own="give the cluster file its own \`stage\` and \`install\` under \`commands\`"
    if [ "$process" ] && groups=$(cat "$process/cgroup" 2>/dev/null); then
        group=$(systemctl show -p ControlGroup -- "$service" | sed 's/^ControlGroup=//')
        if ! printf '%s\n' "$groups" | sed 's,$,/,' | grep -qF "${group:-none}/"; then
            obstacle stop "its process does not belong to $service, so stopping that unit would not stop it" \
                "correct \`unit\`, or have the unit start the member"
        elif [ -e "$program" ] && [ -d "$process/root/." ] && ! [ "$process/root$program" -ef "$program" ]; then
            obstacle install "its unit sees another $program than the host does" "$own"
        fi
    fi
    real=$(readlink -f "$program") || real=$program
    is_link_to "$program" etcd || real=$program
    for directory in "$(nearest "${real%/*}")" "$(nearest "$shelf")"; do
        [ -w "$directory" ] || obstacle install "$directory is read-only" "make it writable, or $own"
    done
    if has findmnt && findmnt -n -o OPTIONS -T "$(nearest "$shelf")" | tail -n 1 | grep -qw noexec; then
        obstacle install "no program may run from $shelf, where releases are staged" "mount it without \`noexec\`, or $own"
    fi
    # A host that has a shelf may have got its releases in another way.
    if [ ! -d "$shelf" ]; then
        for tool in tar sha256sum; do
            has "$tool" || obstacle install "the host has no \`$tool\`" "install it"
        done
    fi
    package_obstacles
}
