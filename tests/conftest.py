"""Every test gets stores of its own, outside the user's."""

from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_stores(tmp_path_factory):
    """One cache and one weights store for the whole run, so that tests share finished work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HIFIBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HIFIBENCH_WEIGHTS", str(tmp_path_factory.mktemp("weights")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def empty_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("HIFIBENCH_WEIGHTS", str(tmp_path / "weights"))
    return tmp_path / "weights"


@pytest.fixture(scope="session")
def shared():
    """Real faces and weights that may not be committed."""
    if not (SHARED / "data" / "london").is_dir():
        pytest.skip("needs the London set and real weights in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """A flat folder of six people. Copy it before changing it."""
    from support.faces import people_folder

    return people_folder(tmp_path_factory.mktemp("people"), 6)


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """A FaceForensics++ tree of four videos. Copy it before changing it."""
    from support.ffpp import write_tree

    return write_tree(tmp_path_factory.mktemp("ffpp"))


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    """Either takes the GPU's way, a batch at a time in torch."""
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    monkeypatch.setattr("hifibench.core.devices._UNBATCHED", ())
    return request.param
