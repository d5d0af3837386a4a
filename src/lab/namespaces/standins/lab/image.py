"""The root disk of a new host. Its /usr is the machine's; its /etc holds only what is here."""

import secrets
import shutil
import subprocess
from pathlib import Path

from ..common import files
from ..common.files import Json
from .layout import PYTHON, SYSTEM_PATH

_ADMIN = 1000
_DIRECTORIES = (
    "dev proc sys run mnt opt srv root rootfs tmp var/tmp var/log lab/volumes "
    "etc/kubernetes/manifests etc/ssh"
)
_ETC = {
    "passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n"
    f"admin:x:{_ADMIN}:{_ADMIN}::/home/admin:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
    "group": f"root:x:0:\ntty:x:5:\nadmin:x:{_ADMIN}:\nnogroup:x:65534:\n",
    "shadow": "root:*:::::::\nadmin:*:::::::\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
    "os-release": 'ID=debian\nPRETTY_NAME="A host of the lab"\n',
    "sudoers": f'Defaults !fqdn, secure_path="{SYSTEM_PATH}"\nroot,admin ALL=(ALL) NOPASSWD:ALL\n',
    "pam.d/other": "".join(f"{k} required pam_permit.so\n" for k in ("auth", "account", "session")),
    # The default key exchange costs ten times as much.
    "ssh/sshd_config": "HostKey /etc/ssh/ssh_host_ed25519_key\nKexAlgorithms curve25519-sha256\n"
    "UsePAM no\nPasswordAuthentication no\nPermitRootLogin no\nSubsystem sftp internal-sftp\n",
    "systemd/journald.conf": "[Journal]\nStorage=volatile\nRuntimeMaxUse=16M\n"
    "ReadKMsg=no\nAudit=\n",
}


def _service(lines: str, after: str = "systemd-journald.socket") -> str:
    return f"[Unit]\nDefaultDependencies=no\nAfter={after}\n[Service]\n{lines}\n"


def _stand_in(module: str, lines: str) -> str:
    command = f"{PYTHON} -u -m standins.host.{module}"
    return _service(
        f"Environment=PYTHONPATH=/lab/lib\nSyslogIdentifier={module}\nExecStart={command}\n{lines}"
    )


def _runtime(name: str, message: str) -> str:
    """Only its unit and its journal: the kubelet's stand-in runs the pods itself."""
    says = f"ExecStart=/bin/echo 'level=info msg=\"{message}\"'"
    return _service(f"Type=oneshot\nRemainAfterExit=yes\nSyslogIdentifier={name}\n{says}")


_UNITS = {
    "sysinit.target": "[Unit]\n",
    "basic.target": "[Unit]\n",
    "multi-user.target": "[Unit]\nWants=systemd-journald.service ssh.service "
    "kops-configuration.service\n",
    "systemd-journald.socket": "[Unit]\nDefaultDependencies=no\n[Socket]\n"
    "ListenStream=/run/systemd/journal/stdout\nListenDatagram=/run/systemd/journal/socket\n"
    "PassCredentials=yes\n",
    "systemd-journald.service": _service(
        "Type=notify\nSockets=systemd-journald.socket\nStandardOutput=null\n"
        "FileDescriptorStoreMax=64\nExecStart=/lib/systemd/systemd-journald"
    ),
    "ssh.service": _service(
        "Type=notify\nKillMode=process\nExecStart=/usr/sbin/sshd -D -e\n"
        "ExecStartPost=/bin/touch /var/lib/cloud/data/boot-finished"
    ),
}
_MASTER_UNITS = {
    "kops-configuration.service": _stand_in("nodeup", "Type=oneshot"),
    "protokube.service": _stand_in("protokube", "Restart=always"),
    "kubelet.service": _stand_in("kubelet", "Restart=always"),
    "docker.service": _runtime("dockerd", "API listen on /var/run/docker.sock"),
    "containerd.service": _runtime("containerd", "containerd successfully booted"),
}


def create_key(path: Path) -> None:
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", str(path)]
    subprocess.run(command, check=True, timeout=60)


def host_name(instance: Json) -> str:
    return f"ip-{instance['private_ip'].replace('.', '-')}"


def build(root: Path, instance: Json, authorized_key: bytes) -> None:
    for directory in _DIRECTORIES.split():
        (root / directory).mkdir(parents=True)
    for directory in ("tmp", "var/tmp"):
        (root / directory).chmod(0o1777)
    units = _UNITS | (_MASTER_UNITS if "member" in instance["launch"] else {})
    etc = _ETC | {f"systemd/system/{name}": text for name, text in units.items()}
    etc |= {"machine-id": secrets.token_hex(16) + "\n", "hostname": host_name(instance) + "\n"}
    for name, text in etc.items():
        files.write(root / "etc" / name, text, 0o440 if name in ("shadow", "sudoers") else 0o644)
    shutil.copy("/etc/ld.so.cache", root / "etc")
    (root / "etc/hosts").symlink_to("/lab/cloud/hosts")
    (root / "etc/mtab").symlink_to("/proc/self/mounts")
    (root / "var/run").symlink_to("/run")
    create_key(root / "etc/ssh/ssh_host_ed25519_key")
    files.write(root / "var/lib/cloud/data/instance-id", instance["id"] + "\n")
    files.write_json(root / "lab/instance.json", instance)
    home = root / "home/admin"
    files.write(home / ".ssh/authorized_keys", authorized_key)
    for path in (home, *home.rglob("*")):
        shutil.chown(path, _ADMIN, _ADMIN)
