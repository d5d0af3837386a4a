"""How kops prints: errors, log lines, tables and JSON."""

import json
import os
import sys
import time
from collections.abc import Iterable, Sequence


class KopsError(Exception):
    """Ends the command with exit 1. With `usage`, the usage text follows the message."""

    def __init__(self, message: str, *, usage: bool = False) -> None:
        super().__init__(message)
        self.usage = usage


def not_played(what: str) -> KopsError:
    return KopsError(f"the kops stand-in does not play {what}")


def warn(text: str) -> None:
    print(text, file=sys.stderr)


def klog(level: str, source: str, text: str) -> None:
    """Logs at level I, W or E. As in kops, the line number is nothing to rely on."""
    now = time.time()
    stamp = f"{time.strftime('%m%d %H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1e6):06}"
    warn(f"{level}{stamp} {os.getpid():7} {source}.go:{sys._getframe(1).f_lineno}] {text}")


def notice(*lines: str) -> None:
    stars = "*" * 81
    print("", stars, "", *lines, "", stars, "", sep="\n")


def quoted(text: object) -> str:
    """Go's %q."""
    return json.dumps(str(text), ensure_ascii=False)


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Sorted rows, padded with tabs to stops of eight as Go's tabwriter does."""
    lines = [list(header), *sorted([str(cell) for cell in row] for row in rows)]
    stops = [max(map(len, column)) // 8 + 1 for column in zip(*lines, strict=True)]
    for *cells, last in lines:
        padded = (cell + "\t" * (stops[i] - len(cell) // 8) for i, cell in enumerate(cells))
        print("".join(padded) + last)
