"""The kubeconfig: `export kubecfg`, and whether a call of the API would be let in."""

import os
from pathlib import Path

from . import documents, files, store
from .call import Call
from .console import KopsError, quoted
from .files import Json

# "stand-in", in base64. No server ever sees it.
_CREDENTIALS = {"client-certificate-data": "c3RhbmQtaW4=", "client-key-data": "c3RhbmQtaW4="}


def _path(call: Call) -> Path:
    listed = call.text("kubeconfig") or os.environ.get("KUBECONFIG", "")
    paths = [Path(path) for path in listed.split(":") if path] or [call.lab / "kubeconfig"]
    return next((path for path in paths if path.exists()), paths[0])


def load(call: Call) -> Json:
    try:
        return documents.load_mapping(files.read(_path(call)) or "")
    except (OSError, ValueError) as error:
        raise KopsError(f"error loading config file {quoted(_path(call))}: {error}") from error


def _entry(config: Json, kind: str, name: str) -> Json | None:
    found = (entry for entry in config.get(f"{kind}s") or [] if entry.get("name") == name)
    return next((entry.get(kind) or {} for entry in found), None)


def _put(config: Json, kind: str, name: str, value: Json) -> None:
    others = [entry for entry in config.get(f"{kind}s") or [] if entry.get("name") != name]
    config[f"{kind}s"] = [*others, {"name": name, kind: value}]


def has_context(call: Call, cluster: str) -> bool:
    return _entry(load(call), "context", cluster) is not None


def has_credentials(call: Call, cluster: str) -> bool:
    """Looks at the context named after the cluster, whichever is current. It must exist."""
    config = load(call)
    context = _entry(config, "context", cluster)
    if context is None:
        name = quoted(cluster)
        raise KopsError(f"cannot load kubecfg settings for {name}: context {name} does not exist")
    return bool(_entry(config, "user", context.get("user", "")))


def write(call: Call, cluster: str) -> None:
    """Rewrites the cluster's context and makes it the current one."""
    config, user = load(call), call.text("user")
    if user and call.on("admin"):
        raise KopsError("cannot use both --admin and --user")
    if user and _entry(config, "user", user) is None:
        raise KopsError(f"could not find user {quoted(user)}")
    # Real kops from 1.20.3 keeps the user that a context already has. The stand-in plays the
    # harsher 1.19 throughout: what copes with that copes with an expired certificate too.
    if call.minor < 19 or call.on("admin") or call.on("auth-plugin"):
        user = cluster
        _put(config, "user", user, _CREDENTIALS)
    _put(config, "cluster", cluster, {"server": f"https://api.{cluster}"})
    _put(config, "context", cluster, {"cluster": cluster, "user": user})
    config.update({"apiVersion": "v1", "kind": "Config", "current-context": cluster})
    path = _path(call)
    try:
        # In place, as kops does: the path is the operator's, and may be a link or a device.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(documents.dump(config))
    except OSError as error:
        raise KopsError(f"open {path}: {error.strerror}") from error
    print(f"{'kOps' if call.minor >= 20 else 'kops'} has set your kubectl context to {cluster}")


def export(call: Call) -> None:
    write(call, store.find(call, call.cluster_name()).name)
