"""The static pods of a master, as each kops release writes them."""

import shlex
from pathlib import Path

import yaml

from ..common.clusters import CLUSTER_NAME, DNS_SUFFIX, EtcdCluster
from ..common.etcd import Credentials
from ..common.files import Json
from ..releases import newest_mounted, parse, uses_image_volumes

LEGACY_PKI = Path("/srv/kubernetes")
_CILIUM_PKI = Path("/etc/kubernetes/pki/cilium")
CILIUM_CREDENTIALS = Credentials(
    _CILIUM_PKI / "etcd-ca.crt",
    _CILIUM_PKI / "etcd-client-cilium.crt",
    _CILIUM_PKI / "etcd-client-cilium.key",
)


def scheme(etcd: Json) -> str:
    return "https" if etcd["tls"] else "http"


def apiserver_credentials(launch: Json, etcd: Json) -> Credentials:
    if etcd["provider"] == "Legacy":
        pki, names = LEGACY_PKI, ("ca.crt", "etcd-client.pem", "etcd-client-key.pem")
    else:
        moved = parse(launch["kops"]) >= (1, 22, 0)
        pki = Path("/srv/kubernetes" if moved else "/etc/kubernetes/pki") / "kube-apiserver"
        names = ("etcd-ca.crt", "etcd-client.crt", "etcd-client.key")
    return Credentials(*(pki / name for name in names))


def legacy(launch: Json, cluster: EtcdCluster, etcd: Json) -> str:
    def url(member: str, port: int) -> str:
        return f"{scheme(etcd)}://{cluster.member_name(member)}{DNS_SUFFIX}:{port}"

    me, data_dir = launch["member"], f"/var/etcd/data{cluster.suffix}"
    peers = (f"{cluster.member_name(m)}={url(m, cluster.peer_port)}" for m in launch["members"])
    variables = {
        "NAME": cluster.member_name(me),
        "DATA_DIR": data_dir,
        "LISTEN_PEER_URLS": f"{scheme(etcd)}://0.0.0.0:{cluster.peer_port}",
        "LISTEN_CLIENT_URLS": f"{scheme(etcd)}://0.0.0.0:{cluster.client_port}",
        "ADVERTISE_CLIENT_URLS": url(me, cluster.client_port),
        "INITIAL_ADVERTISE_PEER_URLS": url(me, cluster.peer_port),
        "INITIAL_CLUSTER_STATE": "new",
        "INITIAL_CLUSTER_TOKEN": f"etcd-cluster-token-{cluster.prefix}",
        "INITIAL_CLUSTER": ",".join(peers),
    }
    mounts = {
        "varetcdata": (f"/mnt/{cluster.volume(me)}{data_dir}", data_dir),
        "varlogetcd": (f"/var/log/{cluster.prefix}.log", "/var/log/etcd.log"),
    }
    if etcd["tls"]:
        mounts["srvkubernetes"] = (str(LEGACY_PKI), str(LEGACY_PKI))
        for side, name in (("", "etcd"), ("PEER_", "etcd-peer")):
            variables[f"{side}TRUSTED_CA_FILE"] = f"{LEGACY_PKI}/ca.crt"
            variables[f"{side}CERT_FILE"] = f"{LEGACY_PKI}/{name}.pem"
            variables[f"{side}KEY_FILE"] = f"{LEGACY_PKI}/{name}-key.pem"
    container = {
        "name": "etcd-container",
        "image": f"k8s.gcr.io/etcd:{etcd['version']}",
        "command": _logged("/usr/local/bin/etcd", {}, "/var/log/etcd.log"),
        "env": [{"name": f"ETCD_{name}", "value": value} for name, value in variables.items()],
        "ports": [
            {"name": name, "containerPort": port, "hostPort": port}
            for name, port in (
                ("serverport", cluster.peer_port),
                ("clientport", cluster.client_port),
            )
        ],
    }
    return _pod(f"etcd-server{cluster.suffix}", container, mounts)


def manager(launch: Json, cluster: EtcdCluster, etcd: Json) -> str:
    flags = {
        "backup-store": shlex.quote(etcd["backup_store"]),
        "client-urls": f"{scheme(etcd)}://__name__:{cluster.client_port}",
        "cluster-name": cluster.prefix,
        "containerized": "true",
        "dns-suffix": DNS_SUFFIX,
        "etcd-insecure": "false" if etcd["tls"] else "true",
        "grpc-port": str(cluster.manager_port),
        "insecure": "false",
        "peer-urls": f"{scheme(etcd)}://__name__:{cluster.peer_port}",
        "quarantine-client-urls": f"{scheme(etcd)}://__name__:{cluster.quarantine_port}",
        "v": "6",
        "volume-name-tag": f"k8s.io/etcd/{cluster.name}",
        "volume-provider": "aws",
        "volume-tag": f"kubernetes.io/cluster/{CLUSTER_NAME}=owned",
    }
    container = {
        "name": "etcd-manager",
        "image": etcd["image"],
        "command": _logged("/etcd-manager", flags, "/var/log/etcd.log"),
        "securityContext": {"privileged": True},
    }
    pki = "/etc/kubernetes/pki/etcd-manager"
    mounts = {
        "rootfs": ("/", "/rootfs"),
        "pki": (f"{pki}-{cluster.name}", pki),
        "varlogetcd": (f"/var/log/{cluster.prefix}.log", "/var/log/etcd.log"),
    }
    pod = _pod_object(f"etcd-manager-{cluster.name}", container, mounts)
    if releases := newest_mounted(launch["kops"]):
        container["command"] = ["/go-runner"]
        container["args"] = ["--log-file=/var/log/etcd.log", "/ko-app/etcd-manager"]
        container["args"] += [f"--{name}={value}" for name, value in flags.items()]
        as_volumes = uses_image_volumes(launch["kops"], launch["kubernetes"])
        (_mount_images if as_volumes else _copy_from_images)(pod["spec"], releases)
    return yaml.dump(pod, Dumper=yaml.CSafeDumper)


def _mount_images(spec: Json, releases: dict[str, list[str]]) -> None:
    for newest, earlier in releases.items():
        name = f"etcd-v{newest.replace('.', '-')}"
        image = {"reference": f"registry.k8s.io/etcd:v{newest}"}
        spec["volumes"].append({"name": name, "image": image})
        spec["containers"][0]["volumeMounts"] += [
            {"name": name, "mountPath": f"/opt/etcd-v{version}"} for version in (*earlier, newest)
        ]


def _copy_from_images(spec: Json, releases: dict[str, list[str]]) -> None:
    spec["initContainers"] = [
        {
            "name": f"init-etcd-{newest.replace('.', '-')}",
            "image": f"registry.k8s.io/etcd:v{newest}",
            "command": ["/opt/kops-utils/kops-utils-cp"],
            "args": [
                *(f"--target-dir=/opt/etcd-v{version}" for version in (*earlier, newest)),
                *(f"--src=/usr/local/bin/{program}" for program in ("etcd", "etcdctl")),
            ],
        }
        for newest, earlier in releases.items()
    ]


def apiserver(launch: Json) -> str:
    etcd = {one["name"]: one for one in launch["etcd"]}
    flags = {
        "etcd-servers-overrides": f"/events#{scheme(etcd['events'])}://127.0.0.1:4002",
        "etcd-servers": f"{scheme(etcd['main'])}://127.0.0.1:4001",
        "secure-port": "443",
        "storage-backend": launch["storage_backend"],
    }
    log = "/var/log/kube-apiserver.log"
    mounts = {"logfile": (log, log)}
    if etcd["main"]["tls"]:
        tls = apiserver_credentials(launch, etcd["main"])
        flags = {"etcd-cafile": tls.ca, "etcd-certfile": tls.cert, "etcd-keyfile": tls.key, **flags}
        mounts["pki"] = (str(tls.ca.parent), str(tls.ca.parent))
    container: Json = {
        "name": "kube-apiserver",
        "image": f"k8s.gcr.io/kube-apiserver:v{launch['kubernetes']}",
    }
    # Images lost their shell, so later releases list the flags one by one.
    if parse(launch["kubernetes"]) >= (1, 15, 0):
        container["command"] = ["/usr/local/bin/kube-apiserver"]
        container["args"] = [f"--{name}={value}" for name, value in flags.items()]
    else:
        container["command"] = _logged("/usr/local/bin/kube-apiserver", flags, log)
    return _pod("kube-apiserver", container, mounts)


def _logged(program: str, flags: Json, log: str) -> list[str]:
    line = " ".join([program, *(f"--{name}={value}" for name, value in flags.items())])
    tee = f"mkfifo /tmp/pipe; (tee -a {log} < /tmp/pipe & )"
    return ["/bin/sh", "-c", f"{tee} ; exec {line} > /tmp/pipe 2>&1"]


def _pod(name: str, container: Json, mounts: dict[str, tuple[str, str]]) -> str:
    return yaml.dump(_pod_object(name, container, mounts), Dumper=yaml.CSafeDumper)


def _pod_object(name: str, container: Json, mounts: dict[str, tuple[str, str]]) -> Json:
    container["volumeMounts"] = [{"name": key, "mountPath": to} for key, (_, to) in mounts.items()]
    volumes = [{"name": key, "hostPath": {"path": path}} for key, (path, _) in mounts.items()]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system", "labels": {"k8s-app": name}},
        "spec": {"containers": [container], "hostNetwork": True, "volumes": volumes},
    }
