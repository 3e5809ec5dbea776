import pytest
from support.swappers import write_models


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Copy a file before changing it."""
    return write_models(tmp_path_factory.mktemp("models"))
