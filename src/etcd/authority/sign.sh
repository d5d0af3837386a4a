# shellcheck shell=sh
# Prints the certificate for the request $2 with the extensions $3, which is for the file $5 on the
# host $4. The command $6 signs it, or else the CA $7 with the key $8, for $9 days.

fail() { echo "$1" >&2 && exit 1; }
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
printf '%s\n' "$2" >"$work/request"
printf '%sauthorityKeyIdentifier = keyid\n' "$3" >"$work/extensions"
if [ "$6" ]; then
    HOST_NAME=$4 CERTIFICATE=$5 REQUEST=$work/request EXTENSIONS=$work/extensions sh -c "$6" <"$work/request"
    exit
fi
command -v openssl >/dev/null || fail "this machine has no openssl"
public=$(openssl pkey -pubout -passin pass: -in "$8" 2>/dev/null) ||
    fail "$8 cannot be read as a private key without a passphrase"
[ "$public" = "$(openssl x509 -noout -pubkey -in "$7")" ] || fail "the key $8 does not fit the CA $7"
openssl x509 -req -in "$work/request" -CA "$7" -CAkey "$8" -days "$9" -extfile "$work/extensions" \
    -set_serial "0x$(openssl rand -hex 16)"
