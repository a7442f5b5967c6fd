"""`patcher disable` and `patcher enable`."""

import json
import shutil

import pytest

from patcher.cli.main import run
from patcher.store import lasting
from tests.support import served
from tests.support.cli import snapshot, states
from tests.support.deployment import Deployment
from tests.support.hooks import INSTALL, open_problems, serves


@pytest.fixture
def ask(tmp_path, monkeypatch, capfd):
    """In this process, so that root's records can lie in the test's folder."""
    monkeypatch.setattr(lasting, "SYSTEM_RECORDS", tmp_path / "records")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "greet.toml").write_text(served.patch("greet", "app"))

    def ask(*arguments, root="app", code=0):
        assert run([*arguments, "--root", root, "--json"]) == code
        return json.loads(capfd.readouterr().out)

    return ask


def test_a_disabled_patch_comes_out_and_stays_out_until_it_is_enabled(ask, tmp_path):
    root = served.unpacked(tmp_path / "app", name="app")
    stock = snapshot(root)
    ask("--apply", "--patches", "greet.toml")
    assert "Did you mean greet?" in ask("disable", "gret", code=2)["error"]["hint"]
    assert [ask("disable", "greet")["changed"] for _ in range(2)] == [True, False]
    assert states(ask("status", code=1))["greet"] == "disabled"
    assert (states(ask("--apply"))["greet"], snapshot(root)) == ("disabled", stock)
    assert states(ask("status"))["greet"] == "disabled"

    shutil.rmtree(root)
    served.unpacked(root, "2030.2.0", "app")
    served.unpacked(tmp_path / "other", "2030.2.0", "app")
    assert ask("--apply", "--patches", "greet.toml", "--only", "greet")["changed"] is False
    assert ask("--apply", "--patches", "greet.toml", root="other")["changed"] is True
    assert ask("enable", "greet")["disabled"] == []
    assert states(ask("--apply", "--patches", "greet.toml"))["greet"] == "applied"


def test_enable_says_that_a_patch_from_elsewhere_needs_its_file(ask, cli, tmp_path):
    served.unpacked(tmp_path / "app", name="app")
    cli("--apply", "--patches", "greet.toml", "--root", "app")
    cli("disable", "greet", "--root", "app")
    cli("--apply", "--root", "app")
    assert "--patches DIR" in cli("enable", "greet", "--root", "app").out


def test_it_follows_pnpm_to_a_new_folder(ask, tmp_path):
    link = tmp_path / "node_modules/app"
    for version in ("2030.1.0", "2030.2.0"):
        real = tmp_path / f"node_modules/.pnpm/app@{version}/node_modules/app"
        link.unlink(missing_ok=True)
        link.symlink_to(served.unpacked(real, version, "app"))
        if version == "2030.1.0":
            ask("disable", "greet", "--patches", "greet.toml", root=str(real))
        assert states(ask("--patches", "greet.toml", root=str(link)))["greet"] == "disabled"


@pytest.mark.real
@pytest.mark.parametrize("prefix", ["/usr", "/home/op/.npm-global"])
def test_the_hook_obeys_across_an_upgrade(box, prefix):
    host = Deployment(box, prefix).install("2030.1.0").serve()
    box.op(f"sudo {INSTALL} {host.patch('greet')}")
    if host.sudo:
        assert "sudo /" in box.op("patcher disable greet", code=2)
    box.op("sudo patcher disable greet")
    assert box.root("find /home/op ! -user op") == ""
    serves(host.install("2030.2.0"), "stock 2030.2.0")
    assert (states(box.report("patcher status"))["greet"], open_problems(box)) == ("disabled", [])
    box.op(f"{host.sudo} patcher enable greet; {host.sudo} patcher hook run")
    assert host.answer() == "patched 2030.2.0"
