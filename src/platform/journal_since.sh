# shellcheck shell=sh
# Prints what the unit $1 has logged since the journal's cursor $2, in the parts of log_since.sh.

if [ "$2" ]; then from=--after-cursor=$2; else from=--lines=100; fi
news=$(journalctl --quiet --no-pager --unit="$1" --output=cat --show-cursor "$from" 2>/dev/null | tail -n 2001)
cursor=$(printf '%s\n' "$news" | sed -n '$s/^-- cursor: //p')
printf %s "${cursor:-$2}"
[ "$cursor" ] && [ "$cursor" != "$2" ] || exit 0
rw_next_part
printf '%s\n' "$news" | sed '$d'
rw_next_part
date +%z
rw_next_part
[ "$(printf '%s\n' "$news" | wc -l)" -le 2000 ] || printf gap
