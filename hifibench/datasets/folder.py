"""A folder with a subfolder for each person, or with one image for each."""

from pathlib import Path

from ..core.errors import InputError
from ..core.files import children
from ..media.images import IMAGE_SUFFIXES
from .people import PeopleDataset, Person


class Folder(PeopleDataset):
    def everyone(self) -> dict[str, Person]:
        found = images_by_person(self.existing_folder())
        return {name: Person(images, images) for name, images in found.items()}


def images_in(folder: Path) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def images_by_person(root: Path) -> dict[str, list[Path]]:
    """Each person's images, sorted by name."""
    nested = {path.name: images for path in children(root) if (images := images_in(path))}
    flat: dict[str, list[Path]] = {}
    for image in images_in(root):
        if image.stem in flat:
            raise InputError(f"{image} and {flat[image.stem][0].name} both name '{image.stem}'")
        flat[image.stem] = [image]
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
