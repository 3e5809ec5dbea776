"""The libraries whose releases can move a number in its last digits."""

from functools import cache
from importlib.metadata import version

_NAMES = (
    "av",
    "facenet-pytorch",
    "numpy",
    "onnxruntime",
    "pillow",
    "scikit-learn",
    "scipy",
    "timm",
    "torch",
    "torchvision",
)


@cache
def library_versions() -> dict[str, str]:
    import cv2  # several distributions provide it

    return {"opencv": cv2.__version__} | {name: version(name) for name in _NAMES}
