# shellcheck shell=sh disable=SC2016,SC2154
# Runs the etcdctl $1 with the other arguments, and with no variables but $mark. It logs in with
# $login, if there is one. That goes through a pipe, since every user can read a program's arguments.
logged_in() {
    printf '%s\n' "$login" | env -i ${mark:+"$mark"} ETCDCTL_API=3 /bin/sh -c \
        'IFS= read -r it; [ -z "$it" ] || export ETCDCTL_USER="$it"; exec "$@"' sh "$@"
}
