"""The stand-in for the kubelet: runs the static pods, and reports the node's state.

A pod is a fork of this process, which saves starting Python again, so this one has no threads.
"""

import contextlib
import os
import signal
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..common import files, log
from ..manager import main as manager
from . import apiserver, paths, real_etcd
from .pod import Pod

_POLL_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 5


@dataclass
class Worker:
    pod: Pod
    pid: int | None = None
    exits: int = 0
    not_before: float = 0

    @property
    def _pid_file(self) -> Path:
        return paths.RUN / "pods" / self.pod.name

    def keep_running(self) -> None:
        # Left unreaped, the process keeps its id from being reused until its group is killed.
        if self.pid and os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            self.stop()
            delay = min(self.exits, _LONGEST_BACKOFF_SECONDS)
            self.exits, self.not_before = self.exits + 1, time.monotonic() + delay
            log.warning(
                "pod_workers.go:190",
                f'Error syncing pod, skipping: failed to "StartContainer" for '
                f'"{self.pod.container}" with CrashLoopBackOff: "Back-off {delay}s restarting '
                f'failed container={self.pod.container} pod={self.pod.name}_kube-system"',
            )
        if self.pid is None and time.monotonic() >= self.not_before:
            self.pid = os.fork()
            if self.pid == 0:
                _be_container(self.pod)
            files.write(self._pid_file, f"{self.pid}\n")

    def stop(self) -> None:
        if self.pid:
            self._pid_file.unlink(missing_ok=True)
            os.kill(self.pid, signal.SIGKILL)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
            self.pid = None


def _be_container(pod: Pod) -> None:
    try:
        os.setsid()
        Path("/proc/self/comm").write_text(pod.container)
        pod.enter()
        programs = {
            "etcd-container": _run_legacy_etcd,
            "etcd-manager": manager.run,
            "kube-apiserver": apiserver.run,
        }
        programs[pod.container](pod)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _run_legacy_etcd(pod: Pod) -> None:
    real_etcd.announce(urlsplit(pod.environment["ETCD_LISTEN_CLIENT_URLS"]).port or 0, pod.tag)
    environment = real_etcd.ENVIRONMENT | pod.environment
    os.execve(real_etcd.directory(pod.tag) / "etcd", ["/usr/local/bin/etcd"], environment)


def _manifests() -> dict[bytes, Path]:
    """Like the real kubelet it takes every file that is not hidden, whatever its suffix."""
    found = {}
    for path in sorted(paths.MANIFESTS.glob("[!.]*")):
        with contextlib.suppress(OSError):
            found[path.read_bytes()] = path
    return found


def _admit(text: bytes, path: Path) -> Worker | None:
    try:
        pod = Pod.parse(text)
    except ValueError as error:
        log.warning("file.go:187", f'Can\'t process manifest file "{path}": {error}')
        return None
    log.info("kubelet.go:1908", f'SyncLoop (ADD, "file"): "{pod.name}_kube-system"')
    return Worker(pod)


def main() -> None:
    status = paths.CLOUD / "status" / f"{files.read_json(paths.INSTANCE)['id']}.json"
    workers: dict[bytes, Worker | None] = {}
    reported = None
    log.info("server.go:999", "Started kubelet")
    while True:
        manifests = _manifests()
        for text in workers.keys() - manifests.keys():
            if worker := workers.pop(text):
                log.info("kubelet.go:1918", f'SyncLoop (REMOVE, "file"): "{worker.pod.name}"')
                worker.stop()
        for text in manifests.keys() - workers.keys():
            workers[text] = _admit(text, manifests[text])
        by_name = {worker.pod.name: worker for worker in workers.values() if worker}
        for worker in filter(None, workers.values()):
            if worker is by_name[worker.pod.name]:
                worker.keep_running()
            else:
                worker.stop()
        serving = "kube-apiserver" in by_name and paths.API_SERVING.exists()
        if serving != reported:
            files.write_json(status, {"ready": serving, "api": serving})
            reported = serving
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    main()
