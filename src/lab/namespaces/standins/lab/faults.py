"""`lab kops break`: faults that no kops command can cause."""

import subprocess

from .. import releases
from ..common.clusters import CLUSTERS
from ..common.files import Json
from ..common.pki import Pair
from ..manager import certificates
from ..manager.state import State
from . import machine
from .layout import BadRequest, Lab

_EXPIRED_DAYS_AGO = 35


def break_boot(lab: Lab, mend: bool) -> str:
    fault = lab.cloud / "broken-boot"
    if mend:
        fault.unlink(missing_ok=True)
        return "Masters can download nodeup again, and those that were stuck go on."
    fault.touch()
    return "From now on a new master cannot download nodeup, so its etcd never starts."


def slow_kops(lab: Lab, seconds: int) -> str:
    (lab.cloud / "slow-kops").write_text(str(seconds))
    return f"`toolbox dump` and `update cluster` now take {seconds} s longer."


def expire_certificates(lab: Lab) -> str:
    masters = lab.masters()
    etcds = [(master, etcd) for master in masters for etcd in master["launch"]["etcd"]]
    if not etcds or not all(etcd["provider"] == "Manager" and etcd["tls"] for _, etcd in etcds):
        raise BadRequest("this fault needs etcd-manager with TLS, so Kubernetes 1.12 or later")
    for master, etcd in etcds:
        _expire(lab, master["launch"]["member"], etcd)
    for master in masters:
        restart = machine.as_root(lab, master, "kill -KILL $(cat /run/lab/pods/etcd-manager-*)")
        subprocess.run(restart, check=True, timeout=60)
    if any(releases.renews_certificates(etcd["image"]) for _, etcd in etcds):
        return "The certificates had expired, but this etcd-manager renews them as it restarts."

    def is_down() -> bool:
        return not any(status["api"] for status in lab.statuses().values())

    lab.wait_until("the API to go down", is_down)
    return f"me.crt and server.crt on every volume expired {_EXPIRED_DAYS_AGO} days ago."


def _expire(lab: Lab, member: str, etcd: Json) -> None:
    cluster = CLUSTERS[etcd["name"]]
    volume, name = lab.volume(cluster.name, member), cluster.member_name(member)
    state = volume / "state"
    token = State.decode(state.read_bytes()).token if state.exists() else ""
    if not token:
        raise BadRequest(f"this fault needs a healthy lab, and {name} is in no cluster")
    peers = Pair.named(lab.dir / "pki", cluster.peers_authority)
    clients = Pair.named(lab.dir / "pki", cluster.clients_authority)
    directory = volume / "pki" / token
    certificates.issue_peer(peers, directory, name, -_EXPIRED_DAYS_AGO)
    certificates.issue_server(clients, directory, name, -_EXPIRED_DAYS_AGO, etcd["image"])
