"""Other packages' own networks. Their weights are in a format that torch.load refuses."""

from pathlib import Path
from unittest.mock import patch

from facenet_pytorch import MTCNN
from lpips import LPIPS

from hifibench.weights.tensors import read_tensors

_reading_legacy_files = patch("torch.load", lambda path, **_: read_tensors(Path(path)))


@_reading_legacy_files
def facenet_mtcnn(**settings):
    return MTCNN(**settings)


@_reading_legacy_files
def random_lpips(**settings):
    """Its heads are the published ones, on a random AlexNet."""
    return LPIPS(net="alex", pnet_rand=True, verbose=False, **settings)
