"""Three ways in which etcd is commonly installed, each with a setting that 3.5 has removed."""

from dataclasses import dataclass

import yaml

ETCD_USER = 990


@dataclass(frozen=True)
class Layout:
    binaries: str
    files: dict[str, str]
    # The lab's name for a certificate or a key, and where the host has it.
    pki: dict[str, str]
    # Run as root before etcd first starts.
    setup: str = ""


def _settings(name: str, addresses: dict[str, str], scheme: str, port: int) -> dict[str, str]:
    def url(host: str, offset: int) -> str:
        return f"{scheme}://{addresses[host]}:{port + offset}"

    return {
        "name": f"etcd-{name}",
        "listen-client-urls": f"{scheme}://0.0.0.0:{port}",
        "advertise-client-urls": url(name, 0),
        "listen-peer-urls": url(name, 1),
        "initial-advertise-peer-urls": url(name, 1),
        "initial-cluster": ",".join(f"etcd-{host}={url(host, 1)}" for host in addresses),
    }


def _tls(ca: str, server: tuple[str, str], peer: tuple[str, str]) -> dict[str, str]:
    names = ("cert-file", "key-file", "trusted-ca-file", "client-cert-auth")
    values = (*server, ca, "true", *peer, ca, "true")
    return dict(zip((*names, *(f"peer-{name}" for name in names)), values, strict=True))


def _unit(service: str) -> str:
    return f"[Unit]\nDescription=etcd\n\n[Service]\nType=notify\n{service}\n"


def _command(program: str, settings: dict[str, str]) -> str:
    return " \\\n  ".join([program, *(f"--{name}={value}" for name, value in settings.items())])


def by_hand(name: str, addresses: dict[str, str]) -> Layout:
    """Flags in the unit, one certificate for everything, and a unit that requires etcd."""
    pair = ("/etc/etcd/etcd.crt", "/etc/etcd/etcd.key")
    settings = _settings(name, addresses, "https", 2379) | _tls("/etc/etcd/ca.crt", pair, pair)
    settings |= {"log-output": "stderr", "data-dir": "/var/lib/etcd", "logger": "capnslog"}
    command = _command("/usr/local/bin/etcd", settings)
    return Layout(
        binaries="/usr/local/bin",
        files={
            "/etc/systemd/system/etcd.service": _unit(
                f"ExecStart={command}\nRestart=on-failure\nRestartSec=5"
            ),
            "/etc/systemd/system/dependant.service": "[Unit]\nRequires=etcd.service\n"
            "[Service]\nExecStart=/bin/sleep infinity\n",
        },
        pki={"ca.crt": "/etc/etcd/ca.crt", "member.crt": pair[0], "member.key": pair[1]},
        setup="systemctl start --no-block dependant.service",
    )


def kubespray(name: str, addresses: dict[str, str]) -> Layout:
    """Variables in a file, and a client URL on the host's own address alone."""
    ssl = "/etc/ssl/etcd/ssl"
    pair = (f"{ssl}/member-{name}.pem", f"{ssl}/member-{name}-key.pem")
    settings = _settings(name, addresses, "https", 2379) | _tls(f"{ssl}/ca.pem", pair, pair)
    settings |= {"listen-client-urls": settings["advertise-client-urls"]}
    settings |= {"data-dir": "/var/lib/etcd", "initial-cluster-state": "new", "debug": "false"}
    lines = (f"ETCD_{key.upper().replace('-', '_')}={value}\n" for key, value in settings.items())
    return Layout(
        binaries="/usr/local/bin",
        files={
            "/etc/etcd.env": "# Environment file for etcd\n" + "".join(lines),
            "/etc/systemd/system/etcd.service": _unit(
                "User=root\nEnvironmentFile=/etc/etcd.env\nExecStart=/usr/local/bin/etcd\n"
                "NotifyAccess=all\nRestart=always\nRestartSec=10s"
            ),
        },
        pki={
            "ca.crt": f"{ssl}/ca.pem",
            "member.crt": pair[0],
            "member.key": pair[1],
            "client.crt": f"{ssl}/admin-{name}.pem",
            "client.key": f"{ssl}/admin-{name}-key.pem",
        },
    )


def debian(name: str, addresses: dict[str, str]) -> Layout:
    """A package's binary and unit, its own user, and a configuration file."""
    pki = "/etc/etcd/pki"

    def security(pair: str) -> dict[str, str | bool]:
        files = {"cert-file": f"{pair}.crt", "key-file": f"{pair}.key", "trusted-ca-file": "ca.crt"}
        return {"client-cert-auth": True, **{key: f"{pki}/{file}" for key, file in files.items()}}

    configuration = {
        **_settings(name, addresses, "https", 2379),
        "data-dir": "/var/lib/etcd/default",
        "logger": "capnslog",
        "client-transport-security": security("server"),
        "peer-transport-security": security("member"),
    }
    names = ("server", "member", "client")
    return Layout(
        binaries="/usr/bin",
        files={
            "/etc/etcd/etcd.yaml": yaml.safe_dump(configuration, sort_keys=False),
            "/etc/default/etcd": '# ETCD_DEBUG="true"\n'
            'DAEMON_ARGS="--config-file /etc/etcd/etcd.yaml"\n',
            "/usr/lib/systemd/system/etcd.service": _unit(
                "Environment=DAEMON_ARGS=\nEnvironment=ETCD_NAME=%H\n"
                "Environment=ETCD_DATA_DIR=/var/lib/etcd/default\n"
                "EnvironmentFile=-/etc/default/%p\nUser=etcd\n"
                "ExecStart=/usr/bin/etcd $DAEMON_ARGS\nRestart=on-abnormal"
            ),
            "/var/lib/dpkg/status": "Package: etcd-server\nStatus: install ok installed\n"
            "Maintainer: The lab\nArchitecture: all\nVersion: 3.4\nDescription: etcd\n",
            "/var/lib/dpkg/info/etcd-server.list": "/usr/bin/etcd\n",
        },
        pki={
            file: f"{pki}/{file}"
            for file in ("ca.crt", *(f"{n}.{kind}" for n in names for kind in ("crt", "key")))
        },
        setup=f"""echo etcd:x:{ETCD_USER}:{ETCD_USER}::/var/lib/etcd:/bin/false >>/etc/passwd
echo etcd:x:{ETCD_USER}: >>/etc/group
ln -s /usr/lib/systemd/system/etcd.service /etc/systemd/system/
install -d -m 700 /var/lib/etcd/default
chown -R etcd:etcd /var/lib/etcd {pki}""",
    )


def events_unit(name: str, addresses: dict[str, str], binaries: str) -> str:
    """A second cluster on the same binary, without TLS."""
    settings = _settings(name, addresses, "http", 2381) | {"data-dir": "/var/lib/etcd-events"}
    return _unit(f"ExecStart={_command(f'{binaries}/etcd', settings)}\nRestart=always")


LAYOUTS = {"a": by_hand, "b": kubespray, "c": debian}
