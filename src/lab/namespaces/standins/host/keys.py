"""Run on a master by the lab: seeds or reads the keys through the API that Kubernetes uses."""

import json
import sys

from ..common import etcd, files
from ..common.clusters import CLUSTERS, DNS_SUFFIX
from ..common.etcd import Client, EtcdError
from ..common.files import Json
from ..manager import peers
from . import manifests, paths
from .apiserver import KUBE_SYSTEM, MASTER_LEASES, Storage, uid_of
from .pod import Pod

_PREFIXES = {
    "main": "/registry/configmaps/lab",
    "events": "/registry/events/lab",
    "cilium": "/registry/cilium/lab",
    "leases": "/registry/leases/lab",
    "further": "/registry/further/lab",
}
_KEY_COUNT = 50


def _seeds(cluster: str) -> dict[str, bytes]:
    names = (f"seed-{number:02}" for number in range(_KEY_COUNT))
    return {
        f"{_PREFIXES[cluster]}/{name}": json.dumps({"metadata": {"name": name}}).encode()
        for name in names
    }


def _clients(launch: Json) -> dict[str, Client]:
    storage = Storage(Pod.parse((paths.MANIFESTS / "kube-apiserver.manifest").read_bytes()))
    storage.check_protocol()
    clients = {"main": storage.main, "events": storage.events}
    for one in launch["etcd"]:
        if (name := one["name"]) not in clients:
            url = f"{manifests.scheme(one)}://127.0.0.1:{CLUSTERS[name].client_port}"
            usual = manifests.apiserver_credentials(launch, one)
            credentials = manifests.CILIUM_CREDENTIALS if name == "cilium" else usual
            clients[name] = etcd.client(url, False, credentials)
    return clients


def _seed(launch: Json, clients: dict[str, Client]) -> None:
    for one in launch["etcd"]:
        cluster = CLUSTERS[one["name"]]
        for key, value in _seeds(cluster.name).items():
            clients[cluster.name].put(key, value)
        # A cluster in use has a backup of its data, and not only the empty one of its first pass.
        if one["provider"] == "Manager":
            host = cluster.member_name(launch["member"]) + DNS_SUFFIX
            spec = {"memberCount": len(launch["members"]), "etcdVersion": one["version"]}
            peers.call(host, cluster.manager_port, {"method": "backup", "spec": spec})


def _read(clients: dict[str, Client]) -> Json:
    damaged = {}
    for cluster, client in clients.items():
        found = {key: entry.value for key, entry in client.entries(_PREFIXES[cluster]).items()}
        damaged[cluster] = [
            key for key, value in _seeds(cluster).items() if found.get(key) != value
        ]
    namespace = clients["main"].entries(KUBE_SYSTEM).get(KUBE_SYSTEM)
    leases = clients["main"].entries(MASTER_LEASES)
    return {
        "seeded": _KEY_COUNT,
        "damaged": damaged,
        "uid": namespace and uid_of(namespace.value),
        "leases": {key.removeprefix(MASTER_LEASES): one.expires for key, one in leases.items()},
    }


def main() -> None:
    launch = files.read_json(paths.INSTANCE)["launch"]
    try:
        clients = _clients(launch)
        if sys.argv[1] == "seed":
            _seed(launch, clients)
        print(json.dumps(_read(clients)))
    except (EtcdError, OSError, peers.ManagerError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
