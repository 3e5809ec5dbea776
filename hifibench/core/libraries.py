"""The libraries whose releases can move a number in its last digits."""

from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

LIBRARIES = {  # by the name under which each is imported
    "ai_edge_litert": "ai-edge-litert",
    "av": "av",
    "cv2": "opencv",
    "efficientnet_pytorch": "efficientnet-pytorch",
    "facenet_pytorch": "facenet-pytorch",
    "lpips": "lpips",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "onnxscript": "onnxscript",
    "openvino": "openvino",
    "PIL": "pillow",
    "pillow_heif": "pillow-heif",
    "pytorch_fid": "pytorch-fid",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "timm": "timm",
    "torch": "torch",
    "torchvision": "torchvision",
    "transformers": "transformers",
}
# Several distributions provide each of these modules, such as onnxruntime-gpu and pillow-simd.
_MODULES = {"opencv": "cv2", "onnxruntime": "onnxruntime", "pillow": "PIL"}


@cache
def library_version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return str(import_module(_MODULES[name]).__version__) if name in _MODULES else "absent"


def library_versions() -> dict[str, str]:
    return {name: library_version(name) for name in LIBRARIES.values()}
