"""Certificates by `openssl ca`, which alone lets every release of OpenSSL choose their dates."""

import secrets
import ssl
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import files

_DAY = 86400
# Every certificate starts when its authority did, as etcd-manager's do.
_AGE_IN_DAYS = 400
_CONFIG = """
[ca]
default_ca = lab
[lab]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = policy
[policy]
commonName = supplied
[req]
distinguished_name = policy
[extensions]
"""


@dataclass(frozen=True)
class Pair:
    cert: Path
    key: Path

    @staticmethod
    def named(directory: Path, name: str) -> "Pair":
        return Pair(directory / f"{name}.crt", directory / f"{name}.key")

    def copy_to(self, other: "Pair") -> None:
        files.write(other.cert, self.cert.read_bytes())
        files.write(other.key, self.key.read_bytes(), 0o600)


def create_authority(pair: Pair, name: str) -> None:
    extensions = "basicConstraints = critical,CA:true\nkeyUsage = critical,keyCertSign,cRLSign"
    _sign(pair, name, 3650, extensions, ["-selfsign", "-keyfile", "key"])


def issue(authority: Pair, pair: Pair, name: str, usage: str, days: int, hosts: str = "") -> None:
    """`days` counts from now and may be negative. `hosts` is a subjectAltName."""
    extensions = f"keyUsage = critical,digitalSignature\nextendedKeyUsage = {usage}\n"
    extensions += f"subjectAltName = {hosts}" if hosts else ""
    signer = ["-cert", str(authority.cert), "-keyfile", str(authority.key)]
    _sign(pair, name, days, extensions, signer)


def expiry(cert: Path) -> str:
    """As in 2020-05-27T07:44:51Z."""
    line = _openssl(cert.parent, "x509", "-noout", "-enddate", "-in", cert.name)
    seconds = ssl.cert_time_to_seconds(line.strip().removeprefix("notAfter="))
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _sign(pair: Pair, name: str, days: int, extensions: str, signer: list[str]) -> None:
    def date(days_from_now: int) -> str:
        return time.strftime("%y%m%d%H%M%SZ", time.gmtime(time.time() + days_from_now * _DAY))

    pair.cert.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=pair.cert.parent, prefix=".") as directory:
        work = Path(directory)
        (work / "config").write_text(_CONFIG + extensions + "\n")
        (work / "index").touch()
        (work / "serial").write_text(f"1{secrets.token_hex(8)[1:]}\n")
        if pair.key.exists():
            (work / "key").write_bytes(pair.key.read_bytes())
            key = "-key key"
        else:
            key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
        _openssl(work, *f"req -config config -new {key} -subj /CN={name} -out request".split())
        sign = "ca -config config -batch -notext -extensions extensions -in request"
        dates = ["-startdate", date(-_AGE_IN_DAYS), "-enddate", date(days)]
        cert = _openssl(work, *sign.split(), *dates, *signer)
        files.write(pair.key, (work / "key").read_bytes(), 0o600)
        files.write(pair.cert, cert)


def _openssl(directory: Path, *arguments: str) -> str:
    done = subprocess.run(
        ["openssl", *arguments], cwd=directory, capture_output=True, text=True, timeout=60
    )
    if done.returncode != 0:
        raise OSError(f"openssl {arguments[0]}: {done.stderr.strip()}")
    return done.stdout
