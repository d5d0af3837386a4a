# shellcheck shell=sh disable=SC2016
# Lets sudo ask once for the password, with the prompt $1, and prints $2 if sudo accepts it.
# PAM would count even the end of the input at a second prompt as one more wrong password, and
# three often lock the account. So sudo is killed at that prompt, which its user still may do then.

LANGUAGE=en sh -c 'echo $$ && exec sudo -S -p "$1
" sh -c "echo \$0-\$1" "${2%-*}" "${2##*-}"' sh "$1" "$2" 2>&1 | {
    read -r sudo
    has_asked=
    while IFS= read -r line; do
        case $line in *"$1")
            [ -z "$has_asked" ] || kill -KILL "$sudo"
            has_asked=yes
            ;;
        esac
        printf '%s\n' "$line"
    done
}
