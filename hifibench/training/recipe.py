"""What a recipe must do, and finding one by name."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..cache.store import Cache
from ..core.documents import assign, read_document
from ..core.errors import InputError, unknown
from ..core.plugins import registered
from ..core.settings import validate
from .settings import LoopSettings

if TYPE_CHECKING:
    from .trainer import Trainer

# These leave what any given step computes as it is, so a resumed run may change them.
_SCHEDULE = {"steps", "log_every", "save_every", "sample_every", "snapshot_every", "evaluation"}
_FREE = _SCHEDULE | {"compile"}


class Recipe(LoopSettings):
    family = "trainers"

    role: ClassVar[Literal["generator", "detector"]] = "generator"  # names OUT/<role>.safetensors

    def prepare(self, data: Path, cache: Cache, device: str) -> Trainer[Any]:
        """Read the data, keeping what is slow in the cache, and build the networks on `device`.

        Torch is seeded. The first process finishes before the others start.
        """
        raise TypeError(f"{type(self).__name__} must define prepare()")

    def scored_as(self, checkpoint: Path) -> dict[str, Any]:
        """The dotted keys that put a checkpoint into the evaluation's protocol."""
        return {"methods.trained": {"kind": "checkpoint", "path": checkpoint}}

    def fixed(self) -> dict[str, Any]:
        """What a resumed run must leave unchanged."""
        return {key: value for key, value in self.describe().items() if key not in _FREE}


def builtin_recipes() -> dict[str, Path]:
    """Those in a `recipes` folder beside the module of any registered trainer."""
    modules = (find_spec(point.module) for point in registered("trainers").values())
    folders = (Path(spec.origin).with_name("recipes") for spec in modules if spec and spec.origin)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def find_recipe(name: str, folder: Path = Path()) -> Path:
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    builtin = builtin_recipes()
    for stem, file in builtin.items():
        if name == stem or (name.endswith(f"recipes/{stem}.yaml") and file.match(name)):
            return file
    raise InputError(f"no file {path}, and {unknown('recipe', Path(name).stem, builtin)}")


def _find_format_1(name: str, folder: Path = Path()) -> Path:
    """A built-in recipe that has been mended keeps its earlier values in `format-1/`."""
    path = find_recipe(name, folder)
    earlier = path.parent / "format-1" / path.name
    is_mended = path in builtin_recipes().values() and earlier.is_file()  # so not its own parent
    return earlier if is_mended else path


def load_recipe(
    recipe: str | Path, changes: Iterable[tuple[str, Any]] = (), format_1: bool = False
) -> Recipe:
    """With `format_1`, built-in recipes are as they were when that format was released."""
    find = _find_format_1 if format_1 else find_recipe
    path = find(str(recipe))
    document = read_document(path, find)
    for key, value in changes:
        document = assign(document, key, value)
    return validate(Recipe, document, path)
