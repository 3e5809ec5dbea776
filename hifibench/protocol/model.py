"""The keys of a protocol."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, SerializeAsAny, model_validator

from ..core.errors import unknown
from ..core.plugins import registered
from ..core.precision import Precision
from ..core.settings import Names, Settings
from ..datasets.dataset import Dataset
from ..faces.finder import Finder
from ..media.degradations import Degradation, DegradationKind
from ..methods.method import Method
from ..metrics.detection import Detection
from ..metrics.metric import DerivedMetric, Metric, NetworkMetric
from ..networks.comparison import Comparison
from ..networks.network import Network
from ..networks.scores import ScoreTable

RESERVED_COLUMNS = ("method", "pair_id", "status")


class Sweep(Settings):
    """Repeats some metrics under every degradation and strength."""

    metrics: Names
    degradations: tuple[DegradationKind, ...] = get_args(DegradationKind.__value__)
    strengths: tuple[Annotated[int, Field(ge=1, le=5)], ...] = (1, 2, 3, 4, 5)

    def steps(self) -> list[Degradation]:
        return [Degradation(kind=k, strength=s) for k in self.degradations for s in self.strengths]


class Protocol(Settings):
    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    dataset: SerializeAsAny[Dataset]
    methods: dict[str, SerializeAsAny[Method]] = {}
    metrics: dict[str, SerializeAsAny[Metric]] = {}
    networks: dict[str, SerializeAsAny[Network]] = {}  # those with settings, or of the user's own
    finder: SerializeAsAny[Finder] = Field(default_factory=lambda: Finder.named("mtcnn"))
    swap_faces: Literal["find", "target"] = "find"  # `target` reuses the target's landmarks
    equalise: int | None = Field(None, ge=1, le=51)  # every frame passes this H.264 quantiser
    precision: Precision = "float32"  # of the evaluators that run in torch
    subject: str | None = None  # the detector under test
    sweep: Sweep | None = None
    min_coverage: float = Field(0.95, ge=0, le=1)
    # The examples' faces: true puts them in the run folder, and unset only in the cache.
    thumbnails: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_networks_by_kind(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(data.get("networks"), Mapping):
            return data
        networks = {
            name: {"kind": name, **settings} if isinstance(settings, Mapping) else settings
            for name, settings in data["networks"].items()
        }
        return {**data, "networks": networks}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, metric in self.metrics.items():
            if name in RESERVED_COLUMNS or name in self.methods:
                raise ValueError(f"metrics.{name}: that name is taken; choose another")
            if isinstance(metric, NetworkMetric):
                self._check_network(name, metric)
            elif isinstance(metric, DerivedMetric):
                self._check_measured(f"metrics.{name}", metric.inputs())
                for term in metric.inputs():
                    if not self.metrics[term].is_ranked:
                        raise ValueError(f"metrics.{name}: {term} is not ranked, so it is no term")
            if self.dataset.is_labelled and not isinstance(metric, Detection):
                raise ValueError(f"metrics.{name}: a labelled set has no pairs for {metric.kind}")
        if self.dataset.is_labelled and self.methods:
            raise ValueError("methods: a labelled set has its own fakes, and takes no methods")
        if self.sweep:
            self._check_measured("sweep.metrics", self.sweep.metrics)
        detectors = {m.network for m in self.measured().values() if m.judges_detector}
        if self.subject and self.subject not in detectors:
            raise ValueError(f"subject: {unknown('detector', self.subject, detectors)}")
        known = {*registered("networks"), *self.networks}
        for name, method in self.methods.items():
            for recogniser in set(method.trained_with) - known:
                raise ValueError(
                    f"methods.{name}.trained_with: {unknown('network', recogniser, known)}"
                )
        return self

    def _check_network(self, name: str, metric: NetworkMetric) -> None:
        known = {*registered("networks"), *self.networks}
        if metric.network not in known:
            raise ValueError(f"metrics.{name}.network: {unknown('network', metric.network, known)}")
        network, swept = self.network(metric.network), self.sweep and name in self.sweep.metrics
        if isinstance(network, ScoreTable) and (metric.degradation or swept):
            raise ValueError(f"metrics.{name}: a table of scores cannot be degraded")
        if isinstance(network, Comparison) and (metric.degradation or swept):
            raise ValueError(f"metrics.{name}: {network.kind} cannot be used with a degradation")
        if metric.output not in (outputs := network.outputs):
            raise ValueError(
                f"metrics.{name}: {metric.kind} needs a network that gives {metric.output}, "
                f"but {metric.network} gives {', '.join(outputs)}"
            )

    def _check_measured(self, key: str, names: tuple[str, ...]) -> None:
        for name in set(names) - self.measured().keys():
            raise ValueError(f"{key}: {unknown('metric', name, self.measured())}")

    def network(self, name: str) -> Network:
        return self.networks.get(name) or Network.named(name)

    def measured(self) -> dict[str, NetworkMetric]:
        """The metrics that come from a network, as opposed to other columns."""
        return {name: m for name, m in self.metrics.items() if isinstance(m, NetworkMetric)}

    def tests_detector(self, metric: NetworkMetric) -> bool:
        """Whether the column judges its detector, and not the methods."""
        return metric.judges_detector and (
            self.dataset.is_labelled or metric.network == self.subject
        )

    def needs_clips(self, metric: NetworkMetric) -> bool:
        network = self.network(metric.network)
        return metric.needs_clips or (isinstance(network, Comparison) and network.span > 1)

    def used_networks(self) -> dict[str, Network]:
        return {metric.network: self.network(metric.network) for metric in self.measured().values()}
