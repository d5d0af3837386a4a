"""The commands that change the stored spec. All but `upgrade` write at once."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from . import arguments, objects, spec, store
from .call import Call, feature
from .console import KopsError, klog, not_played, quoted, table
from .files import Json

_ETCD = "cluster.spec.etcdClusters[*]."
# All that `set cluster` knows up to 1.18, with its inconsistent prefixes.
_FIXED_KEYS = (
    "spec.kubernetesVersion",
    "spec.kubelet.authorizationMode",
    "spec.kubelet.authenticationTokenWebhook",
    *(
        _ETCD + key
        for key in ("provider", "version", "enableEtcdTLS", "enableTLSAuth", "manager.image")
    ),
)


def replace(call: Call) -> None:
    from . import documents

    if not call.words("filename"):
        raise KopsError('required flag(s) "filename" not set', usage=True)
    root = store.directory(call)
    if root is None:
        raise KopsError(f"error fetching cluster: the lab has no state store but {store.URL}")
    for name in call.words("filename"):
        try:
            text = sys.stdin.read() if name == "-" else Path(name).read_text()
            # Each document is stored before the next is looked at.
            for document in documents.load_all(text):
                new = objects.decode(call, document)
                (_replace_cluster if new["kind"] == "Cluster" else _replace_group)(call, root, new)
        except OSError as error:
            raise KopsError(f"error reading file {quoted(name)}: {error.strerror}") from error
        except ValueError as error:
            raise KopsError(f"error parsing file {quoted(name)}: {error}") from error


def _replace_cluster(call: Call, root: Path, new: Json) -> None:
    cluster = store.Cluster(root / new["metadata"]["name"])
    if not cluster.object and not call.on("force"):
        raise KopsError(f"cluster {cluster.name} does not exist (try adding --force flag)")
    try:
        spec.complete(call, new["spec"])
    except KopsError as error:
        raise KopsError(
            f"error {'replacing' if cluster.object else 'creating'} cluster: {error}"
        ) from error
    cluster.put(call, new)


def _replace_group(call: Call, root: Path, new: Json) -> None:
    name, labels = new["metadata"]["name"], new["metadata"].get("labels") or {}
    if objects.CLUSTER_LABEL not in labels:
        raise KopsError(
            f'must specify "{objects.CLUSTER_LABEL}" label with cluster name '
            "to replace instanceGroup"
        )
    cluster = store.Cluster(root / labels[objects.CLUSTER_LABEL])
    if not cluster.object:
        raise KopsError(f"cluster {quoted(cluster.name)} not found")
    role = new["spec"].get("role", "")
    if role not in ("Master", "Node", "Bastion"):
        raise KopsError(
            f"error replacing instanceGroup: spec.role: Unsupported value: {quoted(role)}"
        )
    if name not in cluster.groups:
        if not call.on("force"):
            raise KopsError(f"instanceGroup: {name} does not exist (try adding --force flag)")
        klog("I", "replace", f"instanceGroup: {name} was not found, creating resource now")
    cluster.put(call, new)


def _typed(key: str, text: str) -> object:
    if key.endswith(("enableEtcdTLS", "enableTLSAuth")) or text in ("true", "false"):
        return arguments.boolean(text)
    return int(text) if text.isdecimal() else text


def _assign(node: Any, level: str, steps: list[str], value: object) -> None:
    """Sets the field, or with None removes it. Raises LookupError if there is no such field."""
    step = re.fullmatch(r"(\w+)(?:\[(\*|\d+)\])?", steps[0])
    if not step or not isinstance(node, dict) or not objects.knows(level, step[1]):
        raise LookupError
    key, index = step.groups()
    if len(steps) == 1:
        if index:
            raise not_played("setting an element of a list")
        node.pop(key, None)
        if value is not None:
            node[key] = value
    elif key in node or value is not None:
        children = node[key] if index else [node.setdefault(key, {})]
        for child in children if index in (None, "*") else [children[int(index)]]:
            _assign(child, f"{level}.{key}", steps[1:], value)


def _changed(written: Json, changes: list[tuple[str, str | None]]) -> Json:
    new = json.loads(json.dumps(written))
    for key, text in changes:
        path = key.removeprefix("cluster.")
        try:
            if not path.startswith("spec."):
                raise LookupError
            value = None if text is None else _typed(key, text)
            _assign(new, "Cluster.spec", path.split(".")[1:], value)
            new = objects.pruned("Cluster.spec", new)
        except LookupError as error:
            raise KopsError(f"field {path} not found in *Cluster") from error
        except ValueError as error:
            raise KopsError(f"cannot set field {quoted(path)}: {error}") from error
    return dict(new)


def _assignment(call: Call, field: str) -> tuple[str, str | None]:
    key, equals, text = field.partition("=")
    if not equals or (call.minor <= 18 and key not in _FIXED_KEYS):
        raise KopsError(f"unhandled field: {quoted(field)}")
    if call.minor <= 18 and key.endswith(".provider"):
        if text.lower() not in ("legacy", "manager"):
            raise KopsError(f"unknown etcd provider type {quoted(text)}")
        text = text.capitalize()
    return key, text


def set_fields(call: Call) -> None:
    fields = [word for word in call.args if "=" in word]
    call.args = [word for word in call.args if "=" not in word]
    if not feature("SpecOverrideFlag"):
        raise KopsError(
            "set cluster command is current feature gated; "
            "set `export KOPS_FEATURE_FLAGS=SpecOverrideFlag`"
        )
    cluster = store.find(call, call.cluster_name())
    new = _changed(cluster.spec, [_assignment(call, field) for field in fields])
    spec.complete(call, new)
    cluster.put(call, {**cluster.object, "spec": new})


def edit(call: Call) -> None:
    cluster = store.find(call, call.cluster_name())
    changes: list[tuple[str, str | None]] = [(key, None) for key in call.words("unset")]
    changes += [_assignment(call, field) for field in call.words("set")]
    if not changes:
        raise not_played("the editor that `edit cluster` opens")
    new = _changed(cluster.spec, changes)
    try:
        spec.complete(call, new)
    except KopsError as error:
        raise KopsError(f"error populating cluster spec: {error}") from error
    cluster.put(call, {**cluster.object, "spec": new})


def upgrade(call: Call) -> None:
    cluster = store.find(call, call.cluster_name())
    old, new = cluster.spec["kubernetesVersion"], call.text("kubernetes-version")
    if not new:
        raise not_played("the online channel that `upgrade cluster` takes its version from")
    if new == old:
        print("\nNo upgrade required")
        return
    table(("ITEM", "PROPERTY", "OLD", "NEW"), [("Cluster", "KubernetesVersion", old, new)])
    if not call.on("yes"):
        print("\nMust specify --yes to perform upgrade")
        return
    upgraded = {**cluster.spec, "kubernetesVersion": new}
    spec.complete(call, upgraded)
    cluster.put(call, {**cluster.object, "spec": upgraded})
    print("\nUpdates applied to configuration.")
    print(f"You can now apply these changes, using `kops update cluster {cluster.name}`")
