"""YAML as kops reads and writes it. Imported only where needed, since PyYAML is slow to load."""

import re
from typing import Any

import yaml

_TEXT = "tag:yaml.org,2002:str"


class _Loader(yaml.CSafeLoader):
    """Leaves timestamps as text."""


class _Dumper(yaml.CSafeDumper):
    """Quotes as Go does, and never writes an alias."""

    def ignore_aliases(self, data: object) -> bool:
        return True


_RESOLVER: Any = yaml.resolver.Resolver()


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    ambiguous = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) != _TEXT
    return dumper.represent_scalar(_TEXT, text, "|" if "\n" in text else '"' if ambiguous else None)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Dumper.add_representer(str, _represent_text)


def load_all(text: str) -> list[Any]:
    """Raises ValueError for what is not YAML."""
    try:
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.YAMLError as error:
        raise ValueError(f"yaml: {' '.join(str(error).split())}") from error


def load_mapping(text: str) -> dict[str, Any]:
    first = (load_all(text) or [{}])[0]
    if isinstance(first, dict):
        return first
    raise ValueError("yaml: the document is not a mapping")


def dump(value: object, *, bare_timestamps: bool = False) -> str:
    text = yaml.dump(value, Dumper=_Dumper, width=1000)
    return re.sub(r'(Timestamp: )"(.*)"', r"\1\2", text) if bare_timestamps else text
