"""Settings that the reference generators share. This module does not import torch."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from hifibench.core.settings import Names, Settings, UserPath
from hifibench.faces.finder import Finder
from hifibench.networks.network import Network, TorchNetwork
from hifibench.weights.catalogue import Resource

from .backbones import Backbone
from .morphable import MorphableModel


def _giving(output: str) -> AfterValidator:
    def check(network: Network) -> Network:
        if not isinstance(network, TorchNetwork) or output not in network.outputs:
            raise ValueError(f"{network.kind} is not a torch network that gives {output}")
        return network

    return AfterValidator(check)


def _being(base: type, what: str) -> AfterValidator:
    def check(resource: Any) -> Any:
        if not isinstance(resource, base):
            raise ValueError(f"{resource.kind} is not {what}")
        return resource

    return AfterValidator(check)


Recogniser = Annotated[SerializeAsAny[Network], _giving("identity")]
Regressor = Annotated[SerializeAsAny[Network], _giving("shape")]
Parser = Annotated[SerializeAsAny[Network], _giving("parsing")]
AnyBackbone = Annotated[SerializeAsAny[Resource], _being(Backbone, "an ImageNet backbone")]
AnyMorphable = Annotated[SerializeAsAny[Resource], _being(MorphableModel, "a morphable model")]


class Critic(Settings):
    width: PositiveInt = 64
    widest: PositiveInt = 512
    learning_rate: PositiveFloat = 1e-4


class FaceData(Settings):
    """Which images under --data to train on."""

    people: Names = ()  # names, or ranges such as `001..040`
    smallest: NonNegativeInt = 0  # leave out images with a shorter side
    mirror: bool = False  # add each image's mirror image
    enhanced: UserPath | None = None  # restored copies under the same names, at any scale
    finder: SerializeAsAny[Finder] = Field(default_factory=lambda: Finder.named("mtcnn"))


class Masks(Settings):
    """Face masks: from a parser's labels, or else an ellipse around the five landmarks."""

    parser: Parser | None = None
    labels: tuple[Annotated[int, Field(ge=0, le=18)], ...] = (1, 2, 3, 4, 5, 6, 10, 11, 12, 13)
    dilation: float = Field(0, ge=0, le=0.25)  # a radius, as a share of the crop's side
