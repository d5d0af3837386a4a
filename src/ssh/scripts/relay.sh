# shellcheck shell=sh
# Joins standard input and output to the port $2 of the address $1, or to the Unix socket $1.
# The first line that it prints says whether the host has a program for that. Each of these ends
# when either side closes, since an open connection would hold up a member's shutdown.
# With $3, the program says why it cannot connect.

export LC_ALL=C
[ "$3" ] || exec 2>/dev/null
has() { command -v "$1" >/dev/null; }
relay() {
    echo relaying
    exec "$@"
}

if has socat; then
    # The quotes keep socat from reading `:` and `,` in the name.
    [ "$2" ] || relay socat -t 0 - "UNIX-CONNECT:\"$1\""
    case $1 in *:*) set -- "[$1]" "$2" ;; esac
    relay socat -t 0 - "TCP:$1:$2,nodelay"
elif [ "$2" ] && has bash; then
    # Some versions of cat splice, and keep the pipe locked while they wait for more.
    # shellcheck disable=SC2016
    relay bash -c 'exec 3<>"/dev/tcp/$1/$2" 4<&0 || exit
        dd bs=65536 <&3 &
        reader=$!
        { dd bs=65536 <&4 >&3; kill $reader; } >/dev/null &
        wait $reader' bash "$1" "$2"
fi

for nc in ncat nc; do
    has $nc || continue
    usage=$($nc -h 2>&1)
    # OpenBSD's nc passes the end of its input on only when it is told to.
    case $usage in *OpenBSD*) nc="$nc -N ${3:+-v}" ;; esac
    # shellcheck disable=SC2086
    case $2:$usage in
        :*-U*) relay $nc -U "$1" ;;
        ?*:*) [ -z "$2" ] || relay $nc "$1" "$2" ;;
    esac
done

# shellcheck disable=SC2016
! has perl || ! perl -MIO::Socket -MIO::Select -e 1 2>/dev/null || relay perl -MIO::Socket -MIO::Select -e '
    my ($place, $port) = @ARGV;
    my $peer = ($port ? IO::Socket::INET->new(PeerHost => $place, PeerPort => $port) : IO::Socket::UNIX->new(Peer => $place)) or die "$!\n";
    my $both = IO::Select->new(\*STDIN, $peer);
    STDOUT->autoflush;
    while (my @ready = $both->can_read) {
        for my $from (@ready) {
            sysread($from, my $bytes, 65536) or exit;
            print { $from == $peer ? \*STDOUT : $peer } $bytes or exit;
        }
    }' -- "$1" "$2"
echo none
