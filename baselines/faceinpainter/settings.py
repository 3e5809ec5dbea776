"""The parts of a FaceInpainter recipe. This module does not import torch."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from hifibench.core.settings import Settings, UserPath
from hifibench.training.recipe import Recipe

from ..common.framing import Framing
from ..common.settings import AnyBackbone, Critic, FaceData, Masks, Recogniser, Regressor

Share = Annotated[float, Field(ge=0, le=1)]
Widths = Annotated[tuple[PositiveInt, ...], Field(min_length=2)]
Taps = Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)]  # layers of the backbone
_JrTerm = Literal["adversarial", "identity", "reconstruction", "contextual", "perceptual"]


class Inpainter(Settings):
    """SFI-Net. Besides the source's identity, it takes each of the target's codes that is set."""

    expression: bool = True
    pose: bool = True
    texture: bool = True
    learned: bool = False  # the code of a trained encoder, for the paper's C′
    style: PositiveInt = 1024
    mapping: PositiveInt = 8  # layers
    widths: Widths = (512, 512, 512, 512, 256, 128, 64)  # from the constant up
    initial_gain: PositiveFloat = 1  # of styles and RGB layers; less gives a calmer start


class Refiner(Settings):
    """JR-Net. Its widths and dictionaries run from 1/16 of the output's side upwards."""

    residual: bool = True  # ΔX
    blocks: NonNegativeInt = 8  # AdaRes
    transfer: bool = True  # DFT
    style: PositiveInt = 512
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=5, max_length=5)] = (
        512,
        256,
        128,
        64,
        32,
    )
    atoms: PositiveInt = 128  # in each dictionary
    taps: Annotated[Taps, Field(min_length=4, max_length=4)] = (34, 25, 16, 7)
    # It redraws the foreground and this share of the side around it. Unset, the whole crop.
    margin: float | None = Field(None, ge=0, le=0.25)


class Augmentation(Settings):
    """The most that each augmentation changes an image. Zero switches one off."""

    crop: float = Field(0.06, ge=0, le=0.5)  # the share of the side that is cut away
    rotation: float = Field(5, ge=0, le=45)  # degrees
    flip: Share = 0.5  # the share of images
    blur: Share = 0.2  # the share of images
    blur_sigma: float = Field(0.008, ge=0, le=0.05)  # in sides of the image
    brightness: Share = 0.2
    saturation: Share = 0.2
    contrast: Share = 0.2
    colour: Share = 0.05  # each channel's gain


class Losses(Settings):
    """The weights of Equations 11 and 20, and of R1. Zero leaves a term out."""

    adversarial: NonNegativeFloat = 1
    identity: NonNegativeFloat = 20
    expression: NonNegativeFloat = 10
    pose: NonNegativeFloat = 10
    reconstruction: NonNegativeFloat = 10
    contextual: NonNegativeFloat = 10
    path: NonNegativeFloat = 10
    perceptual: NonNegativeFloat = 10
    r1: NonNegativeFloat = 10

    jr: dict[_JrTerm, NonNegativeFloat] = {}  # Equation 20's, where they differ from the above

    contextual_taps: Taps = (13, 22)  # relu3_2 and relu4_2
    perceptual_taps: Taps = (0, 5, 10, 19)  # conv1_1 to conv4_1
    path_every: PositiveInt = 4
    r1_every: PositiveInt = 16


class Rates(Settings):
    """Adam's. StyleGAN2's layers scale their own weights, so they take a rate of their own."""

    stylegan: PositiveFloat = 2e-3
    plain: PositiveFloat = 1e-4  # JR-Net, and the encoder of C′
    momentum: float = Field(0, ge=0, lt=1)  # β₁ of both stages


class Layout(Settings):
    framing: Framing = Framing(size=512)  # JR-Net's output. SFI-Net works at half the side
    recogniser: Recogniser
    regressor: Regressor
    masks: Masks = Masks()  # of the foreground
    backbone: AnyBackbone
    texture_tap: NonNegativeInt = 19  # VGG-19's conv4_1
    sfi: Inpainter = Inpainter()
    jr: Refiner = Refiner()
    refine: bool = True  # false is SFI-Net alone

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.regressor.kind != "3ddfa":
            raise ValueError(f"the regressor must be 3ddfa, not {self.regressor.kind}")
        if (size := self.framing.size) < 32 or size & (size - 1):
            raise ValueError(f"framing.size must be a power of two from 32 up, not {size}")
        if len(self.sfi.widths) > (levels := size.bit_length() - 3):
            raise ValueError(
                f"sfi.widths takes at most {levels} values, for sides 4 to {size // 2}"
            )
        return self


class FaceInpainterSettings(Recipe):
    generator: Layout
    first_stage: UserPath | None = None  # a checkpoint with a trained SFI-Net: train JR-Net alone
    discriminator: Critic = Critic()
    data: FaceData = Field(default_factory=FaceData)
    surveyed: PositiveInt = 10_000  # the most images to take dictionaries and statistics from
    augmentation: Augmentation = Augmentation()
    losses: Losses = Losses()
    same_image: Share = 0.2  # of pairs with X_s = X_t
    invention: float = Field(0, ge=0, le=1)  # how far strangers' codes move towards new people
    jr_batch: float = Field(1, gt=0, le=1)  # stage two's share of `batch_size`
    rates: Rates = Rates()
    ema: float = Field(0.999, ge=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.first_stage and not self.generator.refine:
            raise ValueError("with `first_stage` and `generator.refine: false`, nothing is trained")
        if self.data.enhanced:
            raise ValueError("data.enhanced: FaceInpainter takes no restored copies")
        return self
