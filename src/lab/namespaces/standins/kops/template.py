"""`toolbox template`, for templates that only substitute `{{ .key.sub }}`."""

import re
from pathlib import Path
from typing import Any

from . import documents
from .call import Call
from .console import KopsError, not_played, quoted
from .files import Json

_ACTION = re.compile(r"(?:\s*\{\{- |\{\{)\s*(.*?)\s*(?: -\}\}\s*|\}\})", re.DOTALL)


def _read(kind: str, names: list[str]) -> list[tuple[Path, str]]:
    """Each file, and the files in each directory."""
    paths = [sorted(path.iterdir()) if path.is_dir() else [path] for path in map(Path, names)]
    try:
        return [(path, path.read_text()) for listed in paths for path in listed]
    except OSError as error:
        raise KopsError(
            f"unable to read {kind}: {error.filename}, error: {error.strerror}"
        ) from error


def _merge(into: Json, values: Json) -> None:
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def _values(call: Call) -> Json:
    values: Json = {}
    for path, text in _read("values", call.words("values")):
        try:
            _merge(values, documents.load_mapping(text))
        except ValueError as error:
            raise KopsError(
                f"unable decode the configuration file: {path}, error: {error}"
            ) from error
    for listed in call.words("set") + call.words("set-string"):
        for assignment in listed.split(","):
            key, _, text = assignment.partition("=")
            nested: Any = text
            for step in reversed(key.split(".")):
                nested = {step: nested}
            _merge(values, nested)
    if call.named() or "clusterName" not in values:
        values["clusterName"] = call.named()
    return values


def _render(call: Call, path: Path, text: str, values: Json) -> str:
    def substitute(action: re.Match[str]) -> str:
        if not re.fullmatch(r"\$?(\.\w+)+", action[1]):
            raise not_played(f"the template action {quoted(action[1])}")
        value: Any = values
        for key in action[1].split(".")[1:]:
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif call.on("fail-on-missing"):
                line = text.count("\n", 0, action.start(1)) + 1
                raise KopsError(
                    f"unable to render template: {path}, error: template: mainTemplate:{line}: "
                    f'executing "mainTemplate" at <{action[1]}>: map has no entry for key "{key}"'
                )
            else:
                return "<no value>"
        return str(value).lower() if isinstance(value, bool) else str(value)

    return _ACTION.sub(substitute, text)


def template(call: Call) -> None:
    values = _values(call)
    rendered: list[str] = []
    for path, text in _read("template", call.words("template")):
        result = _render(call, path, text, values)
        try:
            if call.on("format-yaml"):
                rendered += map(documents.dump, documents.load_all(result))
            else:
                rendered.append(result)
        except ValueError as error:
            raise KopsError(
                f"unable to unmarshall content from template: {path}, error: {error}"
            ) from error
    whole = "---\n".join(rendered)
    if out := call.text("out") or call.text("output"):
        try:
            Path(out).write_text(whole)
        except OSError as error:
            raise KopsError(f"unable to open file: {out}, error: {error.strerror}") from error
    else:
        print(whole, end="")
