import os
import shutil

import pytest

from tests.support.box import booted
from tests.support.cli import REPO


@pytest.fixture(autouse=True, scope="session")
def own_folders(tmp_path_factory):
    """Keeps the developer's own patches, cache and state out of every test."""
    with pytest.MonkeyPatch.context() as environment:
        for kind in ("CONFIG", "CACHE", "STATE", "DATA"):
            environment.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        for name in ("SUDO_UID", "SUDO_USER", "FORCE_COLOR"):
            environment.delenv(name, raising=False)
        yield


@pytest.fixture
def package(tmp_path):
    """A scratch copy of our look-alike of openclaw."""
    return shutil.copytree(REPO / "fixtures", tmp_path / "openclaw")


@pytest.fixture
def box(tmp_path):
    """A throw-away machine with a real systemd."""
    with booted(tmp_path / "box") as machine:
        yield machine


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("PATCHER_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
