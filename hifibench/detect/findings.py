"""What the detectors made of each file."""

from dataclasses import dataclass
from pathlib import Path

from ..faces.face import Face


@dataclass(frozen=True)
class Score:
    value: float  # higher is more suspect: a probability, if the detector gives log-odds
    log_odds: float | None  # which keep their order where probabilities round to 1

    @property
    def rank(self) -> float:
        """In the unit that run folders keep."""
        return self.value if self.log_odds is None else self.log_odds


@dataclass(frozen=True)
class Sighting:
    """One face in one frame."""

    frame: int | None  # None in an image
    face: Face
    score: Score
    counts: bool  # towards the file's score


@dataclass(frozen=True)
class PersonTrack:
    number: int  # from 1, as people appear, and from left to right
    score: Score
    sightings: list[Sighting]


@dataclass(frozen=True)
class Share:
    """How many of a run's authentic videos or frames score at least as high as a file."""

    percent: float
    interval: tuple[float, float]
    as_high: int
    total: int
    unit: str
    groups: int


@dataclass(frozen=True)
class Finding:
    """One detector's result for one file."""

    file: Path
    detector: str
    frames: list[int | None]  # that were taken
    skipped: dict[int | None, str]  # those of them that have no score, and why
    tracks: list[PersonTrack]
    score: Score | None
    reason: str | None = None  # why there is no score, or no share in spite of a calibration
    share: Share | None = None

    @property
    def is_video(self) -> bool:
        return self.frames[0] is not None

    @property
    def frames_scored(self) -> int:
        return len(self.frames) - len(self.skipped) if self.score else 0


@dataclass(frozen=True)
class Findings:
    rows: list[Finding]  # by file, then by detector
    notes: list[str]  # how the scores were made
    calibration: str | None  # the run
