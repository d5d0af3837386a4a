"""Files of the lab, which other processes read while they are being written."""

import json
import os
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def read(path: Path) -> str | None:
    try:
        return path.read_text()
    except FileNotFoundError:
        return None


def read_json(path: Path) -> Json | None:
    text = read(path)
    return json.loads(text) if text else None


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    partial.write_text(text)
    partial.replace(path)


def write_json(path: Path, value: Json) -> None:
    write(path, json.dumps(value))


def record_call(lab: Path, program: str, version: str, args: list[str], code: int) -> None:
    """Adds a line to calls.log, in one write so that concurrent calls do not mix."""
    entry = {
        "program": program,
        "version": version,
        "args": args,
        "feature_flags": os.environ.get("KOPS_FEATURE_FLAGS", ""),
        "exit": code,
    }
    with (lab / "calls.log").open("ab", buffering=0) as log:
        log.write(json.dumps(entry).encode() + b"\n")
