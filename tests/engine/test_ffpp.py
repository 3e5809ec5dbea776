"""The 10K sampling, on a tree of H.264 videos whose frames carry their own numbers."""

import math
import shutil
import zipfile

import av
import cv2
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import hifibench as cli
from support.faces import (
    LIGHT_METRICS,
    frame_of,
    number_on,
    pixels_of,
    save,
    video_of,
    write_csv,
    write_splits,
    write_video,
)
from support.ffpp import PAIRS, VIDEOS, original

import hifibench
from hifibench.cache.store import Cache
from hifibench.datasets.dataset import Dataset
from hifibench.datasets.ffpp import sample_frames

# ⌊(k + ½)·n/10⌋ for the shorter lengths, 31 and 23.
FRAMES = {
    "000_003": [1, 4, 7, 10, 13, 17, 20, 23, 26, 29],
    "012_026": [1, 3, 5, 8, 10, 12, 14, 17, 19, 21],
}
PROTOCOL = {"dataset": {"kind": "ffpp"}, "metrics": LIGHT_METRICS}


def table(root, **settings):
    return Dataset.named("ffpp", root=root, **settings).pair_table(Cache())


def decoded(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def target_frames(tree):
    for pair in PAIRS:
        yield pair, decoded(original(tree, pair[:3]))


@pytest.fixture(scope="module")
def exported(tree, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported")
    cli("pairs", "ffpp", "--data", tree, "--out", out)
    return out


@given(st.integers(1, 5000), st.integers(1, 40))
def test_sampling_follows_the_definition(length, count):
    expected = {math.floor((k + 0.5) * length / count + 1e-9) for k in range(count)}
    assert sample_frames(length, count) == sorted(expected)
    assert len(expected) == min(length, count)


def test_the_sampled_frames_are_the_defined_ones_and_aaa_is_the_target(tree, exported):
    names = set()
    for group, frames in FRAMES.items():
        for target, source in (group.split("_"), group.split("_")[::-1]):
            for role, video in ("target", target), ("source", source):
                everything = decoded(original(tree, video))
                for index in frames:
                    names.add(name := f"{target}_{source}_{index:04d}")
                    pixels = pixels_of(exported / role / f"{name}.png")
                    assert number_on(pixels) == index
                    assert (pixels == everything[index]).all()
    assert set(pd.read_csv(exported / "pairs.csv")["pair_id"]) == names


def test_the_run_folder_describes_each_pair(tree):
    results = hifibench.run(PROTOCOL, data=tree, methods={"floor": {"kind": "copy-target"}})
    row = results.pairs.set_index("pair_id").loc["026_012_0008"]
    assert (row.target, row.source) == (str(original(tree, "026")), str(original(tree, "012")))
    assert (row.target_identity, row.source_identity, row.group) == ("026", "012", "012_026")
    assert (row.target_frame, row.source_frame, row.split) == (8, 8, "test")
    assert "Partial: 4 of" in results.record.notes[0]


def test_the_official_splits_give_ten_thousand_pairs(shared, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", video_of(0, 12))
    original(tmp_path, "000").parent.mkdir(parents=True)
    for number in range(1000):
        original(tmp_path, f"{number:03d}").symlink_to(clip)
    whole = table(tmp_path, splits=shared / "data/ffpp-splits")
    assert len({pair.pair_id for pair in whole.pairs}) == len(whole.pairs) == 10_000
    assert len({pair.group for pair in whole.pairs}) == 500
    assert whole.notes == []
    test = table(tmp_path, splits=shared / "data/ffpp-splits", split="test").pairs
    assert len(test) == 1400
    assert {"953_974_0000", "974_953_0011"} <= {pair.pair_id for pair in test}


def test_without_splits_partners_come_from_the_names_of_any_fakes(tree, tmp_path):
    root = shutil.copytree(
        tree, tmp_path / "tree", ignore=shutil.ignore_patterns("splits", "003_000*")
    )
    assert [pair.pair_id for pair in table(root).pairs] == [
        pair.pair_id for pair in table(tree).pairs
    ]
    with pytest.raises(hifibench.InputError, match="weights fetch ffpp-splits"):
        table(root, split="test")
    original(root, "026").unlink()
    assert {pair.group for pair in table(root).pairs} == {"000_003"}


@pytest.mark.parametrize("first", [0, 1])
def test_extracted_frames_score_as_their_videos_do(tree, tmp_path, first):
    shutil.copytree(tree / "splits", tmp_path / "splits")
    for name in VIDEOS:
        for number, pixels in enumerate(decoded(original(tree, name)), first):
            save(
                tmp_path / f"original_sequences/youtube/c23/images/{name}/{number:04d}.png",
                pixels,
                compress_level=1,
            )
    runs = [
        hifibench.run(PROTOCOL, data=root, methods={"s": {"kind": "copy-source"}})
        for root in (tree, tmp_path)
    ]
    pd.testing.assert_frame_equal(runs[0].samples, runs[1].samples)
    (tmp_path / "original_sequences/youtube/c23/images/003/0005.png").unlink()
    with pytest.raises(hifibench.InputError, match="without gaps"):
        table(tmp_path)


def test_every_layout_of_results_is_matched_by_frame_number(tree, exported, tmp_path):
    for pair, frames in target_frames(tree):
        for number, pixels in enumerate(frames):
            save(tmp_path / "frames" / pair / f"{number}.png", pixels, compress_level=1)
    videos = tree / "manipulated_sequences/FaceSwap"
    with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
        for file in videos.rglob("*.mp4"):
            archive.write(file, f"results/{file.name}")
            archive.writestr(f"__MACOSX/results/._{file.name}", "litter")
    methods = {
        "floor": {"kind": "copy-target"},
        "videos": videos,
        "frames": tmp_path / "frames",
        "images": exported / "target",
        "zip": tmp_path / "results.zip",
    }
    samples = hifibench.run(PROTOCOL, data=tree, methods=methods).samples.set_index("method")
    assert (samples["status"] == "ok").all()
    assert (samples["pose"] == 0).all()
    for name in methods:
        assert samples.loc[name, "smd2"].tolist() == samples.loc["floor", "smd2"].tolist()


@pytest.mark.parametrize("joint", "/_")
def test_frames_numbered_from_one_are_refused_until_declared(tree, tmp_path, joint):
    for pair, frames in target_frames(tree):
        for number, pixels in enumerate(frames, 1):
            save(tmp_path / f"{pair}{joint}{number:04d}.png", pixels, compress_level=1)
    with pytest.raises(hifibench.InputError, match="numbered from 1"):
        hifibench.run(PROTOCOL, data=tree, methods={"m": tmp_path})
    results = hifibench.run(
        PROTOCOL, data=tree, methods={"m": tmp_path}, set={"methods.m.first_frame": 1}
    )
    assert results.value("m", "pose") == 0


def test_a_short_result_video_has_missing_frames(tree, tmp_path):
    write_video(tmp_path / "000_003.mp4", video_of(0, 47)[:20], rate=30)
    samples = hifibench.run(PROTOCOL, data=tree, methods={"m": tmp_path}).samples
    assert sorted(samples.query("status == 'ok'")["pair_id"]) == [
        f"000_003_{n:04d}" for n in (1, 4, 7, 10, 13, 17)
    ]
    assert set(samples["status"]) == {"ok", "missing"}


@pytest.mark.parametrize(
    "inner", ["..", "original_sequences", "original_sequences/youtube/c23/videos"]
)
def test_data_a_level_too_high_or_low(tree, tmp_path, inner):
    (tmp_path / "my data é").mkdir()
    root = shutil.copytree(tree, tmp_path / "my data é" / "FaceForensics++")
    given = root.parent if inner == ".." else root / inner
    assert [pair.pair_id for pair in table(given).pairs] == [
        pair.pair_id for pair in table(tree).pairs
    ]


def test_another_compression_is_named_not_used(tree):
    with pytest.raises(hifibench.InputError, match=r"dataset\.compression=c23"):
        table(tree, compression="c40")


def test_a_file_of_source_frames(tree, tmp_path):
    rows = [{"video": pair, "source_frame": number} for number, pair in enumerate(PAIRS)]
    pairs = table(tree, source_frames=write_csv(tmp_path / "sources.csv", rows)).pairs
    assert {(pair.video, pair.source.index) for pair in pairs} == set(
        zip(PAIRS, range(4), strict=True)
    )
    with pytest.raises(hifibench.InputError, match="026_012 no frame"):
        table(tree, source_frames=write_csv(tmp_path / "sources.csv", rows[:3]))


def test_duplicate_people_count_as_one(tree, tmp_path):
    same = write_csv(tmp_path / "same.csv", [{"identity": "003", "same_as": "000"}])
    results = hifibench.run(
        PROTOCOL,
        data=tree,
        methods={"m": {"kind": "copy-target"}},
        set={"dataset.duplicates": same},
    )
    assert results.value("m", "id") == 50
    write_csv(same, [{"identity": "3", "same_as": "12"}])
    with pytest.raises(hifibench.InputError, match="lost the zeros"):
        table(tree, duplicates=same)


def test_limit_takes_whole_groups_and_changes_the_signature(tree):
    whole, part = (
        hifibench.run(PROTOCOL, data=tree, methods={"m": {"kind": "copy-target"}}, limit=n)
        for n in (None, 5)
    )
    assert part.pairs["group"].tolist() == ["000_003"] * 20
    assert not set(whole.summary["signature"]) & set(part.summary["signature"])


def test_a_pair_table_of_videos(tree, tmp_path):
    rows = [
        {
            "pair_id": name,
            "source": original(tree, s),
            "source_frame": 9,
            "target": original(tree, t),
            "target_frame": 21,
        }
        for name, t, s in [("007", "000", "003"), ("no", "003", "000")]
    ]
    write_csv(tmp_path / "pairs.csv", rows)
    (tmp_path / "p.yaml").write_text("dataset: {kind: pairs, table: pairs.csv}")
    cli("pairs", tmp_path / "p.yaml", "--out", tmp_path / "out")
    assert number_on(pixels_of(tmp_path / "out/source/007.png")) == 9
    assert number_on(pixels_of(tmp_path / "out/target/no.png")) == 21
    assert pd.read_csv(tmp_path / "out/pairs.csv")["group"].nunique() == 1


def test_a_cut_off_original_and_a_result_at_another_rate_are_noted(tree, tmp_path):
    root = shutil.copytree(tree, tmp_path / "tree")
    whole = write_video(original(root, "003"), video_of(4, 31), movflags="faststart").read_bytes()
    original(root, "003").write_bytes(whole[: len(whole) * 7 // 10])
    assert "003 is cut off" in " ".join(table(root).notes)
    write_video(tmp_path / "results/012_026.mp4", video_of(6, 46), rate=48)
    notes = hifibench.run(PROTOCOL, data=tree, methods={"m": tmp_path / "results"}).record.notes
    assert "m: Videos with neither original's length: 012_026.mp4" in " ".join(notes)


def test_videos_named_source_first_are_reported_as_exchanged(tmp_path):
    def clip(person, tilt):
        turn = cv2.getRotationMatrix2D((136, 100), tilt, 1)
        return [cv2.warpAffine(frame_of(person), turn, (256, 192))] * 3

    tilts = {0: 15, 4: -15}
    write_splits(tmp_path / "splits", test=[["000", "004"]])
    for target, source in (0, 4), (4, 0):
        write_video(original(tmp_path, f"00{target}"), clip(target, tilts[target]))
        write_video(tmp_path / f"right/00{target}_00{source}.mp4", clip(source, tilts[target]))
        write_video(tmp_path / f"wrong/00{source}_00{target}.mp4", clip(source, tilts[target]))
    results = hifibench.run(
        PROTOCOL, data=tmp_path, methods={n: tmp_path / n for n in ("right", "wrong")}
    )
    assert [method.roles_exchanged for method in results.record.methods.values()] == [False, True]


def kaggle_copy(tree, root):
    shutil.copytree(original(tree, "000").parent, root / "original")
    for method in ("FaceSwap", "Deepfakes"):
        shutil.copytree(tree / "manipulated_sequences" / method / "c23/videos", root / method)
    save(root / "DeepFakeDetection/01_02__meeting_serious__YVGY8LOK.png", frame_of(0))
    (root / "csv").mkdir()
    (root / "csv/FF++_Metadata.csv").write_text(",File Path,Label\n")
    return root


@pytest.mark.parametrize("nesting", ["", "FaceForensics++_C23", "archive/FaceForensics++_C23"])
@pytest.mark.parametrize("ending", ["", "_h264"])
def test_kaggles_layout_with_the_released_videos_beside_it(tree, tmp_path, nesting, ending):
    root = kaggle_copy(tree, tmp_path / nesting)
    shutil.copytree(tree / "splits", tmp_path, dirs_exist_ok=True)
    write_video(tmp_path / "HifiFace/docs/000_003_h264.mp4", video_of(1, 5))  # their repository
    (released := tmp_path / "FF++_HifiFace/videos").mkdir(parents=True)
    for pair in PAIRS:
        shutil.copy(root / f"Deepfakes/{pair}.mp4", released / f"{pair}{ending}.mp4")
    found, official = (hifibench.run("ffpp", data=top, only=["smd2"]) for top in (tmp_path, tree))
    pd.testing.assert_frame_equal(found.summary[:2], official.summary)
    assert found.value("HifiFace", "smd2") == found.value("Deepfakes", "smd2")
    assert found.pairs["split"].tolist() == official.pairs["split"].tolist()
    methods = found.record.methods.values()
    assert [method.own_sources for method in methods] == [True, False, True]
    assert [method.codec for method in methods] == ["h264", "h264", "its makers' own"]


def test_kaggles_copy_is_not_taken_for_another_compression(tree, tmp_path):
    root = kaggle_copy(tree, tmp_path / "FaceForensics++_C23")
    assert len(table(root / "original").pairs) == 40
    with pytest.raises(hifibench.InputError, match=r"dataset\.compression=c23"):
        table(root, compression="c40")
    nested = kaggle_copy(tree, tmp_path / "FaceForensics++_C40/FaceForensics++").parent
    assert len(table(nested, compression="c40").pairs) == 40
    with pytest.raises(hifibench.InputError, match=r"dataset\.compression=c40"):
        table(nested)


def test_deepfakebenchs_crops_are_named(tree, tmp_path):
    home = tmp_path / "rgb/FaceForensics++/original_sequences/youtube/c23"
    save(home / "frames/000/012.png", frame_of(0))
    (home / "landmarks").mkdir()
    with pytest.raises(hifibench.InputError, match="DeepfakeBench keeps aligned face crops"):
        table(tmp_path)
    with pytest.raises(hifibench.InputError, match="DeepfakeBench keeps aligned face crops"):
        hifibench.run(PROTOCOL, data=tree, methods={"m": home / "frames"})
