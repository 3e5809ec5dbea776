"""Morphable face models, which turn a regressor's coefficients into 68 landmarks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from hifibench.networks.tddfa import UPSTREAM
from hifibench.weights.catalogue import Download, Resource, Weights, pick
from hifibench.weights.fetch import obtain

if TYPE_CHECKING:
    from .frozen import Frozen
    from .projection import Projection


class MorphableModel(Resource):
    regressor: ClassVar[str]  # the kind of network whose coefficients it takes

    def read(self, file: Path) -> Projection:
        raise TypeError(f"{type(self).__name__} must define read()")

    def check(self, files: Sequence[Path]) -> None:
        self.read(pick(files))

    def landmarks(self, regressor: Frozen) -> Projection:
        """A module from the regressor's rows to N×68×2 pixels of the regressor's crop."""
        return self.read(pick(obtain(self))).fitted_to(regressor.module)


class Basel(MorphableModel):
    weights = Weights(
        maker="University of Basel, with expressions by Guo et al.",
        address="https://github.com/sicxu/Deep3DFaceRecon_pytorch#prepare-prerequisite-models",
        licence="non-commercial research, by application",
        megabytes=127,
        manual="BFM/BFM_model_front.mat, which Deep3DFaceRecon makes on its first run from "
        "01_MorphableModel.mat and Exp_Pca.bin",
    )
    regressor = "deep3d"

    def read(self, file: Path) -> Projection:
        from .projection import read_basel

        return read_basel(file)


class TddfaBasis(MorphableModel):
    weights = Weights(
        maker="Guo et al., from the Basel face model",
        address="https://github.com/cleardusk/3DDFA_V2/tree/master/bfm",
        licence="academic use only",
        megabytes=24,
        downloads=(Download("bfm_noneck_v3.pkl", f"{UPSTREAM}/configs/bfm_noneck_v3.pkl"),),
    )
    regressor = "3ddfa"

    def read(self, file: Path) -> Projection:
        from .projection import read_tddfa_basis

        return read_tddfa_basis(file)
