import pytest
from support.miniature import write_miniature


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    return write_miniature(tmp_path_factory.mktemp("miniature"))
