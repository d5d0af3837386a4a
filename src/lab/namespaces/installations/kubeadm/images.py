"""One-layer OCI archives of programs, with the libraries that they need."""

import hashlib
import io
import json
import re
import subprocess
import tarfile
from collections.abc import Iterable
from pathlib import Path

from standins.common.files import Json

from ..hosts import ARCHITECTURE

# A missing image can never lead to a real registry.
REPOSITORY = "images.invalid"
_MEDIA = "application/vnd.oci.image."
# It plays pause, kube-proxy and CoreDNS. kubeadm's own check runs `/pause -v`.
_IDLER = b"""#!/usr/local/bin/busybox sh
[ "$1" != -v ] || exit 0
trap exit TERM INT
busybox sleep 2147483647 &
wait
"""


def build(name: str, idlers: list[str], programs: Iterable[Path], target: Path) -> None:
    """Each of `idlers` is the path of a program that does nothing. The first is the entry point."""
    layer, command = _layer(programs, idlers), idlers[:1]
    with tarfile.open(target / "image.tar", "w") as archive:

        def add(path: str, content: bytes) -> None:
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))

        def blob(kind: str, content: bytes | Json) -> Json:
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            digest = hashlib.sha256(data).hexdigest()
            add(f"blobs/sha256/{digest}", data)
            return {"mediaType": _MEDIA + kind, "digest": f"sha256:{digest}", "size": len(data)}

        layers = [blob("layer.v1.tar", layer)]
        config = {
            "architecture": ARCHITECTURE,
            "os": "linux",
            "config": {"Env": ["PATH=/usr/local/bin"], "Entrypoint": command},
            "rootfs": {"type": "layers", "diff_ids": [layers[0]["digest"]]},
        }
        parts = {"schemaVersion": 2, "config": blob("config.v1+json", config), "layers": layers}
        manifest = blob("manifest.v1+json", parts)
        manifest["annotations"] = {"io.containerd.image.name": f"{REPOSITORY}/{name}"}
        add("index.json", json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode())
        add("oci-layout", b'{"imageLayoutVersion": "1.0.0"}')


def _layer(programs: Iterable[Path], idlers: list[str]) -> bytes:
    # Some programs need the dynamic loader, although ldd calls them statically linked.
    content, libraries = io.BytesIO(), {str(it) for it in Path("/").glob("lib*/ld-linux*")}
    with tarfile.open(fileobj=content, mode="w", dereference=True) as layer:
        for program in programs:
            layer.add(program, f"usr/local/bin/{program.name}")
            needs = subprocess.run(["ldd", program], capture_output=True, text=True, timeout=60)
            libraries |= set(re.findall(r"(/\S+) \(0x", needs.stdout))
        for path in idlers:
            entry = tarfile.TarInfo(path[1:])
            entry.size, entry.mode = len(_IDLER), 0o755
            layer.addfile(entry, io.BytesIO(_IDLER))
        for library in sorted(libraries):
            layer.add(library, library[1:])
    return content.getvalue()
