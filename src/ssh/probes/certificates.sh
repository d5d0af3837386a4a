# shellcheck shell=sh
# Functions that print four parts for a file: why it is shown, its name, its state and its
# certificates.

report() {
    for field; do
        rw_next_part
        printf %s "$field"
    done
}

# A block ends at the next line of dashes, so no key in the same file can leave the host.
blocks_in() {
    [ -f "$1" ] && LC_ALL=C sed -n '/-----BEGIN CERTIFICATE-----/,/-----/p' <"$1"
} 2>/dev/null

# $1 is why, $2 its name and $3 where it is.
show() {
    if blocks=$(blocks_in "$3"); then
        report "$1" "$2" read "$blocks"
    elif [ -L "$3" ]; then
        # Seen from the host, a container's absolute link leads astray.
        report "$1" "$2" unreadable ""
    else
        case $(LC_ALL=C ls -dL -- "$3" 2>&1) in
            *"No such file"*) report "$1" "$2" missing "" ;;
            *) report "$1" "$2" unreadable "" ;;
        esac
    fi
}

# A pattern may well match keys and requests too, which are passed over.
show_matches() {
    IFS='' matched=
    for file in $1; do
        case $file in *.key | *-key.pem) continue ;; esac
        [ -f "$file" ] || continue
        if blocks=$(blocks_in "$file") && [ -z "$blocks" ]; then continue; fi
        show matched "$file" "$file"
        matched=yes
    done
    [ "$matched" ] || report matched "$1" unmatched ""
}
