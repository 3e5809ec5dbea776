"""Detectors in a run: the user's own, degradations, and training."""

import numpy as np
import pytest
import torch
from sklearn.metrics import average_precision_score, roc_auc_score
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of, people_folder, pixels_of, save, write_csv
from support.seeded_weights import add_seeded

import hifibench
from hifibench.cache.store import Cache
from hifibench.datasets.dataset import Dataset
from hifibench.detectors.examples import training_pairs
from hifibench.media.degradations import Degradation
from hifibench.weights.checkpoints import read_checkpoint, write_checkpoint

AUC = {"auc": {"kind": "auc", "network": "mine"}}
FLOOR = {"floor": {"kind": "copy-target"}}


class Blueness(torch.nn.Module):
    """Calls blue faces fake, with logits far beyond where probabilities tie."""

    def __init__(self):
        super().__init__()
        self.dropout = torch.nn.Dropout(0.9)

    def forward(self, images):
        colour = self.dropout(images).mean((2, 3))
        return torch.stack([colour[:, 0], colour[:, 2] + 50], dim=1)


class Roughness(torch.nn.Module):
    def forward(self, images):
        return images.diff(dim=3).abs().mean((1, 2, 3))


def blue(source, target):
    """A tint, since results with red and blue exchanged are refused."""
    return (target + np.array([0, 0, 25])).clip(0, 255).astype(np.uint8)


def test_a_torch_module_is_scored_in_evaluation_mode_and_left_as_it_was(people):
    module = Blueness().train()
    results = hifibench.run(
        folder_protocol(people, metrics={}),
        methods={"blue": blue, **FLOOR},
        detectors={"mine": module},
    )
    assert (results.value("blue", "mine_auc"), results.value("floor", "mine_auc")) == (100, 50)
    assert module.dropout.training
    assert not results.record.columns["mine_auc"].higher_is_better
    swapped = hifibench.Detector(module, channels="bgr")
    assert (
        hifibench.run(
            folder_protocol(people, metrics=AUC),
            methods={"blue": blue},
            detectors={"mine": swapped},
        ).value("blue", "auc")
        == 0
    )


def test_a_subject_leaves_the_signature_and_turns_the_direction(people):
    def column(seed, **keys):
        torch.manual_seed(seed)
        module = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Conv2d(3, 1, 1))
        return hifibench.run(
            folder_protocol(people, metrics=AUC, **keys), methods=FLOOR, detectors={"mine": module}
        ).record.columns["auc"]

    assert column(0).signature == column(0).signature != column(1).signature
    assert column(0, subject="mine").signature == column(1, subject="mine").signature
    assert column(0, subject="mine").higher_is_better


@pytest.fixture
def scored_elsewhere(people, tmp_path):
    """A protocol without sources, whose detector is a table."""
    write_csv(
        tmp_path / "pairs.csv", [{"pair_id": n, "target": people / f"p0{n}.png"} for n in range(6)]
    )
    metrics = {**AUC, "ap": {"kind": "ap", "network": "mine"}}
    protocol = {
        "dataset": {"kind": "pairs", "table": tmp_path / "pairs.csv"},
        "metrics": metrics,
        "networks": {"mine": {"kind": "scores", "files": tmp_path / "scores.csv"}},
    }

    def run(fake, real, **changes):
        rows = [
            {"method": m, "pair_id": n, "score": s}
            for m, scores in (("floor", fake), ("real", real))
            for n, s in enumerate(scores)
        ]
        write_csv(tmp_path / "scores.csv", rows)
        return hifibench.run(protocol, methods=FLOOR, set=changes)

    return run


def test_a_table_of_scores(scored_elsewhere):
    fake, real = [90, 50, 50, 70, 10], [50, 10, 20, 70, 0, 99]
    results, truth = scored_elsewhere(fake, real), ([1] * 5 + [0] * 5, fake + real[:5])
    assert results.value("floor", "auc") == pytest.approx(100 * roc_auc_score(*truth))
    assert results.value("floor", "ap") == pytest.approx(100 * average_precision_score(*truth))
    assert results.summary[["n_expected", "n_scored"]].iloc[0].tolist() == [6, 5]
    assert results.references["auc"].tolist()[:5] == real[:5]


@pytest.mark.parametrize(
    ("fake", "real", "reason"),
    [([1, "nan"], [0, 0], "NaN"), ([1, 1], [0, ""], "NaN"), ([1, 1], [], "one class")],
)
def test_undefined_figures_are_null_with_the_reason(scored_elsewhere, fake, real, reason):
    summary = scored_elsewhere(fake, real).summary
    assert summary["value"].isna().all()
    assert summary["reason"].str.contains(reason).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metrics.id": {"kind": "id_similarity", "network": "dlib"}}, "needs sources"),
        ({"sweep.metrics": "auc"}, "cannot be degraded"),
    ],
)
def test_what_a_table_cannot_answer_is_refused(scored_elsewhere, changes, cause):
    with pytest.raises(hifibench.InputError, match=cause):
        scored_elsewhere([1], [0], **changes)


def test_a_sweep_degrades_real_and_fake_alike(people):
    noisy = Degradation(kind="noise", strength=2)
    sweep = {"metrics": "auc", "strengths": [1, 5]}
    methods = {"noisy": lambda source, target: noisy(target), "same": lambda source, target: target}
    results = hifibench.run(
        folder_protocol(people, metrics=AUC, sweep=sweep, swap_faces="target"),
        methods=methods,
        detectors={"mine": Roughness()},
    )
    curves = results.sweeps.set_index(["method", "degradation", "strength"]).sort_index()["value"]
    assert len(results.summary) == 2
    assert curves["same"].tolist() == [50] * 10
    assert results.value("noisy", "auc") > 90 > 70 > curves["noisy", "blur", 5]
    assert results.sweeps["signature"].nunique() == 10


def test_equalise_passes_every_frame_through_h264_and_targets_still_give_50(tree):
    protocol = {"dataset": {"kind": "ffpp", "frames": 1}, "metrics": {"smd2": "smd2"}}
    methods = {
        "video": tree / "manipulated_sequences/FaceSwap",
        "generated": lambda source, target: target,
    }
    plain, equal = (
        hifibench.run(
            protocol,
            data=tree,
            methods=methods,
            detectors={"rough": Roughness()},
            set={"equalise": q},
        )
        for q in (None, 35)
    )
    assert [[m.codec for m in run.record.methods.values()] for run in (plain, equal)] == [
        ["h264", "none"],
        ["h264", "h264"],
    ]
    assert (
        equal.value("generated", "smd2")
        == equal.value("video", "smd2")
        < plain.value("video", "smd2")
    )
    assert equal.value("generated", "rough_auc") == 50
    assert plain.summary["signature"][0] != equal.summary["signature"][0]


def test_a_table_that_lists_few_pairs_falls_short_and_one_that_lacks_a_method_is_refused(
    scored_elsewhere,
):
    assert scored_elsewhere([1, 1, 1], [0, 0, 0]).shortfalls() == {"floor": 0.5}
    with pytest.raises(hifibench.InputError, match="no score of floor, only of real"):
        scored_elsewhere([], [0])


@pytest.mark.slow
def test_the_forensics_protocol_runs_whole(tree, tmp_path):
    add_seeded("ffpp-xception", "dfdc-b7", "dfb-xception", "sbi")
    cli(
        "run",
        "forensics",
        "--data",
        tree,
        "--set",
        "dataset.frames=1",
        "--set",
        "sweep.strengths=[3]",
        "--out",
        tmp_path,
    )
    results = hifibench.load(tmp_path)
    assert set(results.pairs["group"]) == {"012_026"}
    assert results.sweeps.query("method == 'FaceSwap'")["value"].tolist() == [50] * 20


def test_training_pairs_share_nobody_with_the_rest(people, tree):
    folder = Dataset.named("folder", root=people, partners=2).pair_table(Cache()).pairs
    kept = training_pairs(folder, held_out=1 / 3)
    assert [pair.pair_id for pair in kept] == [
        "p00_p01",
        "p00_p02",
        "p01_p02",
        "p01_p03",
        "p02_p03",
    ]
    videos = Dataset.named("ffpp", root=tree).pair_table(Cache()).pairs
    assert {pair.group for pair in training_pairs(videos, held_out=0)} == {"000_003"}


def train(data, out, *changes, recipe="detector-tiny"):
    small = [
        "set.dataset={kind: folder}",
        "pretrained=false",
        "network={backbone: resnet10t, size: 48}",
        "batch_size=8",
    ]
    cli(
        "train",
        recipe,
        "--data",
        data,
        "--out",
        out,
        *(part for change in (*small, *changes) for part in ("--set", change)),
    )
    return out / "detector.safetensors"


def test_a_trained_detector_catches_warp_and_is_marked_on_its_own_people(tmp_path):
    data = people_folder(tmp_path / "data", 12)
    checkpoint = train(data, tmp_path / "out", "steps=120", "learning_rate=1e-3", "held_out=0.34")
    protocol = folder_protocol(
        str(data),
        metrics=AUC,
        methods={"warp": "warp"},
        networks={"mine": {"kind": "trained-detector", "files": str(checkpoint)}},
    )
    seen, unseen = (
        hifibench.run(protocol, set={"dataset.people": people}, out=tmp_path / people)
        for people in ("p00..p07", "p08..p11")
    )
    assert seen.value("warp", "auc") > 85
    assert [run.record.columns["auc"].trained_on_people for run in (seen, unseen)] == [8, 0]
    assert ["trained on" in cli("report", run.folder).out for run in (seen, unseen)] == [
        True,
        False,
    ]

    def counted(root):
        run = hifibench.run(protocol, set={"dataset.root": str(root)})
        return run.record.columns["auc"].trained_on_people, run.record.notes

    for person in range(3):
        save(tmp_path / "namesakes" / f"p{person:02d}.png", frame_of(20 + person))
        save(tmp_path / "renamed" / f"q{person}.png", frame_of(person))
    assert counted(tmp_path / "namesakes")[0] == 0
    assert counted(tmp_path / "renamed")[0] == 3
    # A checkpoint that has only names.
    header, tensors = read_checkpoint(checkpoint, "detector")
    write_checkpoint(checkpoint, header.model_copy(update={"trained_from": ()}), tensors)
    count, notes = counted(tmp_path / "namesakes")
    assert count == 3
    assert any("by name alone" in note for note in notes)


@pytest.mark.parametrize("backbone", ["resnet10t", "efficientnet-b0"])
def test_self_blended_training_resumes_exactly(people, tmp_path, backbone):
    def run(name, steps):
        return train(
            people,
            tmp_path / name,
            f"steps={steps}",
            f"network.backbone={backbone}",
            recipe="detector-tiny-blended",
        ).read_bytes()

    halfway = run("resumed", 2)
    assert run("resumed", 4) == run("unbroken", 4) != halfway
    grid = pixels_of(tmp_path / "unbroken/samples/step-4.png").astype(int)
    difference = np.abs(grid[:48] - grid[48:]).reshape(48, 4, 48, 3)
    assert difference[16:32, :, 16:32].mean() > 1


def test_a_backbone_is_a_name_and_never_an_address(people, tmp_path):
    arguments = ["--set", "set.dataset={kind: folder}", "--set", "network.backbone='local-dir:.'"]
    assert (
        "unknown backbone"
        in cli(
            "train", "detector-tiny", "--data", people, "--out", tmp_path, *arguments, status=2
        ).err
    )
