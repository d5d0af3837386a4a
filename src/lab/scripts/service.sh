#!/bin/sh
# The service manager of one etcd member on one lab host. Its files lie beside it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
cd "$here"
name='' cluster='' client_url='' peer_url='' cache='' mark='' members='' token='' state=''
# shellcheck source=/dev/null
. ./settings

fail() {
    echo "service: $*" >&2
    exit 1
}

# Prints when a live process started. With the pid, that tells it from a later holder of the pid.
birth_of() {
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
    # shellcheck disable=SC2086
    set -- ${stat##*) }
    # A zombie that still has threads also still has its ports and file locks.
    [ "$1" != Z ] || [ "${18}" -gt 1 ] || return 1
    echo "${20}"
}

running() {
    { read -r pid birth <etcd.pid; } 2>/dev/null && [ "$(birth_of "$pid")" = "$birth" ]
}

lock() {
    exec 9>lock
    flock -w 90 9 || fail "another call has held $here/lock for 90 s"
}

# Runs with the caller's lock until etcd takes over, so no call can find etcd without its pid file.
become_etcd() {
    # shellcheck source=/dev/null
    . ./bootstrap
    set -- --name="$name" --data-dir="$here/data" \
        --listen-client-urls="$client_url" --advertise-client-urls="$client_url" \
        --listen-peer-urls="$peer_url" --initial-advertise-peer-urls="$peer_url" \
        --initial-cluster="$members" --initial-cluster-token="$token" \
        --initial-cluster-state="$state" \
        --client-cert-auth=true --trusted-ca-file="$here/pki/ca.crt" \
        --cert-file="$here/pki/server.crt" --key-file="$here/pki/server.key" \
        --peer-client-cert-auth=true --peer-trusted-ca-file="$here/pki/ca.crt" \
        --peer-cert-file="$here/pki/peer.crt" --peer-key-file="$here/pki/peer.key"
    while IFS= read -r flag || [ -n "$flag" ]; do
        [ -z "$flag" ] || set -- "$@" "$flag"
    done <flags
    # A 3.4 member that has taken over from 3.5 needs this at every start.
    [ ! -e downgraded ] || set -- "$@" --next-cluster-version-compatible
    echo "$$ $(birth_of $$)" >etcd.pid.new
    mv etcd.pid.new etcd.pid
    set -- "$here/bin/etcd" "$@"
    # Left by `rollwright lab break`.
    [ ! -x etcd-trap ] || set -- "$here/etcd-trap" "$@"
    exec env -i TZ=UTC ROLLWRIGHT_LAB="$mark" "$@" 9>&-
}

start() {
    rm -f stopped
    if running; then return; fi
    [ -x bin/etcd ] || fail "no etcd is installed; run: $0 install VERSION"
    setsid -f "$here/service" become-etcd </dev/null >>etcd.log 2>&1
    # Taking the lock anew waits until the child has let go of it.
    lock
}

stop() {
    : >stopped
    running || return 0
    kill -TERM "$pid" 2>/dev/null || :
    # A frozen member must run to see the signal.
    kill -CONT "$pid" 2>/dev/null || :
    deadline=$(($(date +%s) + 60))
    while running; do
        [ "$(date +%s)" -lt "$deadline" ] ||
            fail "etcd (pid $pid) still runs 60 s after SIGTERM; see $here/etcd.log"
        sleep 0.05
    done
}

stage() {
    case $1 in '' | .* | *[!0-9.]*) fail "'$1' is not a release such as 3.5.16" ;; esac
    [ -x "$cache/$1/etcd" ] ||
        fail "etcd $1 is not in $cache; on the lab's machine, run: rollwright lab fetch $1"
    mkdir -p releases
    ln -sfn "$cache/$1" "releases/$1"
}

install() {
    stage "$1"
    case $(readlink bin)/$1 in
    */3.5.*/3.4.3[2-9] | */3.5.*/3.4.[4-9][0-9]) : >downgraded ;;
    */3.4.*/3.4.*) ;;
    *) rm -f downgraded ;;
    esac
    ln -sfn "releases/$1" bin.new
    mv -T bin.new bin
}

must_be_stopped() {
    if running; then fail "etcd is running; first run: $0 stop"; fi
}

move_data_aside() {
    [ -e data ] || return 0
    aside=data.aside-$(date -u +%Y%m%dT%H%M%S.%N)
    mv -T data "$aside"
    echo "moved the old data directory to $here/$aside"
}

check_bootstrap() {
    case $1$2 in *\'*) fail "a member list or token cannot hold a quote" ;; esac
}

set_bootstrap() {
    printf "members='%s'\ntoken='%s'\nstate=%s\n" "$1" "$2" "$3" >bootstrap.new
    mv bootstrap.new bootstrap
}

join() {
    must_be_stopped
    check_bootstrap "$1" "$2"
    move_data_aside
    set_bootstrap "$1" "$2" existing
    start
}

restore() {
    must_be_stopped
    check_bootstrap "$2" "$3"
    case $1 in /*) snapshot=$1 ;; *) snapshot=$OLDPWD/$1 ;; esac
    tool=bin/etcdutl
    [ -x $tool ] || tool=bin/etcdctl
    bump=
    if [ "${4:-0}" != 0 ]; then
        # 3.4.13's own tool cannot raise the revision, but it serves what a later one restores.
        for newer in "$cache"/3.5.*/etcdutl bin/etcdutl; do
            if "$newer" snapshot restore --help 2>/dev/null | grep -q bump-revision; then
                tool=$newer bump=$4
            fi
        done
        [ "$bump" ] || fail "no etcdutl can raise the revision; run: rollwright lab fetch 3.5.16"
    fi
    # Restoring beside the data first means that a bad snapshot changes nothing.
    rm -rf restoring
    ETCDCTL_API=3 $tool snapshot restore "$snapshot" --data-dir "$here/restoring" --name "$name" \
        --initial-cluster "$2" --initial-cluster-token "$3" \
        ${bump:+"--bump-revision=$bump" --mark-compacted} \
        --initial-advertise-peer-urls "$peer_url" || {
        rm -rf restoring
        fail "could not restore $snapshot; the data directory is as it was"
    }
    move_data_aside
    mv -T restoring data
    set_bootstrap "$2" "$3" new
}

case ${1-}/$# in
stop/1 | start/1 | stage/2 | install/2 | join/3 | restore/4 | restore/5)
    verb=$1
    shift
    echo "$(date +%s.%N) $verb $cluster ${ROLLWRIGHT_JOB:--} $*" >>../service.log
    lock
    "$verb" "$@"
    ;;
# What an init system does unasked is no operator's call, and stays out of service.log.
boot/1)
    lock
    start
    ;;
revive/1)
    lock
    [ -e stopped ] || start
    ;;
status/1)
    running || {
        echo stopped
        exit 3
    }
    echo "running $pid"
    ;;
become-etcd/1) become_etcd ;;
*)
    echo "usage: $0 stop | start | status | stage VERSION | install VERSION" \
        "| join MEMBERS TOKEN | restore SNAPSHOT MEMBERS TOKEN [BUMP]" >&2
    exit 2
    ;;
esac
