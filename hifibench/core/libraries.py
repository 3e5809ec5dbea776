"""The libraries whose releases can move a number in its last digits."""

from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

_NAMES = (
    "opencv",
    "av",
    "facenet-pytorch",
    "numpy",
    "onnxruntime",
    "pillow",
    "pillow-heif",
    "scikit-learn",
    "scipy",
    "timm",
    "torch",
    "torchvision",
)
# Several distributions provide each of these modules, such as onnxruntime-gpu and pillow-simd.
_MODULES = {"opencv": "cv2", "onnxruntime": "onnxruntime", "pillow": "PIL"}


@cache
def library_version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return str(import_module(_MODULES[name]).__version__) if name in _MODULES else "absent"


def library_versions() -> dict[str, str]:
    return {name: library_version(name) for name in _NAMES}
