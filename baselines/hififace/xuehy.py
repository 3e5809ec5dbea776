"""Reading the generators that xuehy/HiFiFace-pytorch released."""

import re
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor

from hifibench.core.errors import InputError
from hifibench.networks.network import Network
from hifibench.weights.checkpoints import Header, under
from hifibench.weights.tensors import read_tensors

from ..common.framing import Framing
from .settings import Layout
from .swapper import packed

_TEMPLATE = (39.730, 51.138), (72.270, 51.138), (56.0, 68.493), (42.463, 87.010), (69.537, 87.010)
_HELPERS = {"recogniser": "id_extractor.f_id", "regressor": "id_extractor.f_3d"}
_RENAMES = {
    r"^encoder\.conv_first": "stem",
    r"\.block_list": "",
    r"^sff_module\.": "",
    r"^low_mask_predict\.0": "to_low_mask",
    r"^z_fuse_block_1": "refiner.0",
    r"^z_fuse_block_2": "refiner.1",
    r"^i_low_block\.1": "to_low",
    r"^f_up\.net": "upsampler",
    r"^f_up\.i_r_net\.1": "to_image",
    r"^f_up\.m_r_net\.0": "to_mask",
    r"main_path\.2|main_path1\.1": "conv1",
    r"main_path\.[56]|main_path2\.1": "conv2",
    r"side_path\.0": "shortcut",
    r"adain": "norm",
    r"std_style_fc": "scale",
    r"mean_style_fc": "shift",
}


def convert(file: Path) -> tuple[Header, dict[str, Tensor]]:
    tensors = read_tensors(file)
    helpers = {name: under(prefix, tensors) for name, prefix in _HELPERS.items()}
    if not all(helpers.values()):
        raise InputError(
            f"{file}: not a generator_<step>.pth of xuehy/HiFiFace-pytorch, which also holds "
            f"{' and '.join(_HELPERS.values())}"
        )
    layout = Layout(
        framing=Framing(template=tuple((x / 112, y / 112) for x, y in _TEMPLATE)),
        upsampling=(256, 256),
        recogniser=Network.named("arcface"),
        coefficients=("coefficients",),
        xuehy=True,
    )
    own = {_renamed(k): t for k, t in tensors.items() if not k.startswith("id_extractor.")}
    return packed(layout, (), generator=own, **{k: _as_file(v) for k, v in helpers.items()})


def _renamed(key: str) -> str:
    for old, new in _RENAMES.items():
        key = re.sub(old, new, key)
    return key


def _as_file(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    content = save({key: tensor.contiguous() for key, tensor in tensors.items()})
    return {"model.safetensors": torch.frombuffer(bytearray(content), dtype=torch.uint8)}
