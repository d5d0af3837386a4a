"""One call of kops: the lab, the release that is played, and what was asked."""

import os
from pathlib import Path
from typing import Any

from .. import releases
from .console import KopsError, klog, quoted, warn


def feature(name: str) -> bool:
    listed = os.environ.get("KOPS_FEATURE_FLAGS", "").split(",")
    return name in (word.strip().removeprefix("+") for word in listed)


class Call:
    def __init__(self, lab: Path, version: str) -> None:
        self.lab = lab
        self.version = version
        self.release = releases.parse(version)
        self.minor = self.release[1]
        self.flags: dict[str, Any] = {}
        self.args: list[str] = []

    def on(self, flag: str) -> bool:
        return bool(self.flags.get(flag))

    def text(self, flag: str) -> str:
        return str(self.flags.get(flag, ""))

    def words(self, flag: str) -> list[str]:
        return list(self.flags.get(flag, []))

    def number(self, flag: str, otherwise: float = 0) -> float:
        return float(self.flags.get(flag, otherwise))

    def named(self) -> str:
        return self.text("name") or os.environ.get("KOPS_CLUSTER_NAME", "")

    def cluster_name(self, *, positional: bool = True) -> str:
        """From an argument, from --name, or else from the kubeconfig's current context."""
        name, args = self.named(), self.args if positional else []
        if len(args) > 1:
            raise KopsError("expected a single <clustername> to be passed as an argument")
        if args and name:
            print(
                "\nFound multiple arguments which look like a cluster name\n"
                f"\t{quoted(name)} (via flag)\n\t{quoted(args[0])} (as argument)\n\n"
                "This often happens if you specify an argument to a boolean flag without using =\n"
                "For example: use `--bastion=true` or `--bastion`, not `--bastion true`\n"
            )
            cannot = "cannot" if self.minor >= 18 else "Cannot"
            message = f"{cannot} specify cluster via --name and positional argument"
            raise KopsError(message, usage=self.minor >= 22)
        return args[0] if args else name or self._current_context()

    def _current_context(self) -> str:
        from . import kubeconfig

        name = str(kubeconfig.load(self).get("current-context") or "")
        if not name:
            klog("W", "root", "no context set in kubecfg")
            raise KopsError("--name is required")
        warn(f"Using cluster from kubectl context: {name}\n")
        return name
