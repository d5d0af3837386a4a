"""Reads a command line the way cobra and pflag do."""

from typing import Any

from . import waits
from .commands import GLOBAL_FLAGS, Flag
from .console import KopsError, not_played, quoted, warn

_LISTS = ("stringSlice", "stringArray")


def word_positions(argv: list[str]) -> list[int]:
    """Where the words that may name a command are.

    The command's own flags are not known yet, so each is taken to have a value: in
    `update --yes cluster` it swallows `cluster`.
    """
    switches = {f"--{flag.name}" for flag in GLOBAL_FLAGS if flag.kind == "bool"} | {"-h"}
    positions, swallowed = [], False
    for index, word in enumerate(argv):
        if swallowed:
            swallowed = False
        elif word == "--":
            break
        elif word.startswith("-"):
            whole = word.startswith("--") or len(word) == 2
            swallowed = whole and "=" not in word and word not in switches
        else:
            positions.append(index)
    return positions


def boolean(text: str) -> bool:
    if text in ("1", "t", "T", "true", "True", "TRUE"):
        return True
    if text in ("0", "f", "F", "false", "False", "FALSE"):
        return False
    raise ValueError(f"strconv.ParseBool: parsing {quoted(text)}: invalid syntax")


def _value(flag: Flag, text: str) -> Any:
    if flag.kind == "bool":
        return boolean(text)
    if flag.kind == "duration":
        return waits.seconds(text)
    if flag.kind in ("int", "int32", "uint", "Level"):
        return int(text)
    if flag.kind == "stringSlice":
        return text.split(",") if text else []
    return [text] if flag.kind == "stringArray" else text


def defaults(flags: list[Flag]) -> dict[str, Any]:
    return {flag.name: _value(flag, flag.default) for flag in flags if flag.default}


def _identify(word: str, flags: list[Flag]) -> tuple[Flag, str | None]:
    """The flag that the word names, and the value that is attached to it."""
    if word.startswith("--"):
        name, equals, text = word[2:].partition("=")
        for flag in flags:
            if name == flag.name or name in flag.aliases:
                return flag, text if equals else None
        raise KopsError(f"unknown flag: --{name}", usage=True)
    for flag in flags:
        if word[1] == flag.short:
            return flag, word[2:].removeprefix("=") or None
    raise KopsError(f"unknown shorthand flag: '{word[1]}' in {word}", usage=True)


def parse(argv: list[str], flags: list[Flag]) -> tuple[dict[str, Any], list[str]]:
    """The flags that were given or have a default, and the other arguments."""
    values = defaults(flags)
    positional: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            positional += words
        elif not word.startswith("-") or word == "-":
            positional.append(word)
        else:
            flag, text = _identify(word, flags)
            if text is None:
                text = "true" if flag.kind == "bool" else flag.bare or next(words, None)
            if text is None:
                raise KopsError(f"flag needs an argument: {word}", usage=True)
            _assign(values, flag, text)
    return values, positional


def _assign(values: dict[str, Any], flag: Flag, text: str) -> None:
    try:
        value = _value(flag, text)
    except ValueError as error:
        message = f'invalid argument {quoted(text)} for "--{flag.name}" flag: {error}'
        raise KopsError(message, usage=True) from error
    if not flag.played:
        raise not_played(f"--{flag.name}")
    if flag.replaced_by:
        warn(f"Flag --{flag.name} has been deprecated, use --{flag.replaced_by} instead")
    name = flag.replaced_by or flag.name
    values[name] = values.get(name, []) + value if flag.kind in _LISTS else value
