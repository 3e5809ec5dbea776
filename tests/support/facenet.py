"""facenet-pytorch's own MTCNN, as a reference."""

from pathlib import Path
from unittest.mock import patch

from facenet_pytorch import MTCNN

from hifibench.weights.tensors import read_tensors


def facenet_mtcnn(**settings):
    """Its weights are in torch's legacy format, which torch refuses from 2.16."""
    with patch("torch.load", lambda path: read_tensors(Path(path))):
        return MTCNN(**settings)
