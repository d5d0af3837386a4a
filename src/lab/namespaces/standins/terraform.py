"""A stand-in for Terraform and OpenTofu, for what the kops stand-in renders.

STANDIN_LAB names the lab, and STANDIN_PROGRAM=tofu the other program. A resource is a file in
the lab, and one that already exists counts as imported.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from .kops import files
from .kops.files import Json
from .kops.render import INDEX

_PROGRAMS = {"terraform": ("Terraform", "1.9.8"), "tofu": ("OpenTofu", "1.8.5")}
_STATE = "terraform.tfstate"
_SWITCHES = {"input", "no-color", "lock", "refresh", "compact-warnings", "upgrade", "reconfigure"}
_SWITCHES |= {"detailed-exitcode", "auto-approve", "json"}
_COMMON = {"input", "no-color", "lock", "lock-timeout"}
_PLANNING = _COMMON | {"target", "refresh", "parallelism", "compact-warnings"}
_FLAGS = {
    "version": {"json", "no-color"},
    "init": _COMMON | {"upgrade", "reconfigure"},
    "plan": _PLANNING | {"out", "detailed-exitcode"},
    "apply": _PLANNING | {"auto-approve"},
    "show": {"json", "no-color"},
    "state list": set(),
}
_OUTCOMES = {"add": "created", "change": "updated in-place", "destroy": "destroyed"}


class TerraformError(Exception):
    """A summary and its detail. Ends the command with exit 1."""


class Request(NamedTuple):
    product: str
    directory: Path
    flags: dict[str, list[str]]
    args: list[str]

    def on(self, flag: str) -> bool:
        return self.flags.get(flag, ["false"])[-1] == "true"


def _parse(command: str, argv: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """As Go's flag package does, which stops at the first word that is no flag."""
    flags: dict[str, list[str]] = {}
    rest = list(argv)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).lstrip("-").partition("=")
        if name not in _FLAGS[command]:
            raise TerraformError(
                "Failed to parse command-line flags", f"flag provided but not defined: -{name}"
            )
        if not equals and name not in _SWITCHES and not rest:
            raise TerraformError(
                "Failed to parse command-line flags", f"flag needs an argument: -{name}"
            )
        if not equals:
            value = "true" if name in _SWITCHES else rest.pop(0)
        flags.setdefault(name, []).append(value)
    if len(rest) > (command in ("apply", "show")):
        raise TerraformError(
            "Too many command line arguments",
            "To specify a working directory, use the global -chdir flag.",
        )
    return flags, rest


def _configured(directory: Path) -> Json:
    """The resources by address, in the order in which they must be written."""
    text = "".join(path.read_text() for path in directory.glob("*.tf"))
    if not text:
        raise TerraformError(
            "No configuration files", "Plan and apply require configuration to be present."
        )
    declared = {
        ".".join(found) for found in re.findall(r'^resource "(.+)" "(.+)"', text, re.MULTILINE)
    }
    index = files.read_json(directory / INDEX) or {}
    if foreign := declared - set(index):
        raise TerraformError(
            "Unknown resource", f"The stand-in applies only what kops rendered, not {min(foreign)}."
        )
    return {address: resource for address, resource in index.items() if address in declared}


def _state(directory: Path) -> Json:
    return files.read_json(directory / _STATE) or {"serial": 0, "resources": {}}


def _require_init(request: Request) -> None:
    if not (request.directory / ".terraform").is_dir():
        raise TerraformError(
            "Inconsistent dependency lock file",
            "The provider aws is required but no version is selected. Run `init`.",
        )


def _make_plan(request: Request) -> Json:
    configured, state = _configured(request.directory), _state(request.directory)
    _require_init(request)
    targets = set(request.flags.get("target", []))
    for target in targets:
        if not re.fullmatch(r"[\w-]+\.[\w-]+", target):
            raise TerraformError(
                f'Invalid target "{target}"', "A resource address is a type and a name."
            )
    # A target that matches nothing is no error.
    targets |= {
        need for target in targets & set(configured) for need in configured[target]["needs"]
    }
    changes, tracked = [], dict(state["resources"])
    for address, resource in configured.items():
        if not targets or address in targets:
            tracked[address] = resource["path"]
            content = (request.directory / resource["payload"]).read_text()
            current = files.read(Path(resource["path"]))
            if current != content:
                action = "add" if current is None else "change"
                changes.append(
                    {
                        "address": address,
                        "action": action,
                        "path": resource["path"],
                        "content": content,
                    }
                )
    # Newer kops gives some resources another type. Their files stay.
    claimed = {resource["path"] for resource in configured.values()}
    for address, path in state["resources"].items():
        if address not in configured and (not targets or address in targets):
            del tracked[address]
            if path not in claimed:
                changes.append({"address": address, "action": "destroy", "path": path})
    return {"serial": state["serial"], "changes": changes, "resources": tracked}


def _counts(plan: Json) -> list[int]:
    return [sum(change["action"] == action for change in plan["changes"]) for action in _OUTCOMES]


def _show(request: Request, plan: Json) -> None:
    if plan["changes"]:
        print(f"\n{request.product} will perform the following actions:\n")
        for change in plan["changes"]:
            print(f"  # {change['address']} will be {_OUTCOMES[change['action']]}")
        print("\nPlan: {} to add, {} to change, {} to destroy.".format(*_counts(plan)))
    else:
        print("\nNo changes. Your infrastructure matches the configuration.")
    if "target" in request.flags:
        print("\nWarning: Resource targeting is in effect")


def _init(request: Request) -> int:
    if not any(request.directory.glob("*.tf")):
        print(f"{request.product} initialized in an empty directory!")
        return 0
    (request.directory / ".terraform").mkdir(exist_ok=True)
    print(f"\n{request.product} has been successfully initialized!")
    return 0


def _plan(request: Request) -> int:
    plan = _make_plan(request)
    _show(request, plan)
    for out in request.flags.get("out", [])[-1:]:
        (request.directory / out).write_text(json.dumps(plan))
        print(f"\nSaved the plan to: {out}")
    return 2 if plan["changes"] and request.on("detailed-exitcode") else 0


def _saved_plan(request: Request) -> Json:
    name = request.args[0]
    try:
        plan = dict(json.loads((request.directory / name).read_text()))
        serial = plan["serial"]
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise TerraformError(f'Failed to load "{name}" as a plan file', str(error)) from error
    _require_init(request)
    if serial != _state(request.directory)["serial"]:
        raise TerraformError(
            "Saved plan is stale",
            "The state was changed by another operation after the plan was created.",
        )
    return plan


def _apply(request: Request) -> int:
    if request.args:
        plan = _saved_plan(request)
    else:
        plan = _make_plan(request)
        _show(request, plan)
        if plan["changes"] and not request.on("auto-approve"):
            raise TerraformError(
                "error asking for approval",
                "The stand-in does not prompt. Give a saved plan or -auto-approve.",
            )
    for change in plan["changes"]:
        if change["action"] == "destroy":
            Path(change["path"]).unlink(missing_ok=True)
        else:
            files.write(Path(change["path"]), change["content"])
        print(f"{change['address']}: {_OUTCOMES[change['action']]}")
    state = {"serial": plan["serial"] + bool(plan["changes"]), "resources": plan["resources"]}
    files.write_json(request.directory / _STATE, state)
    print("\nApply complete! Resources: {} added, {} changed, {} destroyed.".format(*_counts(plan)))
    return 0


def _show_json(request: Request) -> int:
    if not (request.on("json") and request.args):
        raise TerraformError("Not played", "The stand-in shows only a saved plan, with -json.")
    actions = {"add": "create", "change": "update", "destroy": "delete"}
    changes = [
        {
            "address": change["address"],
            "type": change["address"].partition(".")[0],
            "change": {"actions": [actions[change["action"]]]},
        }
        for change in _saved_plan(request)["changes"]
    ]
    print(json.dumps({"format_version": "1.2", "resource_changes": changes}))
    return 0


def _list_state(request: Request) -> int:
    configured = _configured(request.directory)
    _require_init(request)
    imported = {
        address for address, resource in configured.items() if Path(resource["path"]).exists()
    }
    print(*sorted(imported | set(_state(request.directory)["resources"])), sep="\n")
    return 0


def _run(program: str, argv: list[str]) -> int:
    product, version = _PROGRAMS[program]
    directory = Path()
    # Only this form, and only before the command. Relative paths then start from there.
    if argv and argv[0].startswith("-chdir="):
        directory, argv = Path(argv[0].removeprefix("-chdir=")), argv[1:]
        if not directory.is_dir():
            raise TerraformError(
                "Error handling -chdir option", f"chdir {directory}: no such file or directory"
            )
    length = 2 if argv[:1] == ["state"] else 1
    command = " ".join(argv[:length])
    command = "version" if command in ("-v", "-version", "--version") else command
    if command not in _FLAGS:
        raise TerraformError(
            f'The {product} stand-in has no command named "{command}".',
            f"It has: {', '.join(_FLAGS)}.",
        )
    request = Request(product, directory, *_parse(command, argv[length:]))
    if command == "version":
        as_json = json.dumps({"terraform_version": version, "platform": "linux_amd64"}, indent=2)
        print(as_json if request.on("json") else f"{product} v{version}\non linux_amd64")
        return 0
    handlers = {"init": _init, "plan": _plan, "apply": _apply, "show": _show_json}
    return handlers.get(command, _list_state)(request)


def main(argv: list[str]) -> int:
    program = os.environ.get("STANDIN_PROGRAM", "terraform")
    try:
        code = _run(program, argv)
    except (TerraformError, OSError) as error:
        text = "\n\n".join(error.args) if isinstance(error, TerraformError) else error
        print(f"\nError: {text}", file=sys.stderr)
        code = 1
    files.record_call(Path(os.environ["STANDIN_LAB"]), program, _PROGRAMS[program][1], argv, code)
    return code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
