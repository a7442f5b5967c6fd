"""The hook of a project's dependency, run by real npm and pnpm."""

import json
import sys

import pytest

from tests.support.box import booted
from tests.support.deployment import NPM, Deployment, pnpm

pytestmark = pytest.mark.real
IN_PROJECT = f"cd site; export PATH={sys.prefix}/bin:$PATH;"


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_a_dependency_is_patched_after_each_install(tmp_path, manager):
    script = {"npm": "dependencies", "pnpm": "postinstall"}[manager]
    command = f"{pnpm(10)}/node_modules/.bin/pnpm"
    add = {"npm": NPM, "pnpm": f"{command} add --offline"}[manager]
    with booted(tmp_path / "box", pnpm(10)) as box:
        host = Deployment(box, name="bundle")
        host.root = "/home/op/site/node_modules/bundle"
        box.write("site/package.json", json.dumps({"scripts": {script: "touch theirs-ran"}}))
        box.op(f"{IN_PROJECT} {add} {host.tarball('2030.1.0')}")
        greet = host.patch("greet", folder="/home/op/site/hot fixes")
        printed = box.op(f"{IN_PROJECT} patcher hook install --root node_modules/bundle {greet}")
        assert host.patched_files() == 2
        assert json.loads(box.op("cat site/package.json"))["scripts"][script] == (
            "touch theirs-ran && patcher hook run --root node_modules/bundle"
            " --patches 'hot fixes/greet.toml'"
        )

        upgrade = f"{add} {host.tarball('2030.2.0')}"
        if manager == "pnpm":
            assert "pnpm runs no script after `pnpm add`" in printed
            pulled = "sed -i s/2030.1.0/2030.2.0/ package.json"
            upgrade = f"{pulled}; {command} install --offline"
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
