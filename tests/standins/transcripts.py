"""Reads the captures of real kops, and makes two outputs comparable."""

import itertools
import json
import re
from typing import NamedTuple

from fake_lab import FIXTURES


class Capture(NamedTuple):
    notes: list
    command: str
    streams: dict
    excerpts: set
    exit: int


def captures(name):
    text = (FIXTURES / "kops-output" / name).read_text()
    pattern = r"^((?:#[^\n]*\n|\n)*)\$ ([^\n]*)\n(.*?)^--- exit (\d+)\n"
    found = []
    for notes, command, body, code in re.findall(pattern, text, re.MULTILINE | re.DOTALL):
        body = body.replace("\n--- (no final newline)\n", "\0")
        streams, excerpts = {"stdout": "", "stderr": ""}, set()
        parts = re.split(r"(?:^|\0)--- (stdout|stderr)( \(excerpt\))?\n", body, flags=re.MULTILINE)
        for stream, excerpt, content in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            streams[stream], cuts = re.subn(r"\(.* cut\)\n", "", content.removesuffix("\0"))
            if excerpt or cuts:
                excerpts.add(stream)
        found.append(Capture(re.findall("# (.*)", notes), command, streams, excerpts, int(code)))
    assert len(found) == len(re.findall(r"^\$ ", text, re.MULTILINE))
    return found


_VARYING = [
    (r"^([IWE])\d{4} \d\d:\d\d:\d\d\.\d{6} [ \d]{7} (\w+\.go):\d+\]", r"\1 \2]"),
    (r"i-[0-9a-f]{17}", "ID"),
    (r"ip-172-20-\d+-\d+\.ec2\.internal", "ip-HOST"),
    (r"172\.20\.\d+\.\d+(?![\d/])", "ADDRESS"),
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "20YY-TIME"),
    (r"\(git-.*\)", "(git-X)"),
    (r"Tasks: \d+ done / \d+ total", "Tasks: N done / N total"),
    (r"https?://[\w.:]+/api/v1/nodes(\"?): dial tcp [\d.:]+:", r"URL\1: dial tcp SERVER:"),
]


def _in_fixed_order(value):
    if isinstance(value, list):
        return sorted(map(_in_fixed_order, value), key=json.dumps)
    if isinstance(value, dict):
        return {key: _in_fixed_order(item) for key, item in value.items()}
    return value


def _line(line):
    for pattern, replacement in _VARYING:
        line = re.sub(pattern, replacement, line)
    if line.startswith(('{"nodes"', '{"failures"', '[{"id"')) and line.endswith(("]}", "}]")):
        return json.dumps(_in_fixed_order(json.loads(line)), separators=(",", ":"))
    return line


def _is_host_row(line):
    return line.startswith(("ID\t", "ip-HOST\t")) and "NODE-NAME" not in line


def comparable(text):
    """Lines without ids, addresses and times. Hosts are sorted, and retries count once."""
    lines = []
    for is_host, run in itertools.groupby(map(_line, text.split("\n")), _is_host_row):
        rows = list(run)
        lines += sorted(rows) if is_host else rows
    return [
        line
        for before, line in zip([None, *lines], lines, strict=False)
        if line != before or "will " not in line
    ]


def missing_from(lines, excerpt):
    """The first line of the excerpt that does not follow the others. They may be cut short."""
    rest = iter(lines)
    for wanted in filter(None, excerpt):
        if not any(line.startswith(wanted) for line in rest):
            return wanted
    return None
