# shellcheck shell=sh
# Each function gives a host of the systemd lab one rule of a production site. They run as root,
# and `apply` comes last.
set -eu

# The login's password is $1, and PAM locks it after three wrong ones.
account() {
    sed -i "s|^admin:[^:]*:|admin:$(openssl passwd -6 -- "$1"):|" /etc/shadow
    mkdir -p /run/faillock
    cat >/etc/pam.d/sudo <<END
auth required pam_faillock.so preauth
auth [success=1 default=bad] pam_unix.so nodelay
auth [default=die] pam_faillock.so authfail
auth sufficient pam_faillock.so authsucc
auth required pam_deny.so
account required pam_permit.so
session required pam_permit.so
END
}

sudo_password() { echo 'admin ALL=(ALL) PASSWD:ALL' >>/etc/sudoers; }
sudo_defaults() { echo "Defaults $1" >>/etc/sudoers; }
sshd_option() { sed -i "1i $1" /etc/ssh/sshd_config; }

login_shell() {
    sed -i "/^admin:/s|/bin/sh|$(command -v "$1")|" /etc/passwd
    install -d -o admin /home/admin/.config /home/admin/.config/fish
    for file in .cshrc .config/fish/config.fish; do echo 'echo Welcome; cd /' >/home/admin/$file; done
}

noexec_home() {
    mount -n --bind /home /home
    mount -n -o remount,bind,noexec /home
}

unit() {
    printf '[Unit]\nDefaultDependencies=no\n%b\n' "$2" >"/etc/systemd/system/$1"
}

kill_user_processes() {
    echo messagebus:x:101:101::/:/bin/false >>/etc/passwd
    echo messagebus:x:101: >>/etc/group
    printf '[Login]\nKillUserProcesses=yes\nNAutoVTs=0\nReserveVT=0\n' >/etc/systemd/logind.conf
    unit dbus.socket '[Socket]\nListenStream=/run/dbus/system_bus_socket'
    unit dbus.service 'Requires=dbus.socket\n[Service]\nExecStart=/usr/bin/dbus-daemon --system --address=systemd: --nofork --nopidfile --systemd-activation'
    unit systemd-logind.service 'Requires=dbus.service\n[Service]\nBusName=org.freedesktop.login1\nStateDirectory=systemd/linger\nExecStart=/lib/systemd/systemd-logind'
    unit user-runtime-dir@.service '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/lib/systemd/systemd-user-runtime-dir start %i'
    unit user@.service 'Requires=user-runtime-dir@%i.service\nAfter=user-runtime-dir@%i.service\n[Service]\nUser=%i\nType=notify\nSlice=user-%i.slice\nDelegate=yes\nUnsetEnvironment=SYSTEMD_UNIT_PATH\nEnvironment=XDG_RUNTIME_DIR=/run/user/%i\nExecStart=/lib/systemd/systemd --user --unit=paths.target'
    printf '%s required pam_permit.so\n' auth account >/etc/pam.d/sshd
    echo 'session required pam_systemd.so' >>/etc/pam.d/sshd
    sshd_option 'UsePAM yes'
    systemctl daemon-reload
    systemctl start systemd-logind
}

# After the key, sshd asks through PAM. The account's password stands in for a code.
second_factor() {
    printf 'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n' >/etc/pam.d/sshd
    sshd_option 'UsePAM yes\nKbdInteractiveAuthentication yes\nAuthenticationMethods publickey,keyboard-interactive'
}

apply() { systemctl restart ssh; }

# Ends the processes with which this host's sshd serves its connections.
drop_links() {
    listener=$(systemctl show -p MainPID --value ssh)
    children() { grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d / -f 3; }
    victims=$(for monitor in $(children "$listener"); do children "$monitor"; done)
    [ "$victims" ]
    # shellcheck disable=SC2086
    kill -KILL $victims || :
}

# The same, and waits until logind has ended all that those logins had left in their sessions.
end_sessions() {
    sessions=$(loginctl --no-legend | awk '{ print $1 }')
    drop_links
    for session in ${sessions:?}; do
        while loginctl show-session "$session" >/dev/null 2>&1; do sleep 0.1; done
    done
}
