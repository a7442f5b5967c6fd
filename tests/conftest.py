import os
import shutil
from collections import Counter

import pytest

from tests.support.box import booted
from tests.support.cli import REPO

pytest.register_assert_rewrite("tests.support.projects", "tests.support.diff_shapes")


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


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and (skipped := reporter.stats.get("skipped")):
        reporter.write_line("\nSkipped, since this machine lacks what they need:")
        for reason, count in Counter(each.longrepr[2] for each in skipped).most_common():
            reporter.write_line(f"{count:5}  {reason.removeprefix('Skipped: ')}")
        reporter.write_line("To run them all, run .ci/run as root on Debian, with Node 22.12+ or")
        reporter.write_line("micromamba on PATH. It installs systemd, sudo and the rest with apt.")
