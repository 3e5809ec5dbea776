"""Families of interchangeable parts, chosen by `kind` among installed entry points."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, ClassVar, Self

from pydantic import ModelWrapValidatorHandler, model_validator

from .errors import InputError, unknown
from .settings import Settings

_installed = cache(entry_points)


@cache
def registered(family: str) -> dict[str, EntryPoint]:
    """The entry points of the group `hifibench.<family>`, by name."""
    return {point.name: point for point in _installed().select(group=f"hifibench.{family}")}


def load_plugin(family: str, name: str) -> Any:
    if name not in registered(family):
        raise InputError(unknown(family.removesuffix("s"), name, registered(family)))
    return registered(family)[name].load()


class Plugin(Settings):
    """Settings with behaviour. The class that sets `family` builds whichever kind is named."""

    family: ClassVar[str]
    version: ClassVar[int] = 1  # raise it with any change that moves the numbers

    kind: str

    @model_validator(mode="wrap")
    @classmethod
    def _choose_kind(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Any:
        if "family" not in vars(cls) or not isinstance(data, str | Mapping):
            return handler(data)
        settings = {"kind": data} if isinstance(data, str) else data
        kind, kinds = settings.get("kind"), registered(cls.family)
        if not isinstance(kind, str):
            raise ValueError(f"needs a `kind`, one of {', '.join(sorted(kinds))}")
        if kind not in kinds:
            raise ValueError(unknown("kind", kind, kinds))
        return kinds[kind].load().model_validate(settings)

    @classmethod
    def named(cls, kind: str, **settings: Any) -> Any:
        """The registered plug-in of this family with that kind."""
        return load_plugin(cls.family, kind)(kind=kind, **settings)

    def describe(self) -> dict[str, Any]:
        """All that decides this part's output, for cache keys and signatures."""
        return {"version": self.version, **self.model_dump(mode="json")}
