# shellcheck shell=sh
# Prints what kind of program the file $1 is, without running it.

if [ ! -f "$1" ]; then
    echo missing
elif [ "$(head -c 2 "$1" 2>/dev/null)" = '#!' ]; then
    echo script
else
    # The usual names need no search through the whole file.
    case ${1##*/} in
        etcd) echo etcd ;;
        docker | podman) ;;
        *) if grep -qF 'etcd Version: ' "$1" 2>/dev/null; then echo etcd; fi ;;
    esac
fi
