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


def build(name: str, command: list[str], programs: Iterable[Path], target: Path) -> None:
    layer = _layer(programs)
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


def _layer(programs: Iterable[Path]) -> bytes:
    content, libraries = io.BytesIO(), set()
    with tarfile.open(fileobj=content, mode="w", dereference=True) as layer:
        for program in programs:
            layer.add(program, f"usr/local/bin/{program.name}")
            needs = subprocess.run(["ldd", program], capture_output=True, text=True, timeout=60)
            libraries |= set(re.findall(r"(/\S+) \(0x", needs.stdout))
        for library in sorted(libraries):
            layer.add(library, library[1:])
    return content.getvalue()
