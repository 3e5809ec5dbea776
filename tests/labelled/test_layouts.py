"""Each set, as its makers ship it, gives scikit-learn's figures."""

import json

import pytest
from support import labelled
from support.faces import write_csv
from support.labelled import (
    KINDS,
    LAYOUTS,
    figures,
    protocol_of,
    reference,
    score_table,
    scores_for,
    touch,
)

import hifibench
from hifibench import InputError


def run(root, dataset, scores, level="video", kinds=KINDS, **options):
    table = score_table(root.parent / "scores.csv", scores)
    return hifibench.run(protocol_of(dataset, {"d": table}, kinds, level), data=root, **options)


def expected(truth, scores):
    return pytest.approx(reference([t[1] for t in truth], [scores[t[0]] for t in truth]))


@pytest.mark.parametrize("extra", ["", "videos/"])
@pytest.mark.parametrize("kind", [*LAYOUTS, "dfdc-train"])
def test_published_sets(tmp_path, kind, extra):
    truth = LAYOUTS.get(kind, labelled.dfdc_train)(root := tmp_path / "set", extra)
    dataset = {"kind": kind} if kind in LAYOUTS else {"kind": "dfdc", "split": "train"}
    results = run(root, dataset, scores := scores_for(truth))
    assert figures(results) == expected(truth, scores)
    assert results.value("all", "d_auc") > 55  # so flipped labels give another figure
    assert set(results.summary.query("method == 'all'")["n_expected"]) == {len(truth)}
    groups = results.pairs.set_index("target")["group"].to_dict()
    links = {(groups[str(root / name)], group) for name, _, group in truth}
    assert len(links) == len(dict(links)) == len({group for _, group in links})
    assert any(note.startswith("Partial: ") for note in results.record.notes)


def test_each_method_is_set_against_every_real_video(tmp_path):
    truth = labelled.dfdcp(root := tmp_path / "set")
    results = run(root, {"kind": "dfdcp"}, scores := scores_for(truth))
    assert list(results.record.methods) == ["all", "method_A", "method_B"]
    for method in ("method_A", "method_B"):
        own = [t for t in truth if not t[1] or t[0].startswith(method)]
        assert figures(results, method) == expected(own, scores)
        assert results.record.methods[method].statuses["ok"] == 2 * len(own)


def test_a_whole_copy_is_not_partial_and_a_short_one_is(tmp_path):
    names = [(f"real/{n:04d}.mp4", False) for n in range(49)]
    truth = touch(
        root := tmp_path / "set", names + [(f"fake/{n:04d}_fake.mp4", True) for n in range(49)]
    )
    assert not run(root, {"kind": "uadfv"}, scores_for(truth), kinds=["auc"]).record.notes
    (root / truth[0][0]).unlink()
    (note,) = run(root, {"kind": "uadfv"}, scores_for(truth), kinds=["auc"]).record.notes
    assert note.startswith("Partial: 48 of UADFV's 49 real videos")


def test_a_celeb_df_list_that_was_turned_round_is_refused(tmp_path):
    truth = labelled.celeb_df(root := tmp_path / "set")
    (root / "List_of_testing_videos.txt").write_text("0 Celeb-real/id1_0001.mp4\n")
    with pytest.raises(InputError, match="1 is real"):
        run(root, {"kind": "celeb-df"}, scores_for(truth))


def deepfakebench_tree(root, name, labels, nested):
    """Its lists are unsorted, and may come from Windows. Returns the crops' truth."""
    truth, content = [], {}
    for label, (folder, fake, videos) in labels.items():
        listed = {}
        for video in videos:
            crops = [f"{name}/{folder}/frames/{video}/{n:03d}.png" for n in (10, 2)]
            truth += touch(root, [(f"rgb/{crop}", fake) for crop in crops])
            listed[video] = {"label": label, "frames": [c.replace("/", "\\") for c in crops]}
        content[label] = {"train": {}, "test": {"c23": listed, "c40": {}} if nested else listed}
    (root / "dataset_json").mkdir(exist_ok=True)
    (root / "dataset_json" / f"{name}.json").write_text(json.dumps({name: content}))
    return truth


def test_deepfakebench_keeps_namesakes_apart(tmp_path):
    fakes = [f"00{n}_00{n + 1}" for n in range(5)]
    labels = {
        "FF-real": ("youtube/c23", False, [f"00{n}" for n in range(5)]),
        "FF-DF": ("Deepfakes/c23", True, fakes),
        "FF-NT": ("NeuralTextures/c23", True, fakes),
    }
    truth = deepfakebench_tree(root := tmp_path / "set", "FaceForensics++", labels, nested=True)
    scores, dataset = scores_for(truth), {"kind": "deepfakebench"}
    assert figures(run(root, dataset, scores, "frame")) == expected(truth, scores)
    results = run(root, dataset, scores)
    means = {
        a[0]: (scores[a[0]] + scores[b[0]]) / 2
        for a, b in zip(truth[::2], truth[1::2], strict=True)
    }
    assert figures(results) == expected(truth[::2], means)
    assert results.pairs["group"].nunique() == 5
    assert list(results.record.methods) == ["all", "FF-DF", "FF-NT"]


def test_cross_dataset_falls_back_on_deepfakebench(tmp_path):
    labels = {
        "UADFV_Real": ("real", False, ["0001", "0002"]),
        "UADFV_Fake": ("fake", True, ["0001_fake"]),
    }
    truth = deepfakebench_tree(root := tmp_path / "set", "UADFV", labels, nested=False)
    results = run(root, {"kind": "cross-dataset"}, scores := scores_for(truth), "frame")
    assert figures(results, "uadfv") == expected(truth, scores)


def test_cross_dataset_equals_each_own_run(tmp_path):
    root = tmp_path / "sets"
    truths = {kind: build(root / f"set{n}") for n, (kind, build) in enumerate(LAYOUTS.items())}
    touch(root / "mine", [("real/a.mp4",), ("fake/a.mp4",), ("labels.csv",)])  # no published set
    paths = [(root / f"set{n}" / t[0], t[1]) for n, own in enumerate(truths.values()) for t in own]
    scores = scores_for(paths)
    cross = run(root, {"kind": "cross-dataset"}, scores, kinds=["auc"]).summary.set_index("method")
    assert list(cross.index) == list(LAYOUTS)
    assert cross["ci_low"].notna().any()
    columns = ["value", "ci_low", "ci_high", "n_expected", "n_scored"]
    for n, kind in enumerate(LAYOUTS):
        own = run(root / f"set{n}", {"kind": kind}, scores, kinds=["auc"]).summary.iloc[0]
        assert own[columns].astype(float).equals(cross.loc[kind, columns].astype(float))
    one = run(root / "set0", {"kind": "cross-dataset"}, scores, kinds=["auc"])
    assert list(one.record.methods) == ["celeb-df"]
    few = run(root, {"kind": "cross-dataset"}, scores, kinds=["auc"], limit=1)
    assert few.pairs.groupby("set")["label"].nunique().to_dict() == dict.fromkeys(LAYOUTS, 2)
    assert len(few.pairs) < len(paths)


def test_own_folders(tmp_path):
    names = [(f"test/Real/{n}.png", False) for n in range(6)]
    names += [(f"test/FAKE/{method}/{n}.jpg", True) for method in "ab" for n in range(5)]
    truth = touch(root := tmp_path / "set", names)
    touch(root, [("train/real/0.png",), ("test/Real/._0.png",)])
    results = run(root, {"kind": "labelled", "split": "test"}, scores := scores_for(truth), "frame")
    assert figures(results) == expected(truth, scores)
    assert figures(results, "b") == expected(truth[:6] + truth[11:], scores)


def test_subfolders_under_both_labels_are_not_methods(tmp_path):
    names = [
        (f"{label}/v{n}/{k}.png", label == "fake")
        for label in ("real", "fake")
        for n in range(3)
        for k in (1, 2)
    ]
    scores = scores_for(touch(root := tmp_path / "set", names))
    results = run(root, {"kind": "labelled"}, scores, kinds=["auc"])
    assert (list(results.record.methods), results.pairs["group"].nunique()) == (["all"], 3)
    assert "dataset.subfolders" in results.record.notes[0]
    results = run(root, {"kind": "labelled", "subfolders": "videos"}, scores, kinds=["auc"])
    assert results.summary["n_expected"].tolist() == [6]


@pytest.mark.parametrize(("real", "fake"), [("1", "0"), ("0.0", "1.0"), ("FALSE", "TRUE")])
def test_bare_labels_are_never_guessed(tmp_path, real, fake):
    truth = touch(root := tmp_path / "set", [(f"{n}.mp4", n % 3 > 0) for n in range(9)])
    rows = [{"path": n, "label": fake if f else real} for n, f in truth + truth[:1] * 3]
    dataset, scores = (
        {"kind": "labelled", "table": write_csv(root / "t.csv", rows)},
        scores_for(truth),
    )
    with pytest.raises(InputError, match=r"dataset\.fake_label"):
        run(root, dataset, scores)
    results = run(
        root, dataset | {"fake_label": True if fake == "TRUE" else int(float(fake))}, scores
    )
    assert figures(results) == expected(truth, scores)
    assert results.record.notes == ["Listed more than once, and counted once: 0.mp4."]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"path": "a.mp4", "label": "fake"}, "both as real and as fake"),
        ({"path": "gone.mp4", "label": "fake"}, "t.csv:4: .* called gone.mp4"),
        ({"path": "b.mp4", "label": "fkae"}, "needs two labels"),
    ],
)
def test_faulty_tables(tmp_path, row, message):
    truth = touch(root := tmp_path / "set", [("a.mp4", False), ("b.mp4", True)])
    rows = [{"path": "a.mp4", "label": "Real"}, {"path": "b.mp4", "label": "FAKE"}, row]
    with pytest.raises(InputError, match=message):
        run(root, {"kind": "labelled", "table": write_csv(root / "t.csv", rows)}, scores_for(truth))


def test_a_list_longer_than_the_makers_is_not_passed_off_as_theirs(tmp_path):
    names = [(f"Celeb-synthesis/id{n}_id0_0000.mp4", True) for n in range(341)]
    names += [(f"Celeb-real/id{n}_0000.mp4", False) for n in range(2)]
    truth = touch(root := tmp_path / "set", names[338:])
    lines = "".join(f"{int(not is_fake)} {name}\n" for name, is_fake in names)
    (root / "List_of_testing_videos.txt").write_text(lines)
    notes = run(root, {"kind": "celeb-df"}, scores_for(truth), kinds=["auc"]).record.notes
    assert "lists 2 real and 341 fake videos, where Celeb-DF v2 has 178 and 340" in notes[0]
    assert not any("Celeb-DF v2's" in note for note in notes)


def test_items_that_a_table_of_scores_omits_are_counted_by_label(tmp_path):
    names = [(f"{label}/{n}.mp4", label == "fake") for label in ("real", "fake") for n in range(4)]
    truth = touch(root := tmp_path / "set", names)
    results = run(root, {"kind": "labelled"}, scores_for(truth[:-2]), kinds=["auc"])
    assert results.record.notes == [
        "2 of 4 fake and 0 of 4 real items have no score in d's table. They are left out."
    ]
