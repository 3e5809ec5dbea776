"""A network as an extractor."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from ..cache.code import code_key
from ..cache.plugins import plugin_code, plugin_key
from ..cache.store import Cache
from ..core.devices import device_type, is_batched, may_export, turn_on
from ..core.errors import InputError
from ..core.hashing import key_of
from ..faces.face import Face
from ..media.degradations import Degradation
from ..networks.network import Model, Network, TorchNetwork
from ..weights.fetch import obtain
from ..weights.store import fingerprint
from .batch import Sample
from .extractors import Cropper, Extractor
from .plan import Plan

if TYPE_CHECKING:
    from torch import nn

EXPORT_PAIRS = 50  # a smaller run would not win back the seconds that an export takes


class NetworkLoader:
    """One network of a plan, loaded at most once for all degradations."""

    def __init__(self, name: str, plan: Plan, cache: Cache, device: str) -> None:
        self.name, self.network, self._cache = name, plan.protocol.network(name), cache
        in_torch = isinstance(self.network, TorchNetwork)
        self.precision = plan.protocol.precision if in_torch else "float32"
        self._exported = (
            isinstance(self.network, TorchNetwork)
            and self.network.graph_crop() is not None
            and may_export(device)
            and self.precision == "float32"
            and len(plan.table.pairs) >= EXPORT_PAIRS
        )
        path = "hifibench.networks.exported" if self._exported else "hifibench.faces.resampling"
        cuts = ["hifibench.faces.device_crops"] if is_batched(device) else []
        self.key = key_of(
            plan.rules and plan.rules.face,
            plan.networks[name],
            plugin_key(self.network, cache),
            code_key(path, *cuts),
            self.precision,
            device_type(device),
        )
        self.model: Model | None = None

    def load(self, device: str) -> None:
        self.model = self.model or load_model(self.network, self._cache, device, self._exported)


class Embedder(Extractor):
    def __init__(
        self, loader: NetworkLoader, degradation: Degradation | None, cache: Cache
    ) -> None:
        self.degradation, self.counted_as, self._loader = degradation, loader.name, loader
        self.on_caller_thread = not loader.network.cacheable  # a module of the caller's own
        how = degradation and (str(degradation), code_key("hifibench.media.degradations"))
        self.key = key_of(loader.key, how)
        self.table = cache.table("features", self.key, lasting=loader.network.cacheable)
        self._device = "cpu"

    def load(self, device: str) -> None:
        self._loader.load(device)
        self._device = device

    def either(self, first: bytes, second: bytes) -> bytes:
        """The face that the detector suspects more. A NaN is not passed over."""
        outputs = self._loader.network.outputs
        score = outputs.get("log_odds", outputs["fake"])
        rows = np.frombuffer(first + second, np.float32).reshape(2, -1)
        return second if rows[:, score][:, 0].argmax() else first

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        model, precision = self._loader.model, self._loader.precision
        assert model is not None
        crops = cropper(model.crop, samples, as_tensor=model.in_torch)
        with ExitStack() as stack:
            if precision != "float32":
                from ..networks.precision import reduced

                stack.enter_context(turn_on(self._device))  # TF32 is a switch for all threads
                stack.enter_context(reduced(precision, self._device))
            rows = np.asarray(model.forward(crops), np.float32)
        if rows.ndim != 2 or len(rows) != len(samples) or not rows.size:
            raise InputError(
                f"{self._loader.name} gave shape {rows.shape} for {len(samples)} crops, "
                "not a row for each"
            )
        return [row.tobytes() for row in rows]


def load_model(network: Network, cache: Cache, device: str, exported: bool) -> Model:
    if exported and isinstance(network, TorchNetwork):
        from ..networks.exported import exported_forward

        crop = network.graph_crop()
        assert crop is not None
        made_by = plugin_code(network), code_key("hifibench.networks.exported")
        graphs = cache.table("graphs", fingerprint(network, cache), made_by)

        def build() -> nn.Module:
            return network.build(obtain(network))[1].eval()

        face = Face.around(np.array([(40, 40), (60, 40), (50, 50), (42, 60), (58, 60)]))
        shape = crop(np.zeros((100, 100, 3), np.uint8), face).shape
        model = Model(crop, exported_forward(build, shape, network.kind, graphs))
    else:
        model = network.load(obtain(network), device)
    cache.check_unchanged()
    return model
