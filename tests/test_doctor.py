"""`doctor` says what works, where networks will run, and what is missing."""

import re
from importlib.metadata import PackageNotFoundError

import onnxruntime
from support.cli import hifibench as cli

from hifibench.core import libraries


def test_a_sound_installation(empty_weights):
    said = cli("doctor", "demo", "--device", "cpu").out
    assert re.findall(r"^ok +(\S+)", said, re.M)[2:5] == ["video", "face", "network"]
    assert re.search(r"dlib +on cpu; ready", said)
    assert re.search(r"dinov2 +on cpu; weights missing, downloads on first use", said)
    assert not empty_weights.exists()


def test_weights_to_get_by_hand_fail_only_a_protocol_that_needs_them(empty_weights):
    assert re.findall(r"^FAILED +(\S+)", cli("doctor", "ffpp", status=2).out, re.M) == [
        "cosface",
        "ringnet",
    ]
    assert re.search(r"cosface +on \S+; weights missing", cli("doctor").out)


def test_a_library_that_cannot_open_videos(monkeypatch):
    monkeypatch.setattr("av.open", lambda *_, **__: None + 1)
    assert re.search(r"FAILED +video +TypeError", cli("doctor", "demo", status=2).out)


def test_onnxruntime_from_another_distribution(monkeypatch):
    def version(name, real=libraries.version):
        if name == "onnxruntime":
            raise PackageNotFoundError(name)
        return real(name)

    monkeypatch.setattr(libraries, "version", version)
    libraries.library_version.cache_clear()
    assert f"onnxruntime {onnxruntime.__version__}" in cli("doctor", "demo").out
