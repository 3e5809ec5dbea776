"""`transforms: auto`, against the matrices that cut the crops."""

import cv2
import numpy as np
import pytest
from support.faces import pixels_of, save, write_csv

import hifibench

METRICS = {
    "similarity": {"kind": "id_similarity", "network": "dlib"},
    "background": "background_ssim",
}
PROTOCOL = {"dataset": {"kind": "london", "count": 6}, "metrics": METRICS}
# Side, width in the frame and degrees: tight, as loose as FFHQ's, and enlarged.
CUTS = [(112, 300, 3), (256, 620, -4), (512, 380, 0)]


def test_crops_are_located_and_wrong_ones_fail(shared, tmp_path):
    data = shared / "data" / "london"

    def run(methods):
        return hifibench.run(PROTOCOL, data=data, methods=methods)

    pairs, rows = run({"same": {"kind": "copy-target"}}).pairs.to_dict("records"), []
    mask = cv2.ellipse(np.zeros((675, 675, 1), np.uint8), (337, 370), (85, 110), 0, 0, 360, 1, -1)
    swaps = [np.where(mask, *(pixels_of(data / p[r]) for r in ("source", "target"))) for p in pairs]
    for pair, swap, (side, width, angle) in zip(pairs, swaps, CUTS + CUTS, strict=True):
        matrix = cv2.getRotationMatrix2D((337, 340), angle, side / width)
        matrix[:, 2] += side / 2 - np.array([337, 340])
        crop = cv2.warpAffine(swap, matrix, (side, side))
        save(tmp_path / "crops" / f"{pair['pair_id']}.jpg", crop, quality=85)
        cells = {f"m{y}{x}": value for (y, x), value in np.ndenumerate(matrix)}
        rows.append({"pair_id": pair["pair_id"], "width": side, "height": side, **cells})
    files = [tmp_path / "crops" / f"{pair['pair_id']}.jpg" for pair in pairs]
    save(files[3], cv2.resize(swaps[3], (600, 600)), quality=85)  # a whole frame
    files[4].write_bytes(files[0].read_bytes())  # a crop of another target
    save(files[5], np.full((112, 112, 3), 240, np.uint8))  # which a plain wall would fit

    crops = {"kind": "files", "path": tmp_path / "crops"}
    with pytest.raises(hifibench.InputError, match=r"--set methods\.ours\.transforms=auto"):
        run({"ours": crops})
    table = write_csv(tmp_path / "transforms.csv", rows)
    samples = run(
        {n: crops | {"transforms": t} for n, t in [("auto", "auto"), ("m", table)]}
    ).samples
    auto, known = (samples[samples["method"] == name] for name in ("auto", "m"))
    assert auto["status"].tolist() == ["ok"] * 4 + ["mismatched"] * 2
    # A shift of half a pixel costs more SSIM than this.
    assert np.allclose(auto["background"][:4], known["background"][:4], atol=5e-4, rtol=0)
    assert np.allclose(auto["similarity"][:4], known["similarity"][:4], atol=0.02, rtol=0)
