# shellcheck shell=sh disable=SC2154
# The operations on a member that is the unit $service, and runs the binary $program.

shelf=/opt/rollwright/etcd

release_of() {
    env -i ETCD_UNSUPPORTED_ARCH="$arch" "$1" --version 2>/dev/null | sed -n 's/^etcd Version: //p'
}

# Copies the programs in the directory $1 to the shelf, as the release $2.
shelve() {
    [ ! -x "$shelf/$2/etcd" ] || return 0
    mkdir -p "$shelf/$2"
    for tool in etcdctl etcdutl etcd; do
        [ ! -f "$1/$tool" ] || swap "$1/$tool" "$shelf/$2/$tool"
    done
}

stage() {
    if [ -e "$program" ]; then
        [ "$(head -c 2 "$program")" != '#!' ] ||
            fail "$program is a script, and not etcd itself; give the cluster file its own \`commands\`"
        present=$(release_of "$program")
        shelve "${program%/*}" "${present:-unknown-$stamp}"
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
    shelve "$work/${archive%.tar.gz}" "$version"
}

# An update of the package would otherwise put back an etcd that the cluster has left behind.
shield_from_packages() {
    if has dpkg-query && dpkg-query -S "$1" >/dev/null 2>&1; then
        dpkg-divert --quiet --local --no-rename --add "$1"
        echo "note: dpkg now leaves $1 alone"
    elif has rpm && rpm -qf "$1" >/dev/null 2>&1; then
        echo "note: $1 belongs to $(rpm -qf "$1"), whose update would replace it"
    fi
}

# Whether $1 is a link to the program $2 itself. A launcher that serves several programs must not be overwritten.
is_link_to() {
    [ -L "$1" ] && [ -f "$1" ] || return 1
    real=$(readlink -f "$1")
    case ${real##*/} in "$2" | "$2"*3.[0-9]*) ;; *) return 1 ;; esac
}

# A link stays a link. If it leads to a path that names a release, as /srv/etcd-v3.4.13/etcd does,
# that file is left as it is, and the new release gets a path of the same form.
install_behind() {
    place=$(readlink -f "$2" | sed "s/\([^0-9.]\)3\.[0-9][0-9]*\.[0-9][0-9]*/\1$version/g")
    mkdir -p "${place%/*}"
    shield_from_packages "$place"
    swap "$1" "$place"
    [ "$(readlink -f "$2")" != "$place" ] || return 0
    ln -sfn "$place" "${2%/*}/.rollwright-link"
    commit "${2%/*}/.rollwright-link" "$2"
    echo "note: $2 now leads to $place"
}

install() {
    stage
    apply_changes
    for tool in etcdctl etcdutl etcd; do
        [ -f "$shelf/$version/$tool" ] || continue
        if is_link_to "${program%/*}/$tool" "$tool"; then
            install_behind "$shelf/$version/$tool" "${program%/*}/$tool"
        else
            shield_from_packages "${program%/*}/$tool"
            swap "$shelf/$version/$tool" "${program%/*}/$tool"
        fi
    done
}

# Units that require it, such as an API server, would go down too and not come back with it.
stop() { systemctl stop --job-mode=ignore-requirements -- "$service"; }

# It reports that it is ready only once there is a quorum.
start() {
    systemctl daemon-reload
    systemctl reset-failed -- "$service" 2>/dev/null || :
    systemctl start --no-block -- "$service"
}

require_stopped() {
    case $(systemctl is-active -- "$service") in
        inactive | failed) ;;
        *) fail "systemd may start it at any moment; use \`member: stop\` first" ;;
    esac
}

present_release() { release_of "$program"; }

# The etcd binaries of the series $1 that are on the shelf.
staged() { ls -d "$shelf/$1".*/etcd 2>/dev/null || :; }

tools_in() { echo "${1%/*}/etcdutl" "${1%/*}/etcdctl"; }

with_tool() { env -i ETCDCTL_API=3 "$tool" "$@"; }

retire() {
    systemctl cat -- "$service" >/dev/null 2>&1 || return 0
    stop
    # Disabling a unit that is merely linked would take its file away.
    case $(systemctl is-enabled -- "$service") in enabled*) systemctl disable --quiet -- "$service" ;; esac
}

start_at_boot() { systemctl enable --quiet -- "$service"; }
with_server() { env -i ETCD_UNSUPPORTED_ARCH="$arch" "$program" "$@"; }
find_server() { echo "$program"; }
find_staged() { echo "$shelf/$1/etcd"; }
