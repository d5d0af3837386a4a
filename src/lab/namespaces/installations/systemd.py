"""`lab systemd up`: three hosts that run etcd 3.4 as units, and a release of 3.5 to go to."""

import hashlib
import tarfile
from argparse import Namespace
from pathlib import Path

from standins.common import files, pki
from standins.common.pki import Pair
from standins.lab.layout import Lab

from . import programs
from .hosts import ARCHITECTURE, NEW_ETCD, OLD_ETCD, Host, boot, side_by_side
from .layouts import LAYOUTS, events_unit


def up(lab: Lab, options: Namespace) -> list[str]:
    program = programs.PROGRAMS.get(options.program)
    hosts = boot(lab, options, list(LAYOUTS), program is not None and program.is_engine)
    addresses = {host.name: host.address for host in hosts}
    _create_certificates(lab, addresses)
    # With dnf, a test comes from 3.3.
    for release in (OLD_ETCD, NEW_ETCD) if options.program == "dnf" else (NEW_ETCD,):
        _publish(lab.dir / "store", Path(options.etcd_cache, release))
    if program:
        programs.fill(Path(options.etcd_cache), options.program)
        side_by_side(lambda host: programs.install(host, options.program), hosts)
    elif options.bare:
        side_by_side(Host.own_usr, hosts)
    else:
        # A unit is ready only once its cluster has quorum.
        side_by_side(lambda host: _install(host, addresses, options.events), hosts)
    _serve(hosts[0], lab.dir / "store")
    return list(addresses)


def _create_certificates(lab: Lab, addresses: dict[str, str]) -> None:
    authority = Pair.named(lab.dir / "pki", "ca")
    pki.create_authority(authority, "ca")
    names = ",".join(f"IP:{address}" for address in addresses.values())
    usages = {"member": "serverAuth,clientAuth", "server": "serverAuth", "client": "clientAuth"}
    for name, usage in usages.items():
        hosts = names if "serverAuth" in usage else ""
        pki.issue(authority, Pair.named(lab.dir / "pki", name), name, usage, 365, hosts)


def _install(host: Host, addresses: dict[str, str], has_events: bool) -> None:
    layout = LAYOUTS[host.name](host.name, addresses)
    more = {}
    if has_events:
        more["etcd-events.service"] = events_unit(host.name, addresses, layout.binaries)
    for path, text in layout.files.items():
        host.write(path, text)
    for unit, text in more.items():
        host.write(f"/etc/systemd/system/{unit}", text)
    for file, path in layout.pki.items():
        mode = 0o600 if file.endswith(".key") else 0o644
        host.write(path, (host.lab.dir / "pki" / file).read_bytes(), mode)
    host.own_usr()
    host.run(f"""cp /lab/etcd/{OLD_ETCD}/etcd /lab/etcd/{OLD_ETCD}/etcdctl {layout.binaries}/
{layout.setup}
systemctl daemon-reload
systemctl start etcd.service {" ".join(more)}""")


def _serve(host: Host, store: Path) -> None:
    serve = f'/usr/bin/env busybox httpd -f -p 8000 -h "{store}"'
    host.write("/etc/systemd/system/releases.service", f"[Service]\nExecStart={serve}\n")
    host.run("systemctl start releases.service")


def _publish(store: Path, release: Path) -> None:
    """Laid out as on etcd's release page."""
    name = f"etcd-v{release.name}-linux-{ARCHITECTURE}"
    archive = store / f"v{release.name}/{name}.tar.gz"
    archive.parent.mkdir()
    # Compressing would take longer than all the rest.
    with tarfile.open(archive, "w:gz", compresslevel=0, dereference=True) as packed:
        packed.add(release, name)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    files.write(archive.with_name("SHA256SUMS"), f"{digest}  {archive.name}\n")
