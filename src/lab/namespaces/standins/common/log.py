"""Log lines in the form of Kubernetes' klog. `place` is the real program's file and line."""

import os
from datetime import UTC, datetime


def info(place: str, text: str) -> None:
    _write("I", place, text)


def warning(place: str, text: str) -> None:
    _write("W", place, text)


def _write(level: str, place: str, text: str) -> None:
    line = f"{level}{datetime.now(UTC):%m%d %H:%M:%S.%f} {os.getpid():7} {place}] {text}\n"
    os.write(2, line.encode())
