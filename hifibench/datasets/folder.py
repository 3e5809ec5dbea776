"""A folder with a subfolder for each person, or with one image for each."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.files import children, walk
from ..media.images import PICTURE_SUFFIXES, looks_like_picture
from .people import PeopleDataset, Person


class Folder(PeopleDataset):
    flat: bool = False  # every image, at any depth, is a person of its own
    numbered: bool = False  # with `flat`: only images named by a number, which leaves out masks

    def everyone(self) -> dict[str, Person]:
        root = self.existing_folder()
        images = (
            path
            for path in walk(root)
            if path.suffix.lower() in PICTURE_SUFFIXES
            and (path.stem.isdecimal() or not self.numbered)
        )
        found = _by_stem(images, pad=True) if self.flat else images_by_person(root)
        return {name: Person(images, images) for name, images in found.items()}

    def left_out(self, people: Mapping[str, Person]) -> list[Path]:
        used = {image for person in people.values() for image in person.targets}
        return [
            path
            for path in walk(self.folder)
            if path not in used
            and (path.stem.isdecimal() or not self.numbered)
            and looks_like_picture(path)
        ]


def images_in(folder: Path) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in PICTURE_SUFFIXES]


def images_by_person(root: Path) -> dict[str, list[Path]]:
    """Each person's images, sorted by name."""
    nested = {path.name: images for path in children(root) if (images := images_in(path))}
    flat = _by_stem(images_in(root), pad=False)
    if nested and flat:
        raise InputError(
            f"{root} holds both images ({images_in(root)[0].name}) and folders of images "
            f"({min(nested)}/); it needs a folder for each person, or one image for each"
        )
    if len(nested or flat) < 2:
        lower = [path for path in children(root) if path.is_dir()]
        hint = f"; is the dataset in {lower[0]}?" if lower else ""
        raise InputError(f"{root}: found images of {len(nested or flat)} people{hint}")
    return nested or flat


def _by_stem(images: Iterable[Path], pad: bool) -> dict[str, list[Path]]:
    """`pad` gives 7.jpg and 00007.png one name, so that numbers sort by value."""
    found: dict[str, list[Path]] = {}
    for image in images:
        name = image.stem.zfill(5) if pad and image.stem.isdecimal() else image.stem
        if name in found:
            raise InputError(f"{image} and {found[name][0]} both name '{name}'")
        found[name] = [image]
    return found
