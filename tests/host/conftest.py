import pytest

from tests.support.box import booted


@pytest.fixture
def box(tmp_path):
    with booted(tmp_path / "box") as machine:
        yield machine
