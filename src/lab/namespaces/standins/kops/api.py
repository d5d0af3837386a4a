"""The Kubernetes API as kops meets it: down, closed, open, or just back and about to flap."""

import time

from . import cloud, files
from .call import Call
from .console import KopsError
from .store import Cluster

# After an outage the first clean validation is followed by one failure, if asked this soon.
_FLAP_WINDOW = 30


class Api:
    def __init__(self, call: Call, cluster: Cluster) -> None:
        """Fails without the cluster's context, even if the API is never going to be called."""
        self.call, self.cluster = call, cluster
        self._history = cluster.directory / "api-history.json"
        self._authorized = call.minor >= 31 and not call.on("use-kubeconfig")
        if not self._authorized:
            from . import kubeconfig

            self._authorized = kubeconfig.has_credentials(call, cluster.name)

    def _phase(self) -> tuple[str, float]:
        history = files.read_json(self._history) or {"phase": "unborn", "since": 0}
        return history["phase"], history["since"]

    def _enter(self, phase: str) -> None:
        files.write_json(self._history, {"phase": phase, "since": time.time()})

    def look(self) -> list[cloud.Instance]:
        """The instances. Notes an outage, which a cluster's first start is not."""
        instances = cloud.instances(self.call, self.cluster)
        served, (phase, _) = any(instance.serves_api for instance in instances), self._phase()
        if served and phase == "unborn":
            self._enter("steady")
        elif not served and phase in ("steady", "back"):
            self._enter("down")
        return instances

    def error(self, instances: list[cloud.Instance]) -> str | None:
        """Why nodes cannot be listed."""
        if any(instance.serves_api for instance in instances):
            return None if self._authorized else "Unauthorized"
        url = f"https://api.{self.cluster.name}/api/v1/nodes"
        url = f'"{url}"' if self.call.minor >= 19 else url
        return f"Get {url}: dial tcp 198.51.100.1:443: connect: connection refused"

    def require(self, failure: str) -> list[cloud.Instance]:
        instances = self.look()
        if error := self.error(instances):
            raise KopsError(f"{failure}: {error}")
        return instances

    def flaps(self) -> bool:
        """To be asked by each validation that would otherwise pass."""
        phase, since = self._phase()
        if phase != "steady":
            self._enter("back" if phase == "down" else "steady")
        return phase == "back" and time.time() - since < _FLAP_WINDOW
