"""Watching an installed hook in a box."""

import json

from tests.support.gateway import wait_for

INSTALL = "patcher hook install --stay-up 1"


def hook_runs(box, user=False, seconds=180):
    """Waits until the hook is idle, and returns when its last run began."""
    show = f"systemctl {'--user' * user} show -p ActiveState,ExecMainStartTimestampMonotonic"
    unit = box.op(f"ls {'~/.config/systemd/user' if user else '/etc/systemd/system'}").split()
    [name] = [each for each in unit if each.startswith("patcher-") and each.endswith(".service")]

    def idle():
        shown = box.op(f"{show} {name}")
        return ("=inactive" in shown or "=failed" in shown) and shown

    return wait_for(idle, "the hook to end", seconds)


def open_problems(box):
    return json.loads(box.op("patcher status --json", code=None))["hook"]["problems"]


def serves(host, answer):
    wait_for(lambda: host.answer() == answer, answer)
    hook_runs(host.box, user=not host.sudo)
    assert host.answer() == answer
