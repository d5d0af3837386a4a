"""Makes a bare host one that kubeadm can use: containerd, a kubelet, and their settings."""

from pathlib import Path

from ..hosts import Host
from . import cache
from .images import REPOSITORY
from .registry import PORT
from .releases import Release

SOCKET = "unix:///run/containerd/containerd.sock"
# The disk is the machine's.
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "failSwapOn": False,
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
}
# The kubelet would set these on the machine's kernel, unless it finds them as it wants them.
_KERNEL = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
_REGISTRY = f"http://127.0.0.1:{PORT}"
_FILES = {
    f"/etc/containerd/certs.d/{REPOSITORY}/hosts.toml": f'server = "{_REGISTRY}"\n'
    f'[host."{_REGISTRY}"]\n',
    "/etc/cni/net.d/lab.conf": '{"cniVersion": "0.3.1", "name": "lab", "type": "loopback"}',
    "/etc/systemd/system/registry.service": "[Service]\nExecStart=/usr/bin/python3 -I "
    f"/lab/lib/installations/kubeadm/registry.py {cache.PLACE}/{cache.IMAGES}\n",
    "/etc/systemd/system/containerd.service": "[Service]\nType=notify\nDelegate=yes\n"
    "KillMode=process\nExecStart=/usr/bin/containerd\n",
}


def prepare(host: Host, release: Release, is_packaged: bool) -> None:
    programs = "/usr/bin" if is_packaged else "/usr/local/bin"
    for path, text in _FILES.items():
        host.write(path, text)
    host.write(
        "/etc/containerd/config.toml",
        f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{REPOSITORY}/pause:{release.pause}"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "/opt/cni/bin"
registry.config_path = "/etc/containerd/certs.d"
""",
    )
    host.write(
        "/etc/systemd/system/kubelet.service",
        f"""[Unit]
StartLimitIntervalSec=0
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--kubeconfig=/etc/kubernetes/kubelet.conf"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart={programs}/kubelet --config=/var/lib/kubelet/config.yaml --node-ip={host.address} \
$KUBELET_KUBECONFIG_ARGS $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=2
""",
    )
    here = Path(__file__).parent
    host.write("/opt/cni/bin/loopback", (here / "cni.sh").read_bytes(), 0o755)
    if not release.is_modern:
        host.write("/usr/local/bin/crictl", (here / "crictl.sh").read_bytes(), 0o755)
    for name, value in _KERNEL.items():
        host.write(f"/lab/kernel/{name}", f"{value}\n")
    host.own_usr(f"{cache.PLACE}/runtime/usr")
    host.run(f"""for name in {" ".join(_KERNEL)}; do
    mount -n --bind /lab/kernel/$name /proc/sys/$name
done
ln -s /dev/null /dev/kmsg
mount -n --make-rshared /
ip route add default via {host.address.rpartition(".")[0]}.1
systemctl daemon-reload
systemctl start containerd registry
timeout 60 sh -c 'until curl -so /dev/null {_REGISTRY}; do sleep 0.2; done'""")
    if is_packaged:
        _install_packages(host, release.version)
    else:
        place = f"{cache.PLACE}/{cache.binaries(release.version)}"
        tools = (f"{place}/{name}" for name in cache.TOOLS)
        host.run(f"cp {' '.join(tools)} {programs}/")


def _install_packages(host: Host, release: str) -> None:
    source = f"deb [trusted=yes] copy:{cache.PLACE}/{cache.packages(release)}/ ./\n"
    host.write("/etc/apt/sources.list.d/kubernetes.list", source)
    host.write("/etc/apt/apt.conf.d/root", 'APT::Sandbox::User "root";\n')
    host.write("/var/lib/dpkg/status", "")
    host.run(f"""cd /var
mkdir -p /etc/apt/preferences.d
mkdir -p lib/dpkg/info lib/dpkg/updates lib/apt/lists/partial cache/apt/archives/partial log/apt
apt-get -qq update
apt-get -qq install --yes {" ".join(f"'{name}={release}-*'" for name in cache.TOOLS)}
apt-mark hold {" ".join(cache.TOOLS)}""")
