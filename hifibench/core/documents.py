"""YAML as plain data: `extends`, `--set`, and where each value was written.

Every scalar is read as text and takes its type from the setting that receives it, so `007` and
`no` stay what the user typed. No YAML constructor runs, so a document cannot name code.
"""

import re
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, Self

import yaml

from .errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

type Document = dict[str, Any]


class Text(str):
    """A key or scalar that knows where it was written, and what its paths are relative to."""

    place: str
    folder: Path

    def at(self, place: str, folder: Path) -> Self:
        self.place, self.folder = place, folder
        return self


def read_document(path: Path, find: Callable[[str, Path], Path], **own: Any) -> Document:
    """Read a file and those it extends, which `find(name, folder)` locates.

    `own` gives defaults for keys that the file does not inherit.
    """
    chain: dict[Path, Document] = {}
    while True:
        if path.resolve() in chain:
            raise InputError(f"{path}: `extends` leads back to this file")
        document = chain[path.resolve()] = {**own, **_read(path)}
        own = {}
        parent = document.pop("extends", None)
        if parent is None:
            break
        if not isinstance(parent, Text):
            raise InputError(f"{path}: `extends` takes one name or path")
        try:
            path = find(parent, path.parent)
        except InputError as error:
            raise InputError(f"{parent.place}: extends: {error}") from None
    merged: Document = {}
    for document in reversed(chain.values()):
        merged = merge(merged, document)
    return merged


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """Mappings merge key by key unless their `kind` changes; null removes a key."""
    merged = dict(base)
    for key, value in changes.items():
        old = merged.get(key)
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, Mapping):
            keep = isinstance(old, Mapping) and (
                "kind" not in old or value.get("kind", old["kind"]) == old["kind"]
            )
            merged[key] = merge(merged[key] if keep else {}, value)
        else:
            merged[key] = value
    return merged


def assign(document: Mapping[str, Any], dotted_key: str, value: Any) -> Document:
    """Merge one value in at `a.b.c`. A key that exists may itself hold dots."""
    known = [key for key in document if f"{dotted_key}.".startswith(f"{key}.")]
    head = max(known, key=len, default=dotted_key.partition(".")[0])
    if rest := dotted_key[len(head) + 1 :]:
        inner = document.get(head)
        inner = {"kind": inner} if isinstance(inner, str) else inner  # `name: kind` is a shorthand
        if rest != "kind":
            return {**document, head: assign(inner if isinstance(inner, dict) else {}, rest, value)}
        value = {rest: value}
    return merge(document, {head: value})


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Split the KEY=VALUE of `--set`, reading the value as YAML."""
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {assignment}: expected KEY=VALUE")
    if re.match(r"\{\w+\}", value):  # a pattern of names, which YAML would take for a mapping
        return key.strip(), value
    return key.strip(), _parse(value, f"--set {key}", Path.cwd(), numbered=False)


def _read(path: Path) -> Document:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    document = _parse(content, str(path), path.absolute().parent, numbered=True)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected a YAML mapping of `key: value` lines")
    return document


def _parse(content: bytes | str, name: str, folder: Path, numbered: bool) -> Any:
    values = count()

    def convert(node: yaml.Node, depth: int) -> Any:
        place = f"{name}:{node.start_mark.line + 1}" if numbered else name
        if depth > MAX_DEPTH or next(values) > MAX_VALUES:
            raise InputError(
                f"{place}: past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values"
            )
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise InputError(f"{place}: YAML tags such as {node.tag} are not allowed")
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else Text(node.value).at(place, folder)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        mapping: Document = {}
        for key, value in node.value:
            where = f"{name}:{key.start_mark.line + 1}" if numbered else name
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{where}: a key must be plain text")
            if key.value in mapping:
                raise InputError(f"{where}: the key '{key.value}' appears twice")
            mapping[Text(key.value).at(where, folder)] = convert(value, depth + 1)
        shared = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return {**shared, **mapping}

    try:
        _check_nesting(content, name)
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('"<byte string>", ', "").split())
        raise InputError(f"{name}: not valid YAML: {cause}") from None
    return None if root is None else convert(root, 0)


def _check_nesting(content: bytes | str, name: str) -> None:
    """Count levels on the flat event stream, because composing them recurses."""
    depth = 0
    for event in yaml.parse(content, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: nested deeper than the limit of {MAX_DEPTH} levels")
