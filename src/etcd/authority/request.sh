# shellcheck shell=sh
# Prints a certificate request with the key in the file $2, the subject $3 and the extensions $4.

command -v openssl >/dev/null || { echo "the host has no openssl" >&2 && exit 1; }
settings=$(mktemp) || exit
trap 'rm -f "$settings"' EXIT
printf '[req]\ndistinguished_name = subject\nreq_extensions = wanted\n[subject]\n[wanted]\n%s' "$4" >"$settings"
openssl req -new -utf8 -config "$settings" -key "$2" -passin pass: -subj "$3"
