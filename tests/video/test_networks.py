"""The face mesh, I3D, L2CS-Net and LPIPS, and the columns that read them."""

import cv2
import lpips
import numpy as np
import pytest
import torch
from parity import seeded
from skimage.data import astronaut
from support import cli
from support.clips import clip_protocol, save_frames, swaying
from support.faces import folder_protocol, pixels_of
from support.references import random_lpips
from support.seeded_weights import add_seeded, load_stored
from support.upstream import assert_parity, shots

import hifibench
from hifibench.faces.finder import Finder, with_largest_face
from hifibench.metrics.geometry import GazeError
from hifibench.networks.i3d import load_logits
from hifibench.networks.network import Network
from hifibench.weights.store import locate


def test_gaze_follows_the_irises_and_the_mouth_a_smile(shared):
    model = Network.named("facemesh").load([shared / "weights/face_landmarker.task"], "cpu")
    london = shared / "data/london"
    still, smile = (pixels_of(next(london.glob(f"{s}/001*"))) for s in ("neutral", "smiling"))
    face = with_largest_face(still, Finder.named("mtcnn").on_device("cpu"), "cpu").face
    y, x = np.mgrid[:675, :675].astype(np.float32)
    pupils = (282.2, 315.8), (388.8, 311.8)
    near = sum(np.exp(-((np.hypot(x - a, y - b) / 16) ** 4)) for a, b in pupils)
    glance = cv2.remap(still, x - 4 * near, y, cv2.INTER_LINEAR)
    rows = model.forward(np.stack([model.crop(p, face) for p in (still, glance, smile)]))
    assert rows[1, 1] > rows[0, 1]
    # Four pixels, on an eyeball of about 19, are 12°.
    assert 6 < GazeError(kind="gaze_error").values(rows[1:2, 1:], None, rows[:1, 1:])[0] < 18
    assert abs(rows[0, 0]) < 0.02 < rows[2, 0]


def test_a_cut_off_task_is_refused(shared, tmp_path):
    whole = (shared / "weights/face_landmarker.task").read_bytes()
    (path := tmp_path / "cut.task").write_bytes(whole[:100_000])
    assert "cut off" in cli.hifibench("weights", "add", "facemesh", path, status=2).err


def test_i3d_matches_upstream():
    add_seeded("i3d")
    logits, image = load_logits(locate(Network.named("i3d"))[0], "cpu"), astronaut()

    def row(case):
        corners = case["slice"][:2] + np.outer(np.arange(16), case["step"])
        return logits(np.stack([image[y : y + 224, x : x + 224] for y, x in corners]))

    assert_parity("i3d", lambda _: np.stack([row(c) for c in seeded.fixture("i3d")["cases"]]))


def test_l2cs_matches_upstream():
    add_seeded("l2cs")
    model = load_stored("l2cs")
    assert_parity("l2cs", model.forward)
    assert model.crop(*next(shots())).shape == (448, 448, 3)


@pytest.mark.slow
def test_fvd_is_zero_only_for_the_target(tmp_path):
    add_seeded("i3d")
    clips = [save_frames(tmp_path / f"c{n}", swaying(n, 16)) for n in (0, 4)]
    metrics = {"fvd": {"kind": "frechet", "network": "i3d"}}
    protocol = clip_protocol(tmp_path, clips, metrics, methods={"floor": "copy-target"})
    results = hifibench.run(protocol, methods={"dark": lambda source, target: target // 2})
    assert results.value("floor", "fvd") == 0 < results.value("dark", "fvd")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lpips_equals_the_package_outside_the_face(tmp_path):
    torch.manual_seed(0)
    theirs = random_lpips(spatial=True)
    trunk = {f"features.{k.partition('.')[2]}": v for k, v in theirs.net.state_dict().items()}
    torch.save(trunk, tmp_path / "alexnet.pth")
    refer = Network.named("lpips").load_reference([tmp_path / "alexnet.pth"], "cpu")
    target, swap, face = swaying(0)[0], swaying(4)[0], np.s_[38:122, 70:140]
    measure = refer([target], np.array([80.0, 50, 130, 110])).measure
    mended, only_face, outside = swap.copy(), target.copy(), np.ones(swap.shape[:2], bool)
    mended[face], only_face[face], outside[face] = target[face], 0, False
    each = theirs(lpips.im2tensor(mended), lpips.im2tensor(target))[0, 0].detach().numpy()
    assert measure([swap])[0] == pytest.approx(each[outside].mean(), rel=1e-4)
    assert measure([only_face])[0] == 0
    assert np.isnan(refer([target], np.array([0.0, 0, 224, 160])).row).all()


def test_the_target_leaks_wholly_and_keeps_its_light(people):
    add_seeded("deep3d")
    metrics = {
        "leak": {"kind": "id_leakage", "network": "dlib"},
        "similarity": {"kind": "id_similarity", "network": "dlib"},
        "light": {"kind": "lighting_error", "network": "deep3d"},
    }
    methods = {"target": "copy-target", "source": "copy-source"}
    value = hifibench.run(folder_protocol(people, metrics=metrics, methods=methods)).value
    assert value("target", "leak") == pytest.approx(1)
    assert value("source", "leak") == pytest.approx(value("target", "similarity"), abs=1e-3)
    assert value("target", "light") == 0 < value("source", "light")
