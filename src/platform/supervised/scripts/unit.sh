# shellcheck shell=sh disable=SC2154
# The operations on the unit $service, whether it runs a binary or a container.

# Units that require it, such as an API server, would go down too and not come back with it.
stop_unit() { systemctl stop --job-mode=ignore-requirements -- "$service"; }

# It reports that it is ready only once there is a quorum.
start() {
    systemctl daemon-reload
    systemctl reset-failed -- "$service" 2>/dev/null || :
    systemctl start --no-block -- "$service"
}

require_inactive() {
    case $(systemctl is-active -- "$service") in
        inactive | failed) ;;
        *) fail "systemd may start it at any moment; use \`member: stop\` first" ;;
    esac
}

retire() {
    systemctl cat -- "$service" >/dev/null 2>&1 || return 0
    stop
    # Disabling a unit that is merely linked would take its file away.
    case $(systemctl is-enabled -- "$service") in enabled*) systemctl disable --quiet -- "$service" ;; esac
}

start_at_boot() { systemctl enable --quiet -- "$service"; }

# Prints a line for the check `installation`. $1 is `stop` or `install`, $2 the fault and $3 the way out.
obstacle() { printf '%s\t%s\t%s\n' "$@"; }
