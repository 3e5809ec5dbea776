"""Which face is scored, and results that are crops or of another size."""

import shutil

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from skimage.data import astronaut
from skimage.transform import SimilarityTransform
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of, orl, pixels_of, save, write_csv
from support.references import facenet_mtcnn

import hifibench
from hifibench.faces.align import ARCFACE_112, paste_back, portrait
from hifibench.faces.face import Face, largest
from hifibench.faces.finder import Finder
from hifibench.faces.warps import similarity, transform
from hifibench.networks.landmarks import MEAN_FACE
from hifibench.networks.network import Network
from hifibench.weights.store import locate

FLOOR = {"floor": {"kind": "copy-target"}}


def export(root, folder, *options):
    (path := folder / "p.yaml").write_text(yaml.safe_dump(folder_protocol(str(root))))
    cli("pairs", path, "--out", folder / "export", *options)
    return folder / "export"


@given(st.integers(0, 2**32 - 1))
def test_the_similarity_fit_is_scikit_images(seed):
    points = np.random.default_rng(seed).normal(np.array(ARCFACE_112) * 3, 20)
    expected = SimilarityTransform.from_estimate(points, np.array(ARCFACE_112)).params[:2]
    np.testing.assert_allclose(similarity(points, np.array(ARCFACE_112)), expected, atol=1e-8)


@given(
    st.floats(-3, 3), st.floats(0.5, 4), st.floats(-50, 400), st.sampled_from(["arcface", "ffhq"])
)
def test_a_crop_pasted_back_restores_the_frame(angle, scale, shift, template):
    frame = cv2.GaussianBlur(astronaut(), (0, 0), 4)
    move = SimilarityTransform(scale=scale, rotation=angle, translation=(shift, 200))
    face, crop = Face.around(move(np.array(ARCFACE_112) - 56)), portrait(template, 256)
    np.testing.assert_allclose(
        transform(face.points, crop.matrix(face)).mean(0), np.mean(crop.template, 0)
    )
    restored = paste_back(crop(frame, face), frame, crop.matrix(face))
    assert np.abs(restored.astype(int) - frame).mean() < 0.6


@pytest.mark.parametrize("template", ["arcface", "ffhq"])
def test_exported_crops_handed_back_score_as_copy_target(people, tmp_path, template):
    folder = export(people, tmp_path, "--align", template, "--size", 256)
    for file in (folder / "target").iterdir():
        save(
            tmp_path / "doubled" / file.name,
            cv2.resize(pixels_of(file), (512, 512), interpolation=cv2.INTER_CUBIC),
        )
    shutil.copy(folder / "transforms.csv", tmp_path / "doubled")
    back = {"kind": "files", "path": folder / "target", "transforms": folder / "transforms.csv"}
    function = hifibench.Function(lambda source, target: target, align=template)
    results = hifibench.run(
        folder_protocol(people),
        methods={**FLOOR, "back": back, "doubled": tmp_path / "doubled", "function": function},
    )
    for name in ("back", "doubled", "function"):
        assert results.value(name, "id") == 0
        assert results.value(name, "pose") < 2.5
        assert results.value(name, "smd2") == pytest.approx(results.value("floor", "smd2"), rel=0.1)
        assert results.value(name, "similarity") == pytest.approx(
            results.value("floor", "similarity"), abs=0.02
        )
    assert results.value("function", "smd2") == pytest.approx(results.value("back", "smd2"))


@pytest.mark.parametrize("template", ["arcface", "ffhq"])
@pytest.mark.parametrize("size", [(256, 192), (320, 320)])
def test_undeclared_crops_are_refused(tmp_path, template, size):
    for person in range(3):
        save(tmp_path / f"data/{person}.png", frame_of(person, size=size))
    folder = export(tmp_path / "data", tmp_path, "--align", template)
    with pytest.raises(hifibench.InputError, match=r"methods\.m\.transforms"):
        hifibench.run(folder_protocol(tmp_path / "data"), methods={"m": folder / "target"})


def test_an_export_never_overwrites_other_files(people, tmp_path):
    folder = export(people, tmp_path)
    export(people, tmp_path)
    assert (
        "choose another --out"
        in cli("pairs", tmp_path / "p.yaml", "--out", folder, "--align", "ffhq", status=2).err
    )


def test_results_at_another_size_are_scored_and_recorded(people):
    results = hifibench.run(
        folder_protocol(people),
        methods={"m": lambda source, target: cv2.resize(source, None, fx=2, fy=2)},
    )
    assert results.value("m", "id") == 100
    assert results.record.methods["m"].scale == 2


def test_stretched_results_are_refused(people):
    with pytest.raises(hifibench.InputError, match="another aspect ratio"):
        hifibench.run(
            folder_protocol(people), methods={"m": lambda s, t: cv2.resize(t, (320, 180))}
        )


def test_the_largest_real_face_and_the_swap_that_overlaps_it(tmp_path):
    def two(main, bystander, zoom=0.8):
        frame = frame_of(main, size=(448, 224), left=20)
        frame[:, 224:] = frame_of(bystander, size=(224, 224), left=40, zoom=zoom)
        return frame

    for person in range(3):
        save(tmp_path / f"data/{person}.png", two(person, 9))
        name = f"{person}_{(person + 1) % 3}.png"
        save(tmp_path / "right" / name, two((person + 1) % 3, 9, zoom=1.6))
        gone = two(person, (person + 1) % 3)
        gone[:, :224] = 0
        save(tmp_path / "gone" / name, gone)
    results = hifibench.run(
        folder_protocol(tmp_path / "data"), methods={n: tmp_path / n for n in ("right", "gone")}
    )
    assert results.value("right", "similarity") > 0.95
    assert results.record.methods["gone"].statuses["no_face"] == 3


def test_a_doubtful_face_does_not_outweigh_a_sure_one():
    frame = frame_of(0, size=(640, 320), left=20)
    frame[:, 280:] = cv2.resize(frame_of(1, size=(180, 200), left=30), (360, 320))
    finder, seen = Finder.named("mtcnn"), set()
    find = finder.load(locate(finder), "cpu")
    whole = frame[:, 280:].astype(float)
    random = np.random.default_rng(0)
    for sigma in range(10, 70):  # blotches cover the larger face until the finder is unsure of it
        blotches = cv2.resize(random.normal(0, sigma, (40, 45, 3)), (360, 320))
        frame[:, 280:] = (whole + blotches).clip(0, 255)
        faces = find(frame)
        if larger := [face for face in faces if face.box[0] > 280]:
            seen.add(larger[0].doubtful)
            assert (largest(faces) is larger[0]) != larger[0].doubtful
    assert seen == {False, True}


def test_a_sole_face_elsewhere_counts_if_the_target_has_one(tmp_path):
    for person in range(2):
        save(tmp_path / f"{person}.png", frame_of(person, size=(448, 192), left=20))
    results = hifibench.run(
        folder_protocol(tmp_path),
        methods={"m": lambda source, target: np.roll(source, 280, axis=1)},
    )
    assert results.value("m", "id") == 100


def test_tight_crops_and_small_faces_are_found():
    finder = Finder.named("mtcnn")
    find, plain = finder.load(locate(finder), "cpu"), facenet_mtcnn(min_face_size=40)
    brow_to_chin = [cv2.resize(orl(person)[38:104, 16:78], (256, 256)) for person in range(20)]
    hard = [crop for crop in brow_to_chin if plain.detect(crop)[0] is None]
    assert sum(bool(find(crop)) for crop in hard) >= 0.75 * len(hard) > 4
    assert len(find(frame_of(1, size=(1280, 720), zoom=0.5))) == 1


def test_landmarks_from_a_file_stand_in_where_no_face_is_found(people, tmp_path):
    data = shutil.copytree(people, tmp_path / "data")
    drawing = np.random.default_rng(0).integers(100, 120, (192, 256, 3), np.uint8)
    save(data / "p00.png", drawing)
    points = {
        f"{axis}{n}": v
        for n, point in enumerate(ARCFACE_112, 1)
        for axis, v in zip("xy", point, strict=True)
    }
    table = write_csv(tmp_path / "points.csv", [{"image": "p00.png", **points}])
    methods = {"m": lambda source, target: target}
    assert (
        hifibench.run(folder_protocol(data), methods=methods)
        .record.methods["m"]
        .statuses["excluded"]
        == 2
    )
    results = hifibench.run(
        folder_protocol(data), methods=methods, set={"dataset.landmarks": table}
    )
    assert set(results.samples["status"]) == {"ok"}


def test_reusing_the_targets_landmarks_scores_even_a_blank(people):
    results = hifibench.run(
        folder_protocol(people, swap_faces="target"), methods={"m": lambda s, t: 0 * t}
    )
    assert set(results.samples["status"]) == {"ok"}
    assert results.value("m", "smd2") == 0


def test_exchanged_roles_are_noticed(tmp_path):
    """Neighbours tilt their heads opposite ways, so the pose shows whose frame a result is on."""

    def tilted(person, pose_of):
        turn = cv2.getRotationMatrix2D((136, 100), 25 * (-1) ** pose_of, 1)
        return cv2.warpAffine(frame_of(person), turn, (256, 192))

    for target, source in (0, 1), (1, 2), (2, 3), (3, 0):
        save(tmp_path / f"data/{target}.png", tilted(target, target))
        save(tmp_path / f"right/{target}_{source}.png", tilted(source, target))
        save(tmp_path / f"wrong/{target}_{source}.png", tilted(target, source))
    methods = {
        **FLOOR,
        "ceiling": {"kind": "copy-source"},
        **{n: tmp_path / n for n in ("right", "wrong")},
    }
    results = hifibench.run(
        folder_protocol(tmp_path / "data"), methods=methods, out=tmp_path / "run"
    )
    assert [name for name, m in results.record.methods.items() if m.roles_exchanged] == ["wrong"]
    assert "exchanged" in cli("report", tmp_path / "run").out


@pytest.mark.parametrize("angles", [(20, 0, 0), (0, -15, 0), (0, 0, 30), (25, 10, -12)])
def test_pose_from_five_points(angles):
    yaw, pitch, roll = angles
    turned = Rotation.from_euler("ZYX", [roll, yaw, pitch], degrees=True).apply(MEAN_FACE)
    points = turned[:, :2] * (90, -90) + 200
    found = Network.named("landmarks").load([], "cpu").forward(points[None])
    np.testing.assert_allclose(found[0], angles, atol=1e-3)


def test_smd2_by_hand():
    grey = np.array([[10, 30, 0], [20, 25, 0], [200, 20, 0]], np.uint8)
    forward = Network.named("smd2").load([], "cpu").forward
    assert forward(np.dstack([grey] * 3)[None])[0, 0] == pytest.approx(
        (10 * 20 + 5 * 30 + 180 * 5 + 5 * 25) / 9
    )
    red = np.zeros((1, 2, 2, 3), np.uint8)
    red[0, 0, 0, 0] = 100
    assert forward(red)[0, 0] == 30 * 30 / 4  # red weighs 0.299
