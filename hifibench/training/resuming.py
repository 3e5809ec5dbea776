"""Whether a recipe is the one that a run recorded. This module does not import torch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import InputError, some
from ..core.progress import log
from ..weights.checkpoints import Header, read_header
from .recipe import Recipe, load_recipe

STATE_FILE = "state.safetensors"
SPARE_FILE = "state-spare.safetensors"  # the save before, read only if the other is damaged


def recipe_for(out: Path, name: str, changes: Sequence[tuple[str, Any]]) -> Recipe:
    """What a command means. A run that began before a built-in recipe was mended keeps its own."""
    recipe = load_recipe(name, changes)
    for file in (STATE_FILE, SPARE_FILE):
        with suppress(InputError):  # `read_state` says what is wrong with a state
            header, earlier = read_header(out / file, "state"), load_recipe(name, changes, True)
            mended, left = changes_since(header, recipe), changes_since(header, earlier)
            if not header.step or len(left) >= len(mended):
                return recipe
            if not left:
                notice = "%s keeps the recipe that it recorded, though in the built-in one %s."
                log.warning(notice, out, some(mended))
            return earlier
    return recipe


def changes_since(state: Header, recipe: Recipe) -> list[str]:
    stated = recipe.model_dump(mode="json", exclude_defaults=True)
    return list(differences(state.recipe, recipe.fixed(), stated))


def differences(old: Any, new: Any, stated: Any, key: str = "") -> Iterator[str]:
    """A key that is younger than the state makes none while it has its default."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            if name in old or name in stated:
                inner = old.get(name), new.get(name), stated.get(name) or {}
                yield from differences(*inner, f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key} was {'unset' if old is None else old} and is now {new}"
