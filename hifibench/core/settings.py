"""Frozen, typed settings, with errors that name the file and key at fault."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from .documents import Text
from .errors import Problems, unknown


def typed_name(text: str) -> str:
    """A path as people type it, also on Windows."""
    return os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (this one never raises)


def _anchor(value: Any) -> Any:
    if isinstance(value, Text):
        return value.folder / typed_name(value)
    return Path.cwd() / os.path.expanduser(value) if isinstance(value, str | Path) else value  # noqa: PTH111


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


UserPath = Annotated[Path, BeforeValidator(_anchor)]  # relative to the file that states it
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one name or a list
UserPaths = Annotated[tuple[UserPath, ...], BeforeValidator(_listed)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                context = {"text": unknown("key", key, cls.model_fields), "key": key}
                raise PydanticCustomError("unknown_key", "{text}", context)
        return data


def validate[S: Settings](model: type[S], document: Mapping[str, Any], name: object) -> S:
    """Build settings from a document called `name`, or raise every fault in one InputError."""
    with explained(document, name):
        return model.model_validate(document)


@contextmanager
def explained(document: Mapping[str, Any], name: object) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems = Problems()
        for fault in error.errors():
            keys = fault["loc"]
            place = _place(document, (*keys, fault.get("ctx", {}).get("key"))) or name
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                message = "this key is required"
            elif isinstance(fault["input"], str) and fault["type"] != "value_error":
                message += f", not '{fault['input']}'"
            dotted = ".".join(map(str, keys))
            problems.add(f"{place}: {dotted + ': ' if dotted else ''}{message}")
        problems.raise_any()
        raise


def _place(node: Any, keys: tuple[Any, ...]) -> str | None:
    """Where the deepest of these keys, or its value, was written."""
    place = None
    for wanted in keys:
        if not isinstance(node, Mapping) or wanted not in node:
            break
        key = next(key for key in node if key == wanted)
        node = node[key]
        place = getattr(node, "place", getattr(key, "place", place))
    return place
