"""A run of three methods that tint their target's face, so that a picture shows who made it."""

import pytest
from support.cli import hifibench
from support.faces import folder_protocol, people_folder, pixels_of, save
from support.studies import TINTS

import hifibench as library


@pytest.fixture(scope="session")
def tinted(tmp_path_factory):
    """Twelve pairs. The method `bluish` lacks the first three."""
    root = tmp_path_factory.mktemp("tinted")
    people = people_folder(root / "people", 12)
    metrics = {"smd2": {"kind": "smd2"}, "pose": {"kind": "pose_error", "network": "landmarks"}}
    control = {"copy-target": {"kind": "copy-target"}}
    protocol = folder_protocol(people, metrics=metrics, methods=control, min_coverage=0)
    for row, pair in enumerate(library.run(protocol, out=root / "first").pairs.itertuples()):
        for channel, method in enumerate(TINTS):
            pixels = pixels_of(pair.target).copy()
            face = pixels[60:150, 105:170, channel]
            face[:] = (face.astype(int) + 45).clip(0, 255)
            if method != "bluish" or row >= 3:
                save(root / method / f"{pair.pair_id}.png", pixels)
    methods = {method: {"kind": "files", "path": root / method} for method in TINTS}
    library.run(protocol | {"methods": methods | control}, out=root / "run")
    return root / "run"


@pytest.fixture(scope="session")
def rated(tinted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rated")
    hifibench("study", "make", tinted, "--out", folder, "--per-rater", 12)
    return folder


@pytest.fixture(scope="session")
def picked(tinted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("picked")
    hifibench("study", "make", tinted, "--out", folder, "--design", "pick", "--per-rater", 12)
    return folder
