"""Stand-in weights in the official files' layout. What they output is never a result."""

import tempfile
from pathlib import Path

from parity import seeded
from support.cli import hifibench

from hifibench.networks.network import Network
from hifibench.weights.store import locate, stored_folder

RINGNET_FILES = sorted((seeded.HERE / "ringnet").glob("ring_6_68641.*"))


def add_seeded(*kinds):
    """Run `weights add` for each network that the current store lacks: once a session, then."""
    for kind in kinds:
        if stored_folder(kind) is not None:
            continue
        if kind == "ringnet":
            hifibench("weights", "add", kind, *RINGNET_FILES)
            continue
        with tempfile.TemporaryDirectory() as folder:
            seeded.write(kind, Path(folder, "seeded.pth"))
            hifibench("weights", "add", kind, Path(folder, "seeded.pth"))


def load_stored(kind, **settings):
    """The network as the engine loads it."""
    network = Network.named(kind, **settings)
    return network.load(locate(network), "cpu")
