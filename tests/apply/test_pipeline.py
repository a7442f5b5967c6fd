"""The pipeline as another Python program would use it."""

import subprocess
import sys

import pytest

from patcher.apply.location import Location
from patcher.apply.pipeline import run
from patcher.apply.request import Request, Target
from patcher.errors import Exit, PatcherError
from patcher.host.install import read_install
from patcher.service.settings import RestartSettings
from tests.support.packages import make_package, patch

FIX = patch("fix", {"find": "1", "replace": "2"})


@pytest.fixture
def targets(tmp_path):
    roots = (make_package(tmp_path / name, {"a.js": "f(1);"}) for name in ("z", "a"))
    return [Target(read_install(root), [FIX]) for root in roots]


def ran(targets, **request):
    return run(targets, Request(**request), Location(targets[0].install.root))


def code_in(targets):
    return [(each.install.root / "a.js").read_text() for each in targets]


def test_it_loads_nothing_of_the_command_line():
    loaded = "import sys, patcher.apply.pipeline, patcher.apply.restarting; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert {"patcher.cli", "typer", "rich", "tree_sitter"}.isdisjoint(modules)


def test_one_installs_failure_holds_back_no_other(targets, capfd):
    (targets[1].install.root / ".patcher").mkdir()
    (targets[1].install.root / ".patcher/ledger.json").write_text("{")
    result = ran(targets, write=True)
    assert [each.install for each in result.installs] == [each.install for each in targets]
    assert [each.error and each.error.code for each in result.installs] == [None, Exit.USAGE]
    assert (code_in(targets), capfd.readouterr()) == (["f(2);", "f(1);"], ("", ""))


def test_only_needs_its_patch_in_just_one_install(targets):
    targets[0] = Target(targets[0].install, [patch("other", {"find": "1", "replace": "3"})])
    ran(targets, write=True, only=["fix"])
    assert code_in(targets) == ["f(1);", "f(2);"]
    with pytest.raises(PatcherError, match="No patch is called fox"):
        ran(targets, only=["fox"])


def test_there_is_one_restart_and_its_failure_restores_every_install(targets, tmp_path):
    def restart(health):
        return RestartSettings(f"echo >> {tmp_path}/restarts", health, timeout=0.1, stay_up=0)

    result = ran(targets, write=True, restart=restart(f"grep 1 {tmp_path}/a/a.js"))
    assert (result.main.error.code, code_in(targets)) == (Exit.FAILED, ["f(1);", "f(1);"])
    assert [each.outcomes[0].state for each in result.installs] == ["pending", "pending"]
    (tmp_path / "restarts").unlink()
    assert not ran(targets, write=True, restart=restart("true")).main.error
    assert ((tmp_path / "restarts").read_text(), code_in(targets)) == ("\n", ["f(2);", "f(2);"])


@pytest.mark.parametrize(
    "upgrade",
    [
        "rm -r a; mv next a",
        "rm -r a; sed -i s/1.0.1/1.0.0/ next/package.json; mv next a",
        "rm link; ln -s next link",
        "rm -r a",
    ],
    ids=["upgraded", "reinstalled", "relinked", "under way"],
)
def test_an_upgrade_during_the_restart_is_no_success(targets, tmp_path, upgrade):
    make_package(tmp_path / "next", {"a.js": "f(1);"}, version="1.0.1")
    (tmp_path / "link").symlink_to("a")
    targets[1] = Target(read_install(tmp_path / "link"), [FIX])
    restart = RestartSettings(f"cd {tmp_path}; {upgrade}", "true", stay_up=0)
    kept, lost = ran(targets, write=True, restart=restart).installs
    assert (kept.error, lost.error.code, lost.outcomes[0].state) == (None, Exit.FAILED, "pending")
