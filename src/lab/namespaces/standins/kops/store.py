"""The state store: a directory of JSON that the operator knows as s3://lab-state."""

import os
import time
from pathlib import Path

from . import files
from .call import Call
from .console import KopsError, klog, quoted
from .files import Json

URL = "s3://lab-state"
_EXAMPLE = "For example, a valid value follows the format s3://<bucket>."


class Cluster:
    """A Cluster object as it was last written, with its InstanceGroups by name."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.name = directory.name
        stored = files.read_json(directory / "config") or {}
        self.object: Json = stored.get("cluster", {})
        self.groups: dict[str, Json] = dict(sorted(stored.get("groups", {}).items()))

    @property
    def spec(self) -> Json:
        return dict(self.object["spec"])

    def last_applied_by(self) -> str | None:
        return files.read(self.directory / "kops-version.txt")

    def put(self, call: Call, new: Json) -> None:
        """Stores a Cluster or an InstanceGroup."""
        metadata = new["metadata"]
        is_cluster = new["kind"] == "Cluster"
        old = self.object if is_cluster else self.groups.get(metadata["name"], {})
        before = old.get("metadata", {})
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        kept = {
            "name": metadata["name"],
            "creationTimestamp": before.get("creationTimestamp", now),
            "generation": before.get("generation", 0)
            + bool(call.minor >= 14 and old and old["spec"] != new["spec"]),
            "labels": metadata.get("labels"),
            "annotations": metadata.get("annotations"),
        }
        new = {**new, "metadata": {key: value for key, value in kept.items() if value}}
        if is_cluster:
            self.object = new
        else:
            self.groups[metadata["name"]] = new
        files.write_json(self.directory / "config", {"cluster": self.object, "groups": self.groups})


def directory(call: Call) -> Path | None:
    """None for any well-formed store but the lab's: those are empty."""
    url = call.text("state") or os.environ.get("KOPS_STATE_STORE", "")
    if not url:
        raise KopsError(
            "State Store: Required value: Please set the --state flag or export KOPS_STATE_STORE.\n"
            f"{_EXAMPLE}\nYou can find the supported stores in "
            "https://github.com/kubernetes/kops/blob/master/docs/state.md."
        )
    if url.startswith("file://") and call.minor >= 19:
        klog(
            "W",
            "factory",
            "The local filesystem state store is not functional for running clusters",
        )
    elif not url.startswith(("s3://", "gs://")):
        raise KopsError(
            f"State Store: Invalid value: {quoted(url)}: Unable to read state store.\n"
            "Please use a valid state store when setting --state or KOPS_STATE_STORE env var.\n"
            f"{_EXAMPLE}\nTrailing slash will be trimmed."
        )
    return call.lab / "cloud/state" if url.rstrip("/") == URL else None


def clusters(call: Call) -> list[Cluster]:
    root = directory(call)
    return [Cluster(path.parent) for path in sorted(root.glob("*/config"))] if root else []


def find(call: Call, name: str) -> Cluster:
    for cluster in clusters(call):
        if cluster.name == name:
            return cluster
    raise KopsError(f"cluster not found {quoted(name)}")
