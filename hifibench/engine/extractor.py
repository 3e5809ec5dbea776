"""One network's features: cached rows, and batches of the crops that have none yet."""

import threading
from collections.abc import Sequence

import numpy as np

from ..cache.store import Cache
from ..core.arrays import Array
from ..core.devices import backend, exports
from ..core.errors import InputError
from ..core.once import Once
from ..media.degradations import DEGRADATION_VERSION, Degradation
from ..networks.network import Model, Network, TorchNetwork
from ..weights.fetch import obtain
from ..weights.store import fingerprint
from .options import Options
from .plan import Plan
from .signatures import ENGINE_VERSION


class Extractor:
    """Thread-safe. Whichever worker fills a batch runs it, while the others go on decoding."""

    def __init__(self, name: str, plan: Plan, cache: Cache, device: str, options: Options) -> None:
        network = plan.protocol.network(name)
        self.name, self.computed = name, 0
        self._model = Once[None, Model](lambda _: load_model(network, cache, device))
        decided_by = (
            plan.networks[name],
            ENGINE_VERSION,
            DEGRADATION_VERSION,
            "float32",
            backend(device),
        )
        self._shelf = cache.shelf("features", *decided_by, lasting=network.cacheable)
        self._batch_size = options.batch_size or (4 if device == "cpu" else 128)
        self._claimed: set[str] = set()
        self._batch: dict[str, Array] = {}
        self._lock = threading.Lock()

    @property
    def model(self) -> Model:
        return self._model(None)

    def __contains__(self, key: str) -> bool:
        return key in self._shelf

    def claim(self, key: str) -> bool:
        """Whether the caller is the one who must submit this crop."""
        with self._lock:
            if key in self._claimed or key in self._shelf:
                return False
            self._claimed.add(key)
            return True

    def submit(self, key: str, crop: Array) -> None:
        with self._lock:
            self._batch[key] = crop
        self.drain(self._batch_size)

    def drain(self, at_least: int = 1) -> None:
        """Run the waiting crops, if there are that many."""
        with self._lock:
            if len(self._batch) < at_least:
                return
            batch, self._batch = self._batch, {}
            self.computed += len(batch)
        rows = np.asarray(self.model.forward(np.stack(list(batch.values()))), np.float32)
        if rows.ndim != 2 or len(rows) != len(batch):
            raise InputError(
                f"{self.name} gave shape {rows.shape} for {len(batch)} crops, not a row for each"
            )
        for key, row in zip(batch, rows, strict=True):
            self._shelf.put(key, row.tobytes())
        with self._lock:
            self._claimed -= batch.keys()

    def rows(self, keys: Sequence[str]) -> Array:
        return np.frombuffer(b"".join(self._shelf.get_all(keys)), np.float32).reshape(len(keys), -1)


def load_model(network: Network, cache: Cache, device: str) -> Model:
    """The network on the quickest path that gives its numbers."""
    if exports(device) and isinstance(network, TorchNetwork) and network.exportable:
        from ..networks.exported import exported_forward

        crop, module = network.build(obtain(network))
        graphs = cache.shelf("graphs", fingerprint(network, cache))
        model = Model(crop, exported_forward(module.eval(), network.kind, graphs))
    else:
        model = network.load(obtain(network), device)
    cache.check_unchanged()
    return model


def feature_key(face_key: str, degradation: Degradation | None) -> str:
    return f"{face_key} {degradation}" if degradation else face_key
