"""The playbook, run by ansible-core on a local connection, and the Dockerfile's steps."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import served
from tests.support.box import PATCHER
from tests.support.cli import REPO, snapshot

pytestmark = pytest.mark.real


class Fleet:
    def __init__(self, folder):
        self.folder = folder
        self.roots = {host: served.unpacked(folder / host, name="app") for host in ("one", "two")}
        for name in served.EDITS:
            (folder / f"{name}.toml").write_text(served.patch(name, "app"))

    def play(self, patch, *options, health="true", code=0):
        """Each host's recap, and all that was printed."""
        common = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "patcher_program": PATCHER,
            "patcher_become": False,
        }
        hosts = {
            host: {
                "patcher_options": [
                    "--root",
                    str(root),
                    "--patches",
                    f"{self.folder}/{patch}.toml",
                ],
                "patcher_restart_options": [
                    *("--restart-command", f"echo {host} >> {self.folder}/order"),
                    *("--health-command", health, "--health-timeout", "1", "--stay-up", "0"),
                ],
            }
            for host, root in self.roots.items()
        }
        inventory = self.folder / "inventory.json"
        inventory.write_text(json.dumps({"all": {"vars": common, "hosts": hosts}}))
        playbook = [f"{sys.prefix}/bin/ansible-playbook", REPO / "contrib/patch-fleet.yml"]
        own = dict.fromkeys(("ANSIBLE_HOME", "ANSIBLE_REMOTE_TMP"), f"{self.folder}/ansible")
        done = subprocess.run(
            [*playbook, "-i", inventory, *options],
            env={**os.environ, **own, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return dict(re.findall(r"(?m)^(\w+) +: ok=\d+ +changed=(\d+)", done.stdout)), done.stdout


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def test_check_then_apply_then_nothing_to_do(fleet):
    stock = snapshot(fleet.roots["one"])
    assert fleet.play("greet", "--check")[0] == {"one": "1", "two": "1"}
    assert snapshot(fleet.roots["one"]) == stock
    assert fleet.play("greet")[0] == {"one": "1", "two": "1"}
    assert snapshot(fleet.roots["two"]) != stock
    assert fleet.play("greet")[0] == {"one": "0", "two": "0"}
    assert (fleet.folder / "order").read_text() == "one\ntwo\n"


@pytest.mark.parametrize(
    ("patch", "health", "said"),
    [
        ("missing", "true", "Exit 2"),
        ("drift", "true", "Exit 3, a patch no longer fits"),
        ("greet", "! grep -r patched FOLDER/one/dist", "Exit 4, the change failed"),
        ("greet", "false", "Exit 5"),
    ],
)
def test_the_first_failure_stops_the_rollout(fleet, patch, health, said):
    recap, printed = fleet.play(patch, health=health.replace("FOLDER", str(fleet.folder)), code=2)
    assert said in printed
    assert list(recap) == ["one"]


def test_drift_can_be_allowed(fleet):
    assert list(fleet.play("drift", "-e", "patcher_allow_drift=true")[0]) == ["one", "two"]


def test_the_dockerfiles_patch_step_gives_a_folder_that_runs_without_python(tmp_path):
    opt = tmp_path / "opt"
    recipe = (REPO / "contrib/Dockerfile").read_text().replace("/opt/", f"{opt}/")
    building, final = recipe.split("\nFROM ")[1:]
    [installing] = re.findall(r'(?m)^RUN (npm install .*) "openclaw@', building)
    [variable] = re.findall(r"(?m)^ENV (.*)", building)
    [step] = re.findall(r"(?m)^RUN (.* --apply .*)", building)
    [copied] = re.findall(r"(?m)^COPY --from=patched (\S+) \1$", final)
    (opt / "patcher/bin").mkdir(parents=True)
    (opt / "patcher/bin/patcher").symlink_to(PATCHER)

    def sh(command):
        return subprocess.check_output(f"{variable}; {command}", shell=True, cwd=tmp_path)

    running = "env PATH=/nowhere $(command -v node) $PACKAGE/dist/index.js"
    sh(f"{installing} --offline --install-links {REPO / 'fixtures'}")
    before = sh(running)
    sh(step)
    sh(f"cp -a {copied} layer && rm -r opt && mkdir opt && mv layer {copied}")
    assert sh(running) != before
    sh("grep -rqF '[cli-transcript]' $PACKAGE/dist")
