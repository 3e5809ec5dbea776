"""Setting a file's score among those of a run's authentic items."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.plugins import registered
from ..engine.plan import Plan
from ..media.images import PICTURE_SUFFIXES
from ..metrics.bootstrap import CONFIDENCE
from ..metrics.detection import Detection
from ..networks.network import Network
from ..protocol.model import Protocol
from ..results.labelled import is_cross
from ..results.lookup import ResultLookup
from ..results.model import ColumnRecord, Results
from .files import Files
from .findings import Finding, Share

_ROUNDING = 1e-5  # batches and runtimes move a score's last digits, and a tie must stay one


@dataclass(frozen=True)
class Authentic:
    """The scores of a run's real videos, or of its real frames, with the group of each."""

    unit: str
    scores: Array
    groups: Array

    def share(self, rank: float) -> Share:
        """With Clopper and Pearson's interval, as if a group's items all rose or fell together.

        A bootstrap would be too narrow just where it matters: when few items are as high, or none.
        """
        from scipy.special import betaincinv

        as_high = self.scores >= rank - _ROUNDING * max(1, abs(rank))
        sizes = np.unique(self.groups, return_counts=True)[1]
        trials = sizes.sum() ** 2 / np.square(sizes).sum()  # Kish's effective number of groups
        share, tail = float(as_high.mean()), (1 - CONFIDENCE) / 2
        hits, misses = trials * share, trials * (1 - share)
        low = 100 * float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
        high = 100 * float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 100.0
        counts = int(as_high.sum()), len(as_high)
        return Share(100 * share, (low, high), *counts, self.unit, len(sizes))


class Calibration:
    def __init__(self, results: Results) -> None:
        self.name = str(results.folder or results.record.protocol["name"])
        self._results, self._record, self._lookup = results, results.record, ResultLookup(results)
        self._authentic: dict[str, dict[bool, Authentic]] = {}  # by detector, then by `is_video`
        self.notes: list[str] = []

    def imitated(self, protocol: Protocol, frames: int | None) -> Protocol:
        """The protocol with the run's way from a file to its score. `frames` is as asked for."""
        own, rules = self._record.protocol, dict[str, Any](follows=True)
        if self._lookup.is_labelled:
            signed = next(c.signed for c in self._record.columns.values() if "rules" in c.signed)
            if signed["rules"]["aligned"]:
                raise InputError(
                    f"{self.name} scored crops that were cut elsewhere, so its scores are not "
                    "made as a file's are"
                )
            rules = {key: signed["rules"][key] for key in ("face", "pooling")}
            rules["frames"] = taken = own["dataset"]["frames"]
            if rules["pooling"] == "max" and frames not in (None, taken):
                raise InputError(
                    f"{self.name} takes the highest of {taken} frames, which the highest of "
                    f"{frames} cannot be set against; leave out --frames"
                )
        rules |= {"frames": frames} if frames else {}
        shared: dict[str, Any] = {key: own[key] for key in ("equalise", "precision") if key in own}
        return protocol.model_copy(
            update={"dataset": protocol.dataset.model_copy(update=rules), **shared}
        )

    def prepare(self, plan: Plan) -> None:
        """Refuse the run unless it scored plain frames with this finder and these detectors."""
        files = plan.table.dataset
        assert isinstance(files, Files)
        for detector, network in plan.protocol.networks.items():
            name = self._column(detector, network, plan.networks[detector])
            column = self._record.columns[name]
            if column.signed["face finder"] != plan.finder:
                raise InputError(
                    f"{self.name} found its faces with another finder, or with other settings of "
                    "it; give its protocol with --protocol"
                )
            frames = self._frames(name)
            if frames.empty:
                raise InputError(f"{self.name}: {name} has no score of an authentic item")
            assert column.aggregate is not None
            how = {"log_odds": "log_odds" in network.outputs, "pooling": files.pooling}
            pooled = column.aggregate.model_copy(update=how).pooled
            own = self._authentic[detector] = {
                False: Authentic("frames", frames["score"].to_numpy(), frames["group"].to_numpy())
            }
            if not (moving := frames.dropna(subset="video")).empty:
                videos = pd.factorize(moving["video"])[0]
                groups = moving.groupby(videos)["group"].first().to_numpy()
                own[True] = Authentic("videos", pooled(moving["score"].to_numpy(), videos), groups)
                if (most := np.bincount(videos).max()) != files.frames:
                    self.notes.append(f"The videos of {self.name} have up to {most} scored frames.")
            if is_cross(self._lookup) and frames["set"].nunique() > 1:
                self.notes.append(
                    f"{self.name} pools {', '.join(sorted(frames['set'].unique()))}, so the larger "
                    "sets weigh more. For one set's share, run it with --only."
                )
            if split := column.settings.get("split"):
                self.notes.append(f"{detector} is set against the split '{split}'.")
            if column.trained_on_people:
                self.notes.append(
                    f"{detector} was trained on {column.trained_on_people} of the people in "
                    f"{self.name}, so its shares are likely to be too low."
                )

    def applied(self, finding: Finding) -> Finding:
        if finding.score is None:
            return finding
        if authentic := self._authentic[finding.detector].get(finding.is_video):
            return replace(finding, share=authentic.share(finding.score.rank))
        return replace(finding, reason=f"{self.name} has no authentic video to set it against")

    def _column(self, detector: str, network: Network, identity: Mapping[str, Any]) -> str:
        """The first that serves, but rather one of people whom the detector has not seen."""
        columns = self._record.columns
        own = [
            name
            for name, column in columns.items()
            if _keeps_scores(column, network) and self._is_of(column, network, identity)
        ]
        if not own:
            raise InputError(
                f"{self.name} has no scores by {detector} with these very weights and settings; "
                "run its protocol with this detector"
            )
        if not (clean := [name for name in own if not columns[name].settings.get("degradation")]):
            raise InputError(f"{self.name} has scores by {detector} only under a degradation")
        return min(clean, key=lambda name: columns[name].trained_on_people > 0)

    def _is_of(self, column: ColumnRecord, network: Network, identity: Mapping[str, Any]) -> bool:
        if isinstance(signed := column.signed["network"], Mapping):
            return signed == identity
        # A signature leaves the subject out, so the rest of the record has to vouch for it.
        assert column.network is not None
        stated = self._record.protocol["networks"].get(column.network)
        if stated is None and column.network == network.kind:
            stated = Network.named(network.kind).model_dump(mode="json")
        recorded = {**(stated or {}), "weights": self._record.weights[column.network]}
        return all(recorded.get(key) == own for key, own in identity.items() if key != "version")

    def _frames(self, column: str) -> pd.DataFrame:
        """Each scored real frame once: its `score`, `group` and, unless it is a still, `video`."""
        pairs, lookup = self._results.pairs, self._lookup
        scores = np.full(len(pairs), np.nan)
        for method in lookup.methods:
            own = lookup.scores(method, column)
            real = own.references[0]
            if lookup.is_labelled:  # a video without a face may have been given a score
                has_face = lookup.statuses(method) == "ok"
                real = np.where((own.references[0] == 0) & has_face, own.values[0], np.nan)
            scores = np.fmax(scores, real)
        frames = pairs.assign(score=scores).dropna(subset="score")
        if lookup.is_labelled:
            videos = frames["video"]
        else:  # where `video` names a swap, and one person may be the target in several groups
            frames = frames.drop_duplicates(["target", "target_frame"])
            frames["group"] = frames.groupby("target_identity")["group"].transform("first")
            videos = frames["target"].map(_clip_of).astype("string") + frames["target_identity"]
        return frames.assign(video=videos.where(frames["target_frame"].notna()))


def _clip_of(target: str) -> str:
    """A video, or the folder of the frames that were extracted from one."""
    return str(Path(target).parent) if Path(target).suffix.lower() in PICTURE_SUFFIXES else target


def _keeps_scores(column: ColumnRecord, network: Network) -> bool:
    """Whether its values are the network's own: log-odds, if that gives them."""
    point = registered("metrics").get(column.kind)
    if not (column.aggregate and point and getattr(point.load(), "values", 0) is Detection.values):
        return False
    as_given = column.aggregate.log_odds or "log_odds" not in network.outputs
    return as_given or column.aggregate.level == "frame"
