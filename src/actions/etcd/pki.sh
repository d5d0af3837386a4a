# shellcheck shell=sh
# Archives those of the paths from $3 on that exist as $2, and prints a word if there were any.

archive=$2
shift 2
for path; do
    shift
    [ ! -e "$path" ] || set -- "$@" "${path#/}"
done
[ $# -gt 0 ] || exit 0
umask 077
tar -czhf "$archive" -C / -- "$@" && echo packed
