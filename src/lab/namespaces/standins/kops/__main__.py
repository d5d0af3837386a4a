"""Finds the command, runs it, and reports its failure in the manner of the release."""

import importlib
import io
import os
import sys
import time
from pathlib import Path

from . import arguments, commands, files
from .call import Call, feature
from .console import KopsError, klog, not_played, quoted, warn

_SLOW_COMMANDS = (["toolbox", "dump"], ["update", "cluster"])


def _usage(call: Call, path: str) -> str:
    known = commands.commands(call.minor)
    if path not in known:
        below = {name.removeprefix(path).split()[0] for name in known if name.startswith(path)}
        listed = "".join(f"  {name}\n" for name in sorted(below))
        return f"Usage:\n  {f'kops {path}'.strip()} [command]\n\nAvailable Commands:\n{listed}"
    flags = commands.flags(known[path], call.minor, feature("SpecOverrideFlag"))
    listed = "".join(f"      --{flag.name}\n" for flag in flags if not flag.replaced_by)
    cluster = " [CLUSTER]" if call.minor >= 22 and path.endswith(" cluster") else ""
    return f"Usage:\n  kops {known[path].name}{cluster} [flags]\n\nFlags:\n{listed}"


def _report(call: Call, path: str, error: KopsError) -> None:
    if error.usage or call.minor >= 22:
        warn(f"Error: {error}")
    if error.usage:
        warn(_usage(call, path))
    if call.minor < 22:
        warn(f"error: {error}" if path == "replace" and not error.usage else f"\n{error}")


def _unknown_command(call: Call, word: str) -> int:
    message = f'unknown command {quoted(word)} for "kops"'
    if word == "set":
        message += "\n\nDid you mean this?\n\tget\n"
    warn(f"Error: {message}\nRun 'kops --help' for usage.")
    if call.minor < 22:
        warn(f"\n{message}")
    return 1


def _dispatch(call: Call, path: str, argv: list[str]) -> int:
    command = commands.commands(call.minor).get(path)
    flags = commands.flags(command, call.minor, feature("SpecOverrideFlag"))
    call.flags, call.args = arguments.parse(argv, flags)
    if path == "delete" and not call.on("help"):
        raise KopsError('required flag(s) "filename" not set', usage=True)
    if command is None or call.on("help"):
        # A mistyped word under a group ends here too: help, exit 0, nothing done.
        print(commands.SUMMARIES.get(path, f"kops {path}"), _usage(call, path), sep="\n\n")
        return 0
    module, function = command.handler.split(".")
    return int(getattr(importlib.import_module(f"{__package__}.{module}"), function)(call) or 0)


def run(call: Call, argv: list[str]) -> int:
    if feature("SpecOverrideFlag") and 14 <= call.minor <= 26:
        klog("I", "featureflag", 'FeatureFlag "SpecOverrideFlag"=true')
    known = commands.commands(call.minor)
    positions = arguments.word_positions(argv)[:2]
    words = [argv[index] for index in positions]
    if {" ".join(words), *words[:1]} & set(commands.NOT_PLAYED):
        _report(call, "", not_played(f"`{' '.join(words)}`"))
        return 1
    if words and words[0] not in {"delete", *(name.split()[0] for name in known)}:
        return _unknown_command(call, words[0])
    if " ".join(words) not in known:
        positions, words = positions[:1], words[:1]
    path = " ".join(words)
    try:
        return _dispatch(call, path, [word for i, word in enumerate(argv) if i not in positions])
    except KopsError as error:
        _report(call, path, error)
        return 1


def main(argv: list[str]) -> int:
    call = Call(Path(os.environ["STANDIN_LAB"]), os.environ["STANDIN_KOPS_VERSION"])
    if argv[:2] in _SLOW_COMMANDS:
        time.sleep(float(files.read(call.lab / "cloud/slow-kops") or 0))
    code = run(call, argv)
    files.record_call(call.lab, "kops", call.version, argv, code)
    return code


if __name__ == "__main__":
    # Go does not buffer, so a table is seen before the roll that follows it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main(sys.argv[1:]))
