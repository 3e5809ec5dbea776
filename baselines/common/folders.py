"""Whether a folder of training faces is one person, or only a shard of a set such as FFHQ."""

from collections.abc import Callable, Sequence

import numpy as np

from hifibench.core.arrays import Array, unit

_COMPARED = 32  # faces of each folder
_STRANGERS = 2000
_QUANTILE = 0.95


def hold_one_person(
    folders: Sequence[Sequence[int]], embed: Callable[[Sequence[int]], Array]
) -> Array:
    """True where most pairs of a folder's faces are more alike than nearly all pairs of faces
    from different folders. That needs no threshold of the recogniser's own."""
    random = np.random.default_rng(0)
    sizes = np.array([len(faces) for faces in folders])
    if sizes.max() == 1:
        return np.ones(len(folders), bool)

    def one_face_of(chosen: Array) -> Array:
        return unit(embed([folders[f][random.integers(sizes[f])] for f in chosen]))

    first = random.integers(len(folders), size=_STRANGERS)
    second = (first + random.integers(1, len(folders), _STRANGERS)) % len(folders)
    bar = np.quantile((one_face_of(first) * one_face_of(second)).sum(axis=1), _QUANTILE)

    def agrees(faces: Sequence[int]) -> bool:
        rows = unit(embed(random.permutation(faces)[:_COMPARED].tolist()))
        return bool(np.median((rows @ rows.T)[np.triu_indices(len(rows), 1)]) > bar)

    return np.array([len(faces) == 1 or agrees(faces) for faces in folders])
