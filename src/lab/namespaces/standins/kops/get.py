"""`version` and the `get` commands."""

import json

from .. import releases
from . import files, objects, store
from .call import Call
from .console import KopsError, compact, klog, quoted, table, warn
from .files import Json

_FULL_BANNER = """
//
//   WARNING: Do not use a '--full' cluster specification to define a Kubernetes installation.
//   You may experience unexpected behavior and other bugs.  Use only the required elements
//   and any modifications that you require.
//
//   Use the following command to retrieve only the required elements:
//   $ kops get cluster -o yaml
//
"""
_PANIC = """panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4037449]

goroutine 1 [running]:
main.asRenderable(...)"""


def version(call: Call) -> None:
    short = call.on("short")
    label = "Client version:" if call.minor >= 24 else "Version"
    print(call.version if short else f"{label} {call.version} (git-v{call.version})")
    if call.on("server"):
        applied = (
            store.find(call, call.cluster_name()).last_applied_by()
            or "could not get cluster version"
        )
        print(applied if short else f"Last applied server version: {applied}")


def _wants_table(call: Call) -> bool:
    if call.text("output") not in ("table", "yaml", "json"):
        raise KopsError(f"unknown output format: {quoted(call.text('output'))}")
    return call.text("output") == "table"


def _print_objects(call: Call, stored: list[Json]) -> None:
    shown = [objects.encode(call, item) for item in stored]
    if call.text("output") == "yaml":
        from . import documents

        texts = (documents.dump(item, bare_timestamps=call.minor < 15) for item in shown)
        print("\n---\n\n".join(texts), end="")
    elif len(shown) == 1:
        print(compact(shown[0]))
    else:
        print("[" + ",".join(compact(item) + "\n" for item in shown) + "]", end="")


def _cluster_table(found: list[store.Cluster]) -> None:
    def row(cluster: store.Cluster) -> tuple[str, str, str]:
        zones = sorted({subnet["zone"] for subnet in cluster.spec.get("subnets", [])})
        return cluster.name, cluster.spec.get("cloudProvider", ""), ",".join(zones)

    table(("NAME", "CLOUD", "ZONES"), map(row, found))


def _group_table(call: Call, found: list[Json]) -> None:
    rows = (objects.group_row(call, group) for group in found)
    table(("NAME", "ROLE", "MACHINETYPE", "MIN", "MAX", "ZONES"), rows)


def _last_applied(cluster: store.Cluster) -> Json:
    completed = files.read_json(cluster.directory / "cluster-completed.spec")
    if completed is None:
        raise KopsError(
            f"error reading full cluster spec for {quoted(cluster.name)}: file does not exist"
        )
    return completed


def _refuse_two_names(call: Call) -> None:
    if call.args and call.named():
        raise KopsError("cannot mix --name for cluster with positional arguments")


def clusters(call: Call) -> None:
    _refuse_two_names(call)
    names = call.args or call.named().split()
    found = [store.find(call, name) for name in names] or store.clusters(call)
    if not found:
        raise KopsError("no clusters found")
    shown = [_last_applied(cluster) if call.on("full") else cluster.object for cluster in found]
    if call.on("full"):
        print(_FULL_BANNER)
    if _wants_table(call):
        _cluster_table(found)
    else:
        _print_objects(call, shown)


def groups(call: Call) -> None:
    cluster = store.find(call, call.cluster_name(positional=False))
    for name in call.args:
        if name not in cluster.groups:
            raise KopsError(f"instancegroup not found {quoted(name)}")
    found = [cluster.groups[name] for name in call.args or cluster.groups]
    if not found:
        raise KopsError("no InstanceGroup objects found")
    if _wants_table(call):
        _group_table(call, found)
    else:
        _print_objects(call, found)


def assets(call: Call) -> None:
    """Only as JSON, and only etcd's images."""
    etcd = store.find(call, call.cluster_name()).spec["etcdClusters"][0]
    images = [f"registry.k8s.io/etcd:v{one}" for one in releases.newest_mounted(call.version)]
    images.append(etcd.get("manager", {}).get("image") or releases.manager_image(call.version))
    print(json.dumps({"images": [{"canonical": one, "download": one} for one in images]}))


def everything(call: Call) -> None:
    """Also where a word that `get` does not know ends up, taken for a cluster's name."""
    if call.minor < 22:
        _refuse_two_names(call)
    cluster = store.find(call, call.cluster_name())
    if _wants_table(call):
        print("Cluster")
        _cluster_table([cluster])
        print("\nInstance Groups")
        _group_table(call, list(cluster.groups.values()))
    else:
        _print_objects(call, [cluster.object, *cluster.groups.values()])


def _describe_instances(call: Call) -> list[Json]:
    from .api import Api

    cluster = store.find(call, call.cluster_name())
    api = Api(call, cluster)
    found = api.look()
    if error := api.error(found):
        klog("W", "get_instances", f"cannot list node names. Kubernetes API unavailable: {error}")
    described = []
    for instance in found:
        role = objects.role_word(call, instance.role)
        entry = {
            "id": instance.id,
            "nodeName": instance.hostname if instance.joined and not error else None,
            "status": "NeedsUpdate" if instance.needs_update else "UpToDate",
            "roles": [role] * (2 if role == "control-plane" else 1),
            "internalIP": instance.private_ip,
            "externalIP": (instance.public_ip or "") if call.minor >= 29 else None,
            "instanceGroup": instance.autoscaling_group,
            "machineType": cluster.groups[instance.group]["spec"].get("machineType", ""),
            "state": "",
        }
        described.append({key: value for key, value in entry.items() if value is not None})
    return described


def instances(call: Call) -> int:
    found = _describe_instances(call)
    # Before 1.22 the flag is accepted and ignored.
    if call.minor < 22 or _wants_table(call):
        columns = {
            "ID": "id",
            "NODE-NAME": "nodeName",
            "STATUS": "status",
            "ROLES": "roles",
            "STATE": "state",
            "INTERNAL-IP": "internalIP",
            **({"EXTERNAL-IP": "externalIP"} if call.minor >= 29 else {}),
            "INSTANCE-GROUP": "instanceGroup",
            "MACHINE-TYPE": "machineType",
        }
        flat = ({**entry, "roles": ", ".join(entry["roles"])} for entry in found)
        print()
        table(list(columns), ([entry.get(key, "") for key in columns.values()] for entry in flat))
    elif call.release <= (1, 22, 3) and any("nodeName" not in entry for entry in found):
        warn(_PANIC)
        return 2
    elif call.text("output") == "json":
        print(compact(found), end="")
    else:
        from . import documents

        print(documents.dump(found), end="")
    return 0
