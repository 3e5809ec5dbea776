"""Shape and skin tone on London's held-out people, by judges that no recipe trains with.

python benchmarks/claims.py LONDON CHECKPOINT...

Shape is the Procrustes distance from the swap's Face Mesh to that of the source's neutral portrait,
in % of the mesh's size. Tone is the mean CIELAB colour of the nose and cheeks.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.spatial import procrustes

from hifibench.faces.align import ARCFACE_CROP
from hifibench.faces.face import FaceImage
from hifibench.faces.finder import Finder, with_largest_face
from hifibench.media.images import read_image
from hifibench.methods.method import Method, SwapInput
from hifibench.networks.facemesh import MeshCrop, load_mesh
from hifibench.networks.network import Network
from hifibench.weights.fetch import obtain

HELD_OUT, PARTNERS = 22, 3


def tone(image: FaceImage) -> np.ndarray:
    cheeks = ARCFACE_CROP(image.pixels, image.face)[60:82, 30:82]
    return cv2.cvtColor(cheeks / np.float32(255), cv2.COLOR_RGB2Lab).mean(axis=(0, 1))


def mean_of(values: pd.Series) -> str:
    """With a 95% interval that resamples the targets."""
    means = values.groupby(level=0).mean().to_numpy()
    draws = np.random.default_rng(0).choice(means, (2000, len(means))).mean(axis=1)
    return "{:.2f} [{:.2f}, {:.2f}]".format(means.mean(), *np.quantile(draws, [0.025, 0.975]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    options = parser.parse_args()
    people = pd.read_csv(options.london / "people.csv", dtype=str, index_col=0)[-HELD_OUT:]
    find, mesh = (
        Finder.named("mtcnn").on_device("cpu"),
        load_mesh(*obtain(Network.named("facemesh"))),
    )

    def portraits(kind: str) -> list[FaceImage]:
        files = sorted((options.london / kind).iterdir())[-HELD_OUT:]
        return [with_largest_face(read_image(file), find, "cpu") for file in files]

    def points(image: FaceImage) -> np.ndarray:
        return mesh(MeshCrop()(image.pixels, image.face)[None])[0]

    neutral, smiling = portraits("neutral"), portraits("smiling")
    shapes, tones = [*map(points, neutral)], [*map(tone, neutral)]
    pairs = [(t, (t + n + 1) % HELD_OUT) for t in range(HELD_OUT) for n in range(PARTNERS)]
    inputs = [SwapInput("", smiling[s], neutral[t], None, s) for t, s in pairs]
    swaps = {"copy-target": [pair.target.pixels for pair in inputs]}
    for path in options.checkpoints:
        swaps[path] = Method.named("checkpoint", path=path).inference("cpu")(inputs)
    before = None
    for name, frames in swaps.items():
        rows = {}
        for (t, s), frame in zip(pairs, frames, strict=True):
            swap = FaceImage(frame, neutral[t].face)
            shift, gap = tone(swap) - tones[t], tones[s] - tones[t]
            rows[t, s] = {
                "group": people.ethnicity.iloc[t],
                "shape": 100 * procrustes(shapes[s], points(swap))[2] ** 0.5,
                "shift": np.linalg.norm(shift),
                "lighter": shift[0],
                "source_lighter": gap[0],
            }
        table = pd.DataFrame.from_dict(rows, orient="index")
        print(f"\n{name}: shape {mean_of(table['shape'])}")
        if before is not None:
            print(f"less the row before: {mean_of(table['shape'] - before)}")
            slope = np.polyfit(table.source_lighter, table.lighter, 1)[0]
            agreement = table.source_lighter.corr(table.lighter)
            print(f"takes {slope:.0%} of the source's difference in lightness, r = {agreement:.2f}")
            print(
                "ΔE from the target:",
                table.groupby("group")["shift"].mean().astype(float).round(1).to_dict(),
            )
        before = table["shape"]


if __name__ == "__main__":
    main()
