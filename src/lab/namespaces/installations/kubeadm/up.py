"""`lab kubeadm up`: Kubernetes 1.21 on etcd 3.4, or only etcd's static pods."""

import secrets
import shutil
from argparse import Namespace
from pathlib import Path

import yaml

from standins.common.files import Json
from standins.lab import cgroups
from standins.lab.layout import CannotRunHere, Lab

from ..hosts import OLD_ETCD, Host, boot, side_by_side
from . import cache, node
from .images import REPOSITORY

_API = "kubeadm.k8s.io/v1beta2"
_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"
_RUNTIME = f"--container-runtime=remote --container-runtime-endpoint={node.SOCKET}"


def up(lab: Lab, options: Namespace) -> list[str]:
    controllers = {name for names in cgroups.legacy() for name in names.split(",")}
    if not {"cpu", "cpuacct", "cpuset", "memory", "pids"} <= controllers:
        raise CannotRunHere("its kubelets need the controllers of cgroup version 1")
    planes, workers = list("abc"[: options.hosts]), [f"w{n + 1}" for n in range(options.workers)]
    hosts = boot(lab, options, planes + workers, containers=True)
    cache.fill(Path(options.etcd_cache), is_whole=not options.etcd_only)
    side_by_side(lambda host: node.prepare(host, is_packaged=host.name in workers), hosts)
    if options.etcd_only:
        _start_etcd_alone(hosts[: len(planes)])
    else:
        _start_kubernetes(hosts[: len(planes)], hosts[len(planes) :])
    return planes + workers


def _configure(host: Host, cluster: Json, **more: object) -> None:
    init = {
        "apiVersion": _API,
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": host.address},
        "nodeRegistration": {"criSocket": node.SOCKET},
    }
    common = {"apiVersion": _API, "kind": "ClusterConfiguration", "imageRepository": REPOSITORY}
    cluster = common | {"kubernetesVersion": f"v{cache.OLD}"} | cluster
    host.write("/lab/kubeadm.yaml", yaml.safe_dump_all([init | more, cluster, node.KUBELET]))


def _pull(host: Host, *names: str) -> None:
    host.run("\n".join(f"crictl pull {REPOSITORY}/{name}" for name in names))


def _start_etcd_alone(hosts: list[Host]) -> None:
    members = ",".join(f"{host.node}=https://{host.address}:2380" for host in hosts)
    for host in hosts:
        _configure(host, {"etcd": {"local": {"extraArgs": {"initial-cluster": members}}}})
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
        flags = f'KUBELET_KUBECONFIG_ARGS=\nKUBELET_KUBEADM_ARGS="{_RUNTIME}"\n'
        host.write("/var/lib/kubelet/kubeadm-flags.env", flags)
        _pull(host, f"etcd:{OLD_ETCD}-0")
        host.run(f"""for name in server peer healthcheck-client; do {phase} certs etcd-$name; done
{phase} etcd local
systemctl start kubelet
timeout 120 sh -c 'until curl -sf http://127.0.0.1:2381/health; do sleep 0.5; done'""")

    side_by_side(start, hosts)


def _start_kubernetes(planes: list[Host], workers: list[Host]) -> None:
    images = [f"etcd:{OLD_ETCD}-0", *(f"{name}:v{cache.OLD}" for name in cache.COMPONENTS)]
    side_by_side(lambda host: _pull(host, *images), planes)
    endpoint = f"{planes[0].address}:6443"
    token, key = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}", secrets.token_hex(32)
    cluster = {"controlPlaneEndpoint": endpoint}
    _configure(planes[0], cluster, bootstrapTokens=[{"token": token}], certificateKey=key)
    skipped = "--skip-phases=preflight,addon/kube-proxy"
    planes[0].run(f"kubeadm init --config /lab/kubeadm.yaml --upload-certs {skipped}")
    join = (
        f"kubeadm join {endpoint} --token {token} --discovery-token-unsafe-skip-ca-verification "
        f"--cri-socket {node.SOCKET} --skip-phases=preflight"
    )
    for host in planes[1:]:
        as_plane = f"--control-plane --certificate-key {key} --apiserver-advertise-address"
        host.run(f"{join} {as_plane} {host.address}")
    side_by_side(lambda host: host.run(join), workers)
    planes[0].run(f"{_KUBECTL} wait --for=condition=Ready --timeout=5m node --all")
