"""The stand-in for nodeup: configures a new master from its launch configuration."""

import subprocess
import time
from pathlib import Path

from ..common import files, pki
from ..common.clusters import CLUSTERS, DNS_SUFFIX, EtcdCluster
from ..common.etcd import Credentials
from ..common.files import Json
from ..common.pki import Pair
from ..releases import parse
from . import manifests, paths


def main() -> None:
    instance = files.read_json(paths.INSTANCE)
    launch = instance["launch"]
    print("== nodeup node config starting ==")
    _download(launch["kops"])
    print(f"Running nodeup\nnodeup version {launch['kops']}")
    for volume in paths.VOLUMES.iterdir():
        Path("/mnt", volume.name).mkdir(exist_ok=True)
        subprocess.run(["mount", "--bind", volume, f"/mnt/{volume.name}"], check=True, timeout=60)
    legacy = {}
    for etcd in launch["etcd"]:
        cluster = CLUSTERS[etcd["name"]]
        if etcd["provider"] == "Legacy":
            mount = f"/mnt/{cluster.volume(launch['member'])}"
            path = f"{mount}/k8s.io/manifests/{cluster.prefix}.manifest"
            legacy[path] = manifests.legacy(launch, cluster, etcd)
        else:
            _install_manager(instance, cluster, etcd)
        if etcd["tls"]:
            _issue_certificates(launch, cluster, etcd)
    files.write_json(paths.LEGACY_PLAN, legacy)
    files.write(paths.MANIFESTS / "kube-apiserver.manifest", manifests.apiserver(launch))
    runtime = "containerd" if parse(launch["kubernetes"]) >= (1, 20, 0) else "docker"
    start = ["systemctl", "start", "--no-block", runtime, "protokube", "kubelet"]
    subprocess.run(start, check=True, timeout=60)
    print("success\n== nodeup node config done ==")


def _download(kops: str) -> None:
    """Like the real boot script it never gives up, so a host boots once the fault is mended."""
    url = f"https://artifacts.k8s.io/binaries/kops/{kops}/linux/amd64/nodeup"
    fault = paths.CLOUD / "broken-boot"
    while fault.exists():
        print(f"Attempting download with: curl -f --ipv4 -Lo nodeup --connect-timeout 20 {url}")
        print("curl: (6) Could not resolve host: artifacts.k8s.io")
        print(f"== Failed to download {url} ==")
        print("All downloads failed; sleeping before retrying")
        for _ in range(12):
            time.sleep(0.5 if fault.exists() else 0)
    print(f"== Downloaded {url} ==")


def _install_manager(instance: Json, cluster: EtcdCluster, etcd: Json) -> None:
    directory = Path(f"/etc/kubernetes/pki/etcd-manager-{cluster.name}")
    for source, name in (
        ("etcd-manager-ca", "etcd-manager-ca"),
        (cluster.peers_authority, "etcd-peers-ca"),
        (cluster.clients_authority, "etcd-clients-ca"),
    ):
        Pair.named(paths.AUTHORITIES, source).copy_to(Pair.named(directory, name))
    group = f"-{instance['group']}" if parse(instance["launch"]["kops"]) >= (1, 25, 0) else ""
    path = paths.MANIFESTS / f"etcd-{cluster.name}{group}.manifest"
    files.write(path, manifests.manager(instance["launch"], cluster, etcd))


def _issue_certificates(launch: Json, cluster: EtcdCluster, etcd: Json) -> None:
    legacy = etcd["provider"] == "Legacy"
    authority = Pair.named(paths.AUTHORITIES, "ca" if legacy else cluster.clients_authority)
    if cluster.name == "cilium":
        _issue_client(authority, manifests.CILIUM_CREDENTIALS, "cilium")
    elif cluster.name == "main":
        _issue_client(authority, manifests.apiserver_credentials(launch, etcd), "kube-apiserver")
    if cluster.name == "main" and legacy:
        hosts = f"DNS:*{DNS_SUFFIX},DNS:localhost,IP:127.0.0.1"
        for name in ("etcd", "etcd-peer"):
            pair = Pair(*(manifests.LEGACY_PKI / f"{name}{end}.pem" for end in ("", "-key")))
            pki.issue(authority, pair, name, "serverAuth,clientAuth", 3650, hosts)


def _issue_client(authority: Pair, credentials: Credentials, name: str) -> None:
    files.write(credentials.ca, authority.cert.read_bytes())
    pki.issue(authority, Pair(credentials.cert, credentials.key), name, "clientAuth", 455)


if __name__ == "__main__":
    main()
