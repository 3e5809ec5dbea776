"""How well a detector tells swaps from their target frames. Harder to detect is better."""

from typing import ClassVar, Literal

from pydantic import Field

from ..core.arrays import Array
from .aggregate import Aggregate
from .metric import PairMetric


class Detection(PairMetric):
    output = "fake"
    higher_is_better = False
    judges_detector = True
    unit = "%"
    statistic: ClassVar[Literal["auc", "ap", "eer", "tpr", "log_loss", "brier", "ece"]]

    level: Literal["frame", "video"] = "frame"  # a video's score is its frames' mean probability

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return swap[:, 0]

    def aggregate(self) -> Aggregate:
        return Aggregate(statistic=self.statistic, level=self.level)

    def label(self, network_kind: str | None) -> str:
        return self.title if self.level == "frame" else f"Video {self.title}"


class Auc(Detection):
    title = "AUC"
    statistic = "auc"


class Ap(Detection):
    title = "AP"
    statistic = "ap"


class Eer(Detection):
    title = "EER"
    statistic = "eer"
    higher_is_better = True


class Tpr(Detection):
    title = "TPR"
    statistic = "tpr"

    fpr: float = Field(0.01, ge=0, lt=1)  # a fraction: 0.01 is 1%

    def aggregate(self) -> Aggregate:
        return Aggregate(statistic="tpr", level=self.level, false_positive_rate=self.fpr)

    def label(self, network_kind: str | None) -> str:
        return f"{super().label(network_kind)} at {100 * self.fpr:g}% FPR"


class _Calibration(Detection):
    higher_is_better = True
    unit = ""
    decimals = 3


class LogLoss(_Calibration):
    title = "Log loss"
    statistic = "log_loss"


class Brier(_Calibration):
    title = "Brier score"
    statistic = "brier"


class Ece(_Calibration):
    title = "Calibration error"
    statistic = "ece"
