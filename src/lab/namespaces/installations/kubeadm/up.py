"""`lab kubeadm up`: Kubernetes on etcd, or only etcd's static pods."""

import secrets
import shutil
from argparse import Namespace
from pathlib import Path

import yaml

from standins.common.files import Json
from standins.lab import cgroups, entry
from standins.lab.layout import CannotRunHere, Lab

from ..hosts import NEW_ETCD, OLD_ETCD, Host, boot, side_by_side
from . import cache, node, releases
from .images import REPOSITORY
from .releases import Release

_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"


def up(lab: Lab, options: Namespace) -> list[str]:
    controllers = {name for names in cgroups.legacy() for name in names.split(",")}
    if not {"cpu", "cpuacct", "cpuset", "memory", "pids"} <= controllers:
        raise CannotRunHere("its kubelets need the controllers of cgroup version 1")
    planes, workers = list("abc"[: options.hosts]), [f"w{n + 1}" for n in range(options.workers)]
    line = releases.starting_at(options.kubernetes)
    release = line[0]
    etcd = options.etcd or (NEW_ETCD if release.is_modern else OLD_ETCD)
    entry.fetch_etcd(options, [etcd])
    hosts = boot(lab, options, planes + workers, containers=True)
    wanted = line[:1] if options.etcd_only else line
    cache.fill(Path(options.etcd_cache), wanted, not options.etcd_only, has_packages=bool(workers))
    side_by_side(lambda host: node.prepare(host, release, host.name in workers), hosts)
    if options.etcd_only:
        _start_etcd_alone(hosts, release, etcd)
    else:
        _start_kubernetes(hosts[: len(planes)], hosts[len(planes) :], release, etcd)
    return planes + workers


def _configure(host: Host, release: Release, cluster: Json, **more: object) -> None:
    init = {
        "apiVersion": release.api,
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": host.address},
        "nodeRegistration": {"criSocket": node.SOCKET},
    }
    common = {
        "apiVersion": release.api,
        "kind": "ClusterConfiguration",
        "imageRepository": REPOSITORY,
        "kubernetesVersion": f"v{release.version}",
    }
    documents = [init | more, common | cluster, node.KUBELET]
    host.write("/lab/kubeadm.yaml", yaml.safe_dump_all(documents))


def _start_etcd_alone(hosts: list[Host], release: Release, etcd: str) -> None:
    members = ",".join(f"{host.node}=https://{host.address}:2380" for host in hosts)
    listed = [{"name": "initial-cluster", "value": members}]
    flags = listed if release.is_modern else {"initial-cluster": members}
    local = {"imageTag": f"{etcd}-0", "extraArgs": flags}
    for host in hosts:
        _configure(host, release, {"etcd": {"local": local}})
    phase, pki = "kubeadm init --config /lab/kubeadm.yaml phase", "etc/kubernetes/pki/etcd"
    hosts[0].run(f"{phase} certs etcd-ca")
    for host in hosts[1:]:
        shutil.copytree(hosts[0].root / pki, host.root / pki)
    alone = {
        "staticPodPath": "/etc/kubernetes/manifests",
        "authentication": {"webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
    }

    def start(host: Host) -> None:
        host.write("/var/lib/kubelet/config.yaml", yaml.safe_dump(node.KUBELET | alone))
        runtime = f"--container-runtime-endpoint={node.SOCKET}"
        runtime += "" if release.is_modern else " --container-runtime=remote"
        variables = f'KUBELET_KUBECONFIG_ARGS=\nKUBELET_KUBEADM_ARGS="{runtime}"\n'
        host.write("/var/lib/kubelet/kubeadm-flags.env", variables)
        host.run(f"""for name in server peer healthcheck-client; do {phase} certs etcd-$name; done
{phase} etcd local
systemctl start kubelet
timeout 120 sh -c 'until curl -sf http://127.0.0.1:2381/health; do sleep 0.5; done'""")

    side_by_side(start, hosts)


def _start_kubernetes(planes: list[Host], workers: list[Host], release: Release, etcd: str) -> None:
    endpoint = f"{planes[0].address}:6443"
    token, key = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}", secrets.token_hex(32)
    cluster: Json = {"controlPlaneEndpoint": endpoint}
    # The lab lacks the etcd that today's releases would choose.
    if release.is_modern or etcd != OLD_ETCD:
        cluster["etcd"] = {"local": {"imageTag": f"{etcd}-0"}}
    _configure(planes[0], release, cluster, bootstrapTokens=[{"token": token}], certificateKey=key)
    skipped = "--skip-phases=preflight"
    planes[0].run(f"kubeadm init --config /lab/kubeadm.yaml --upload-certs {skipped}")
    # Its stand-in never becomes ready, so that no drain could replace it.
    planes[0].run(f"{_KUBECTL} -n kube-system scale deployment coredns --replicas 0")
    join = (
        f"kubeadm join {endpoint} --token {token} --discovery-token-unsafe-skip-ca-verification "
        f"--cri-socket {node.SOCKET} --skip-phases=preflight"
    )
    for host in planes[1:]:
        as_plane = f"--control-plane --certificate-key {key} --apiserver-advertise-address"
        host.run(f"{join} {as_plane} {host.address}")
    side_by_side(lambda host: host.run(join), workers)
    planes[0].run(f"{_KUBECTL} wait --for=condition=Ready --timeout=5m node --all")
