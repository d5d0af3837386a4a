"""Whole files at once, and copies that leave out etcd's preallocated zeros."""

import json
import os
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_BLOCK = 1 << 16


def write(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    """Readers see the old content or the new, and the directory is made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.chmod(mode)
    draft.replace(path)


def write_json(path: Path, document: Json) -> None:
    write(path, json.dumps(document, indent=2))


def read_json(path: Path) -> Json:
    document: Json = json.loads(path.read_bytes())
    return document


def read_all_json(directory: Path) -> dict[str, Json]:
    """By name without its suffix. A file may vanish between the listing and the reading."""
    documents = {}
    for path in sorted(directory.glob("[!.]*.json")):
        try:
            documents[path.stem] = read_json(path)
        except FileNotFoundError:
            continue
    return documents


def tail(path: Path, count: int) -> str:
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    return "\n".join(line[:300] for line in lines[-count:])


def used_part(path: Path) -> bytes:
    """The file without most of its trailing zeros. Some stay, as a record may end in zeros."""
    used = bytearray()
    with path.open("rb", buffering=0) as file:
        # Only a write-ahead log is sure to hold nothing after its first empty block.
        while block := file.read(_BLOCK):
            used += block
            if path.suffix in (".wal", ".tmp") and block == bytes(_BLOCK):
                break
    return bytes(used)


def copy_sparsely(source: Path, target: Path) -> None:
    used = used_part(source)
    with target.open("wb") as file:
        for start in range(0, len(used), _BLOCK):
            if (block := used[start : start + _BLOCK]) != bytes(_BLOCK):
                file.seek(start)
                file.write(block)
        file.truncate(source.stat().st_size)


def release_unused_space(data_dir: Path) -> None:
    """Gives back the 128 MB that a stopped etcd has reserved. Sizes and contents stay."""
    for path in data_dir.glob("member/wal/*"):
        before = path.stat()
        os.truncate(path, len(used_part(path)))
        os.truncate(path, before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
