"""The two certificates that a member keeps on its volume."""

from pathlib import Path

from .. import releases
from ..common import files, log, pki
from ..common.clusters import DNS_SUFFIX
from ..common.pki import Pair


def issue_peer(authority: Pair, directory: Path, name: str, days: int) -> None:
    pair, hosts = Pair.named(directory / "peers", "me"), f"DNS:{name}{DNS_SUFFIX}"
    pki.issue(authority, pair, name, "serverAuth,clientAuth", days, hosts)


def issue_server(authority: Pair, directory: Path, name: str, days: int, image: str) -> None:
    usage = "serverAuth,clientAuth" if releases.image_date(image) >= 20200101 else "serverAuth"
    hosts = f"DNS:{name}{DNS_SUFFIX},DNS:localhost,IP:127.0.0.1"
    pki.issue(authority, Pair.named(directory / "clients", "server"), name, usage, days, hosts)


def prepare(authorities: Path, directory: Path, name: str, image: str) -> dict[str, str]:
    """Issues what this image would, and returns the variables that give it to etcd."""
    renews = releases.renews_certificates(image)
    days = 730 if renews else 365
    variables: dict[str, str] = {}
    for side, own, prefix in (("peers", "me", "ETCD_PEER"), ("clients", "server", "ETCD")):
        authority = Pair.named(authorities, f"etcd-{side}-ca")
        pair = Pair.named(directory / side, own)
        files.write(directory / side / "ca.crt", authority.cert.read_bytes())
        if renews and pair.cert.exists():
            until = pki.expiry(pair.cert)
            log.info(
                "certs.go:122", f"existing certificate not valid after {until}; will regenerate"
            )
        if renews or not (pair.cert.exists() and pair.key.exists()):
            if side == "peers":
                issue_peer(authority, directory, name, days)
            else:
                issue_server(authority, directory, name, days, image)
        variables |= {
            f"{prefix}_CERT_FILE": str(pair.cert),
            f"{prefix}_KEY_FILE": str(pair.key),
            f"{prefix}_TRUSTED_CA_FILE": str(directory / side / "ca.crt"),
            f"{prefix}_CLIENT_CERT_AUTH": "true",
        }
    return variables
