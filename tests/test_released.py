"""Today's code carries on from what release 0.1.0 really wrote."""

import json

import pytest

from tests.support import served
from tests.support.cli import snapshot
from tests.support.gateway import wait_for
from tests.support.hooks import serves
from tests.support.released import KINDS, RECORDS, Machine, commands

pytestmark = pytest.mark.real


@pytest.mark.parametrize("kind", KINDS)
def test_its_patch_and_its_hook_go_on_working(box, kind):
    record = json.loads((RECORDS / f"{kind}.json").read_text())
    machine = Machine(box, kind)
    host = machine.host
    stock, manifest = snapshot(box.path(host.root)), "/home/op/site/package.json"
    untouched = machine.written()
    machine.lay_down(record["files"])
    assert host.patched_files() == 2

    [job] = [name for name in record["files"] if name.endswith(".plist")] or [None]
    domain = "system" if host.sudo else "gui/1500"
    if job:
        box.op(f"{host.sudo} launchctl bootstrap {domain} {job}")
        wait_for(lambda: not box.root("pgrep -f 'patcher hoo[k]'", None), "its run at load")
    elif kind.endswith("unit"):
        unit = next(name for name in record["files"] if name.endswith(".path")).rpartition("/")[2]
        systemctl = "sudo systemctl" if host.sudo else "systemctl --user"
        box.op(f"{systemctl} daemon-reload; {systemctl} start {unit}")

    def answers_as_before(command):
        now, then = machine.ask(command), record["answers"][command]
        assert (now["exit"], now["states"]) == (then["exit"], then["states"]), command
        assert set(now["keys"].split()) >= set(then["keys"].split()), command

    for command in commands(machine):
        answers_as_before(command)
    assert snapshot(box.path(host.root)) == stock
    if kind != "project-script":  # whose options are in the script
        answers_as_before("hook run")

    machine.install("2030.2.0")
    if job:
        label = job.rpartition("/")[2].removesuffix(".plist")
        box.op(f"{host.sudo} launchctl kickstart -k {domain}/{label}")  # as WatchPaths would
    wait_for(lambda: host.patched_files() == 2, "the hook to patch the upgrade")
    assert snapshot(box.path(host.root)).keys() == served.files("2030.2.0").keys()
    if kind.endswith("unit"):
        serves(host, "patched 2030.2.0")
    wait_for(lambda: not box.root("pgrep -f 'patcher hoo[k]'", None), "the hook to end")

    answers_as_before("hook remove")
    left = {name for name in machine.written() if not name.startswith(host.root)}
    assert left == untouched.keys() & {manifest}
    assert "patcher" not in box.root(f"cat {manifest}", code=None)
