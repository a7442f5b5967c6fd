"""The hook of a project's dependency, run by real npm."""

import json
import sys

import pytest

from tests.support.box import booted
from tests.support.deployment import NPM, Deployment

pytestmark = pytest.mark.real
IN_PROJECT = f"cd site; export PATH={sys.prefix}/bin:$PATH;"


def test_a_dependency_is_patched_after_each_install(tmp_path):
    script, add = "dependencies", NPM
    with booted(tmp_path / "box") as box:
        host = Deployment(box, name="bundle")
        host.root = "/home/op/site/node_modules/bundle"
        box.write("site/package.json", json.dumps({"scripts": {script: "touch theirs-ran"}}))
        box.op(f"{IN_PROJECT} {add} {host.tarball('2030.1.0')}")
        greet = host.patch("greet", folder="/home/op/site/hot fixes")
        box.op(f"{IN_PROJECT} patcher hook install --root node_modules/bundle {greet}")
        assert host.patched_files() == 2
        assert json.loads(box.op("cat site/package.json"))["scripts"][script] == (
            "touch theirs-ran && patcher hook run --root node_modules/bundle"
            " --patches 'hot fixes/greet.toml'"
        )

        upgrade = f"{add} {host.tarball('2030.2.0')}"
        box.op(f"{IN_PROJECT} rm -f theirs-ran; {upgrade}")
        box.op("test -e site/theirs-ran")
        assert host.patched_files() == 2
        status = box.report(f"patcher status --root {host.root}")
        assert (status["package"]["version"], status["hook"]["installed"]) == ("2030.2.0", True)

        box.op(f"sudo patcher hook remove --root {host.root}")
        assert json.loads(box.op("cat site/package.json"))["scripts"] == {
            script: "touch theirs-ran"
        }
        assert box.root("find /home/op ! -user op") == ""
