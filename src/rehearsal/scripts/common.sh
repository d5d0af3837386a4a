# shellcheck shell=sh disable=SC2154
# What every request of a rehearsal begins with. All of its files on this host are in $scratch.

umask 077
PATH=$PATH:/usr/local/bin:/opt/bin:/usr/sbin:/sbin
# Each of its processes has this in its environment, and no other process does.
mark=ROLLWRIGHT_REHEARSAL=$scratch/

fail() {
    echo "$*"
    exit 1
}

has() { command -v "$1" >/dev/null; }
pause() { sleep "$1" 2>/dev/null || sleep 1; }

# Sets $now to the host's uptime, which no change of the clock can move.
tell_time() {
    read -r now _ </proc/uptime
    now=${now%.*}
}

end_processes() {
    while found=$(grep -lsF "$mark" /proc/[0-9]*/environ) || [ "$found" ]; do
        for file in $found; do
            file=${file%/environ}
            kill -KILL "${file#/proc/}" 2>/dev/null
        done
        pause 0.02
    done
}

# A request that is still running may start one more process, which then finds no files.
remove() {
    cd / || return
    end_processes
    [ ! -e "$scratch/undo" ] || sh "$scratch/undo" "$scratch" >/dev/null 2>&1
    rm -rf "$scratch" 2>/dev/null
    end_processes
    rm -rf "$scratch"
    [ ! -e "$scratch" ]
}

# Prints how many KiB are free on the disk of the directory $1, and in memory.
room() {
    df -Pk "$1" | { read -r _ && read -r _ _ _ free _ && echo "$free"; }
    sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo
}

beat() {
    tell_time
    echo "$now" >"$scratch/beat"
}

# Removes everything once the shell $1 has ended, or no heartbeat has come for $2 seconds.
keep() {
    trap 'remove; exit' HUP INT TERM
    cd "$scratch" || exit
    echo $$ >keeper
    tell_time
    last=$now
    while [ -e beat ] && [ -e "/proc/$1/cwd" ] && [ $((now - last)) -le "$2" ]; do
        pause 0.2
        tell_time
        if read -r heard <beat; then last=$heard; fi
    done
    remove
}
