"""What the reference generators share: data, frozen helpers, masks and morphable models."""

import errno
import pickle
import shutil
import threading

import cv2
import numpy as np
import pytest
import torch
from parity import seeded
from scipy.io import savemat
from scipy.spatial.transform import Rotation
from support.faces import frame_of, save
from support.upstream import shots, slices

from hifibench import InputError
from hifibench.baselines.common import data
from hifibench.baselines.common.data import TrainingFaces
from hifibench.baselines.common.framing import Framing
from hifibench.baselines.common.frozen import Frozen
from hifibench.baselines.common.masks import Masker
from hifibench.baselines.common.settings import FaceData, Masks
from hifibench.cache.store import Cache
from hifibench.faces.align import AlignedCrop
from hifibench.faces.face import Face
from hifibench.networks.deep3d import Deep3dCrop
from hifibench.networks.network import Network, TorchNetwork
from hifibench.weights.catalogue import Resource
from hifibench.weights.fetch import obtain

SMALL = Framing(size=32)


def faces_in(root, **settings):
    with Cache() as cache:
        return TrainingFaces(root, FaceData(**settings), SMALL, cache, "cpu")


def tensor_of(pixels):
    return torch.tensor(pixels).permute(2, 0, 1)[None] / 255


@pytest.fixture
def tddfa(miniature):
    return Network.named("3ddfa", files=[miniature / "3ddfa.pth", miniature / "3ddfa.pkl"])


def test_pairs_are_alike_at_the_stated_share_and_never_otherwise(miniature):
    faces, random = faces_in(miniature / "faces"), np.random.default_rng(0)
    draws = [faces.pairs(random, 3, 0.5) for _ in range(400)]
    for sources, targets, alike in draws:  # each person has two images
        assert (sources // 2 == targets // 2).tolist() == [True] * alike + [False] * (3 - alike)
    assert np.mean([alike for *_, alike in draws]) == pytest.approx(1.5, abs=0.1)
    assert len({(s, t) for draw in draws for s, t in zip(*draw[:2], strict=True)}) == 8 * 7


def test_a_folder_is_a_person_only_if_its_faces_agree(tmp_path):
    for shot in range(5):
        for folder, person in {
            "00000": 10 + shot,
            "01000": 20 + shot,
            "a": 0,
            "b": 1,
            "c": 2,
        }.items():
            save(tmp_path / folder / f"{shot}.png", frame_of(person, shot))
    framing = Framing(size=128)
    with Cache() as cache:
        faces = TrainingFaces(tmp_path, FaceData(mirror=True), framing, cache, "cpu")
        faces.identities(Frozen(Network.named("dlib"), framing))
    sources, targets, _ = faces.pairs(np.random.default_rng(0), 500, 1)
    assert (sources // 10 == targets // 10).all()
    assert set((targets // 10)[sources != targets]) == {2, 3, 4}


def test_derived_values_keep_their_faces_when_decoded_side_by_side(miniature, monkeypatch):
    faces, decode, threads = faces_in(miniature / "faces"), data.decode_image, set()
    expected = faces.images(range(8))

    def noted(stream):
        threads.add(threading.current_thread())
        return decode(stream)

    monkeypatch.setattr(data, "decode_image", noted)
    assert torch.equal(faces.derived("copies", 1, lambda images, _: images)(range(8)), expected)
    assert threads and threading.current_thread() not in threads


def test_a_failing_disk_does_not_leave_images_out_for_good(miniature, monkeypatch, empty_cache):
    def failing(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="Input/output"):
        patch.setattr("PIL.Image.open", failing)
        faces_in(miniature / "faces")
    assert len(faces_in(miniature / "faces")) == 8


def test_an_image_replaced_after_hashing_is_not_kept_under_its_old_hash(
    miniature, tmp_path, monkeypatch, empty_cache
):
    root = shutil.copytree(miniature / "faces", tmp_path / "faces")
    first, read = min(root.glob("*/*")), data._read

    def replaced_just_before(path):
        return read(save(path, frame_of(9)) if path == first else path)

    monkeypatch.setattr(data, "_read", replaced_just_before)
    with pytest.raises(InputError, match="changed during the run"):
        faces_in(root)


def test_faces_are_aligned_and_encoded_once(miniature, monkeypatch):
    def chins(faces, compute):
        lookup = faces.derived("chins", 1, compute)
        faces._cache.flush()
        return lookup([3, 0])

    first = faces_in(miniature / "faces")
    expected = chins(first, lambda images, points: images[:, :, -1])
    assert torch.equal(expected, first.images([3, 0])[:, :, -1])
    assert (first.points(range(8)) - torch.tensor(SMALL.crop().template)).abs().max() < 2
    monkeypatch.setattr(AlignedCrop, "__call__", None)
    assert torch.equal(chins(faces_in(miniature / "faces"), None), expected)


def test_unusable_images_are_left_out_and_a_replaced_one_is_seen(miniature, tmp_path):
    root = shutil.copytree(miniature / "faces", tmp_path / "faces")
    before = faces_in(root)
    save(root / "p0" / "blank.png", np.zeros((200, 200, 3), np.uint8))
    (root / "p1" / "broken.jpg").write_bytes(b"not an image")
    assert faces_in(root).fingerprint == before.fingerprint
    save(root / "p0" / "0.png", frame_of(9))
    assert faces_in(root).fingerprint != before.fingerprint
    with pytest.raises(InputError, match="found 0"):
        faces_in(root, smallest=193)


def test_the_london_layout_is_not_two_people(tmp_path):
    for person in range(3):
        for shot, name in enumerate(("neutral", "smiling")):
            save(tmp_path / name / f"00{person}.png", frame_of(person, shot))
    faces = faces_in(tmp_path, people="001..002", mirror=True)
    assert (faces.people, len(faces)) == (("001", "002"), 8)
    save(tmp_path / "neutral" / "001.png", frame_of(1)[:, ::-1])
    assert torch.equal(faces_in(tmp_path, people="001..002").images([0]), faces.images([1]))


class Deep3dInput(TorchNetwork):
    def build(self, files):
        return Deep3dCrop(), torch.nn.Identity()


@pytest.mark.parametrize("size", [256, 512])
def test_recropping_gives_each_network_its_own_crop(tddfa, size):
    framing = Framing(size=size)
    crop = cv2.GaussianBlur(framing.crop()(*next(shots())), (0, 0), size / 256)
    face = Face.around(np.array(framing.crop().template))
    for network in (Network.named("dlib"), tddfa, Deep3dInput(kind="crop")):
        helper = Frozen(network, framing)
        expected = tensor_of(network.build(obtain(network))[0](crop, face))
        inside = (expected.sum(1, keepdim=True) > 0).float()  # beyond the crop, theirs is black
        error, shifted = (
            ((helper.recrop(tensor_of(pixels)) - expected) * inside).abs().mean() * 255
            for pixels in (crop, np.roll(crop, size // 128, 1))
        )
        assert error < 2 and error < shifted / 2, network.kind


def test_bisenet_matches_upstream(tmp_path):
    seeded.write("bisenet", tmp_path / "79999_iter.pth")
    parser = Frozen(Network.named("bisenet", files=tmp_path / "79999_iter.pth"), None)
    spec = seeded.fixture("bisenet")
    for case in spec["cases"]:
        logits = parser(tensor_of(slices([case])[0]))[0][:, case["rows"]][:, :, case["cols"]]
        np.testing.assert_allclose(logits, case["expected"]["logits"], 0, spec["tolerance"])


def test_a_parsed_mask_keeps_the_face_labels_and_is_dilated():
    labels = torch.full((1, 512, 512), 17)  # hair
    labels[:, 128:256, 128:256], labels[:, 384:] = 10, 14  # a nose and a neck
    logits = torch.nn.functional.one_hot(labels, 19).permute(0, 3, 1, 2)
    mask = Masker(Masks(dilation=2 / 32), SMALL, lambda _: logits)(torch.zeros(1, 3, 32, 32))
    expected = torch.zeros(1, 1, 32, 32)
    expected[..., 6:18, 6:18] = 1
    assert torch.equal(mask, expected)


def test_a_landmark_mask_follows_the_face():
    framing = Framing(size=64)
    masker, images = Masker(Masks(), framing), torch.zeros(1, 3, 64, 64)
    points = torch.tensor([framing.crop().template])
    mask = masker(images)
    assert all(mask[0, 0, y, x] for x, y in points[0].int()) and 0.15 < mask.mean() < 0.35
    assert torch.equal(masker(images, points + torch.tensor([5, 0])), mask.roll(5, 3))


def test_basel_landmarks_are_those_of_the_whole_mesh(tmp_path):
    random = np.random.default_rng(0)
    sizes = {"meanshape": (1, 300), "idBase": (300, 80), "exBase": (300, 64)}
    model = {key: random.normal(0.02, 0.05, size) for key, size in sizes.items()}
    vertices, rows = random.permutation(100)[:68], random.normal(0, 0.5, 257)
    savemat(tmp_path / "basel.mat", model | {"keypoints": vertices[None] + 1})
    mean = model["meanshape"].reshape(-1, 3)
    offsets = model["idBase"] @ rows[:80] + model["exBase"] @ rows[80:144]  # Equation 1
    mesh = mean - mean.mean(0) + offsets.reshape(-1, 3)
    x, y, z = (Rotation.from_euler("xyz", rows[224:227]).apply(mesh) + rows[254:])[vertices].T
    expected = np.column_stack([112 + 1015 * x / (10 - z), 112 - 1015 * y / (10 - z)])
    with torch.autocast("cpu"):
        got = Resource.named("basel").read(tmp_path / "basel.mat")(torch.tensor(rows[None]))
    np.testing.assert_allclose(got[0], expected, atol=1e-3)


def test_3ddfa_landmarks_are_those_of_the_whole_mesh(tddfa, tmp_path):
    random = np.random.default_rng(0)
    sizes = {"u": (300, 1), "w_shp": (300, 40), "w_exp": (300, 10)}
    model = {key: random.normal(size=size) for key, size in sizes.items()}
    vertices, rows = random.permutation(100)[:68], random.normal(size=65)
    keypoints = np.arange(300).reshape(-1, 3)[vertices].ravel()
    (tmp_path / "bfm.pkl").write_bytes(pickle.dumps(model | {"keypoints": keypoints}, protocol=4))
    values = rows[:62] * np.linspace(0.1, 0.2, 62) + np.linspace(1, 2, 62)
    mesh = model["u"][:, 0] + model["w_shp"] @ values[12:52] + model["w_exp"] @ values[52:]
    x, y, _ = values[:12].reshape(3, 4) @ np.vstack([mesh.reshape(3, -1, order="F"), np.ones(100)])
    basis = Resource.named("3ddfa-basis", files=tmp_path / "bfm.pkl")
    got = basis.landmarks(Frozen(tddfa, None))(torch.tensor(rows[None]))
    np.testing.assert_allclose(got[0], np.column_stack([x - 1, 120 - y])[vertices], atol=1e-3)


@pytest.mark.parametrize("kind", ["basel", "3ddfa-basis", "vgg16", "vgg19", "resnet18"])
def test_a_foreign_file_is_refused(miniature, kind):
    with pytest.raises(InputError, match=r"3ddfa\.p"):
        Resource.named(kind).check([miniature / ("3ddfa.pkl" if "ba" in kind else "3ddfa.pth")])


def test_resnet_features_are_timms(miniature):
    import timm
    from safetensors.torch import load_file

    file = miniature / "resnet18.safetensors"
    reference = timm.create_model("resnet18", features_only=True).eval()
    reference.load_state_dict({k: t for k, t in load_file(file).items() if not k.startswith("fc")})
    images, backbone = torch.rand(2, 3, 32, 32), Resource.named("resnet18", files=file)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    expected = reference((images - mean) / deviation)
    torch.testing.assert_close(backbone.features(range(5))(images), expected)
    same, other = backbone.distance()(images, images[:1].expand_as(images))
    assert abs(same) < 1e-5 and other > 0.01
