"""Names for the arrays that pass between stages."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Pixels = NDArray[Any]  # uint8 RGB, height × width × 3
type Forward = Callable[[Array], Array]  # stacked crops to float32 rows


def unit(vectors: Array) -> Array:
    """Scale each row to length one."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
