"""Things that are given as methods, and are none."""

import numpy as np
import pytest
from support.faces import folder_protocol

from hifibench import InputError, run


class Generator:
    def __call__(self, source, target):
        return target


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (Generator, "Generator is a class"),
        ({"conv.weight": np.zeros(3)}, "a state dict"),
        ([np.zeros((8, 8, 3))], "it is of type list"),
    ],
)
def test_the_error_names_the_cause(given, cause, people):
    with pytest.raises(InputError, match=f"^method ours: {cause}"):
        run(folder_protocol(people), methods={"ours": given})
