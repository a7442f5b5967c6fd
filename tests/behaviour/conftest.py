from contextlib import closing

import pytest

from tests.behaviour.toolchain import Toolchain


@pytest.fixture(scope="session")
def toolchain():
    with closing(Toolchain()) as started:
        yield started
