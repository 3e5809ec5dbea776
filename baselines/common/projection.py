"""A morphable model's 68 landmarks in the image. The rest of its mesh is never computed."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.io import loadmat
from torch import Tensor, nn

from hifibench.core.arrays import Array
from hifibench.core.errors import InputError
from hifibench.networks.architectures.tddfa import TddfaRegressor
from hifibench.weights.tensors import read_arrays

_ROWS = 68 * 3


class Projection(nn.Module, ABC):
    mean: Tensor
    basis: Tensor

    def __init__(self, mean: Array, basis: Array, modes: int) -> None:
        super().__init__()
        if mean.shape != (_ROWS,) or basis.shape != (_ROWS, modes):
            raise ValueError(f"expected 68 landmarks and {modes} modes")
        self.register_buffer("mean", torch.tensor(mean).float())
        self.register_buffer("basis", torch.tensor(basis).float())

    def fitted_to(self, regressor: nn.Module) -> Self:
        return self

    @abstractmethod
    def project(self, rows: Tensor) -> Tensor:
        """N×68×2 pixels, from the regressor's rows."""

    def shape(self, coefficients: Tensor) -> Tensor:
        """N×68×3, from identity and then expression coefficients: HifiFace's Equation 1."""
        return (self.mean + coefficients @ self.basis.T).view(-1, 68, 3)

    def forward(self, rows: Tensor) -> Tensor:
        with torch.autocast(rows.device.type, enabled=False):  # bf16 would be off by pixels
            return self.project(rows.float())


class _Basel(Projection):
    """Deep3DFaceRecon's perspective camera, in a crop of 224 pixels."""

    def project(self, rows: Tensor) -> Tensor:
        points = self.shape(rows[:, :144])
        for axis, angle in enumerate(rows[:, 224:227].T):
            points = _turned(points, axis, angle[:, None])
        x, y, z = (points + rows[:, None, 254:257]).unbind(2)
        return 112 + 1015 * torch.stack([x, -y], dim=2) / (10 - z[..., None])


def _turned(points: Tensor, axis: int, angle: Tensor) -> Tensor:
    fixed, a, b = points.roll(-axis, 2).unbind(2)
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([fixed, a * cos - b * sin, a * sin + b * cos], dim=2).roll(axis, 2)


class _Tddfa(Projection):
    """3DDFA's affine camera, in a crop of 120 pixels."""

    def fitted_to(self, regressor: nn.Module) -> Self:
        assert isinstance(regressor, TddfaRegressor)
        self._denormalise = regressor.denormalise
        return self

    def project(self, rows: Tensor) -> Tensor:
        values = self._denormalise(rows)
        camera = values[:, :12].view(-1, 3, 4)
        x, y, _ = (self.shape(values[:, 12:]) @ camera[..., :3].mT + camera[:, None, :, 3]).unbind(
            2
        )
        return torch.stack([x - 1, 120 - y], dim=2)


def read_basel(path: Path) -> Projection:
    try:
        model = loadmat(path, variable_names=("meanshape", "idBase", "exBase", "keypoints"))
        mean = model["meanshape"].reshape(-1, 3)
        vertices = model["keypoints"].ravel().astype(int) - 1  # MATLAB counts from one
        rows = (3 * vertices[:, None] + np.arange(3)).ravel()
        basis = np.hstack([model["idBase"][rows], model["exBase"][rows]])
        return _Basel((mean - mean.mean(axis=0)).ravel()[rows], basis, 80 + 64)
    except Exception as error:  # SciPy's reader can raise anything for a foreign file
        raise InputError(f"{path}: not Deep3DFaceRecon's BFM_model_front.mat ({error!r})") from None


def read_tddfa_basis(path: Path) -> Projection:
    model = read_arrays(path)
    try:
        rows = model["keypoints"].ravel().astype(int)
        basis = np.hstack([model["w_shp"][rows, :40], model["w_exp"][rows, :10]])
        return _Tddfa(model["u"].ravel()[rows], basis, 40 + 10)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: not 3DDFA_V2's bfm_noneck_v3.pkl ({error!r})") from None
