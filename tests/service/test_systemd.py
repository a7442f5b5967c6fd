"""--restart under a real systemd, with real sudo and a real global npm install."""

import pytest

from tests.support.box import PATCHER
from tests.support.deployment import Deployment
from tests.support.gateway import wait_for

pytestmark = pytest.mark.real
RESTART = "--restart --stay-up 1"


def results(report):
    return {each["service"]: each["result"] for each in report["restart"]["services"]}


@pytest.fixture
def host(box):
    """The usual host: root's package, run by an ordinary user's unit."""
    return Deployment(box).install("2030.1.0").serve()


def test_the_printed_sudo_command_patches_and_restarts(box, host):
    greet = host.patch("greet", folder="/home/op/it's mine")
    refusal = box.op(f"patcher --apply {RESTART} {greet}", code=2)
    assert (host.answer(), host.patched_files()) == ("stock 2030.1.0", 0)

    command = refusal[refusal.index(f"sudo {PATCHER}") :]
    printed = box.op(command)
    assert "files changed, and it is healthy" in printed
    assert host.answer() == "patched 2030.1.0"

    pid = host.pid()
    again = box.op(f"sudo patcher --apply {RESTART} {greet}")
    assert "the copy that openclaw-gateway.service runs" in again
    assert "it started after its files last changed" in again
    assert host.pid() == pid

    box.op(f"sudo patcher rollback {RESTART}")
    assert host.answer() == "stock 2030.1.0"


def test_a_crashing_patch_is_undone_and_the_good_one_stays(box, host):
    box.op(f"sudo patcher --apply {host.patch('greet')}")
    assert host.answer() == "stock 2030.1.0"
    assert "could not be undone" in box.op(f"patcher --apply {RESTART}", code=2)
    assert "older than its files" in box.op(f"sudo patcher --apply {RESTART}")

    report = box.report(f"sudo patcher --apply {RESTART} {host.patch('crash')}", code=4)
    assert results(report) == {"openclaw-gateway.service": "recovered"}
    assert "bad hotfix" in "\n".join(report["restart"]["services"][0]["log"])
    assert {each["id"]: each["state"] for each in report["patches"]}["crash"] == "pending"
    assert host.answer() == "patched 2030.1.0"

    box.op(f"sudo patcher --apply {host.patch('crash')}")
    printed = box.op(f"sudo patcher --apply {RESTART}", code=4)
    assert "bad hotfix" in printed
    assert host.answer() == "patched 2030.1.0"


def test_a_service_past_its_start_limit_is_brought_back(box, host):
    box.op(f"sudo patcher --apply {host.patch('crash')}; systemctl --user restart openclaw-gateway")
    status = "systemctl --user is-failed openclaw-gateway"
    wait_for(lambda: box.op(status, code=None) == "failed", "the start limit")
    box.op(f"sudo patcher --apply {RESTART}", code=4)
    assert host.answer() == "stock 2030.1.0"


def test_a_process_that_never_answers_is_no_success(box, host):
    printed = box.op(f"sudo patcher --apply {RESTART} --health-timeout 5 {host.patch('deaf')}", 4)
    assert "no answer on 7001 for uid 1500" in printed
    assert host.answer() == "stock 2030.1.0"


def test_a_service_that_stays_down_exits_5(box):
    host = Deployment(box).install("2030.1.0").serve(more="ExecStartPre=/bin/mkdir /tmp/only-once")
    printed = box.op(f"sudo patcher --apply {RESTART} {host.patch('greet')}", code=5)
    assert "still down" in printed
    assert host.patched_files() == 0


def test_every_running_profile_is_restarted_by_a_root_login(box, host):
    host.serve("openclaw-gateway-work", 7002).serve("openclaw-gateway-off", 7003)
    other = Deployment(box, "/home/op/other").install("2030.2.0")
    other.serve("openclaw-gateway-other", 7004)
    box.op("systemctl --user stop openclaw-gateway-off")
    box.root(f"patcher --apply {RESTART} --root {host.root} {host.patch('greet')}")
    answers = [host.answer(port) for port in range(7001, 7005)]
    assert answers == ["patched 2030.1.0", "patched 2030.1.0", "", "stock 2030.2.0"]


def test_a_system_unit_of_another_package_needs_root(box):
    host = Deployment(box, "/home/op/100% my npm", "site").install("2030.1.0")
    host.serve("web", system=True, more="User=op")
    apply = f"patcher --apply {RESTART} --package site --unit web {host.patch('greet')}"
    assert f"sudo {PATCHER}" in box.op(apply, code=2)
    assert host.patched_files() == 0
    assert results(box.report(f"sudo {apply}")) == {"web.service": "restarted"}
    assert host.answer() == "patched 2030.1.0"


def test_a_unit_that_shows_no_process_is_judged_by_its_health(box):
    host = Deployment(box).install("2030.1.0")
    detach = "/bin/sh -c 'openclaw \"$@\" &' --"
    hidden = "Type=oneshot\nRemainAfterExit=yes\nRestart=no"
    host.serve(command=detach, more=hidden)
    assert "it is healthy" in box.op(f"sudo patcher --apply {RESTART} {host.patch('greet')}")
    assert host.answer() == "patched 2030.1.0"
    assert "not restarted" in box.op(f"sudo patcher --apply {RESTART}")


def test_what_cannot_be_restarted_is_found_before_any_change(box, host):
    apply = f"sudo patcher --apply --restart {host.patch('greet')}"
    assert "no service named nope" in box.op(f"{apply} --unit nope", code=2)

    other = Deployment(box, "/home/op/other").install("2030.2.0")
    assert f"runs the copy in {host.root}" in box.op(f"{apply} --root {other.root}", code=2)

    box.root("loginctl disable-linger op; systemctl stop user@1500 user-runtime-dir@1500")
    assert "enable-linger op" in box.op(f"{apply} --root {host.root}", code=2)
    assert (host.patched_files(), other.patched_files()) == (0, 0)


@pytest.mark.parametrize("how", ["", "--restart-command 'systemctl --user restart --no-block gw'"])
def test_a_slow_stop_gets_the_time_that_its_unit_allows(box, how):
    slow = "TimeoutStopSec=2min 45s\nExecStop=/bin/sleep 5"
    host = Deployment(box, "/home/op/.npm-global").install("2030.1.0").serve("gw", more=slow)
    apply = f"patcher --apply {RESTART} --unit gw --health-timeout 3 {how} {host.patch('greet')}"
    shown = box.op(f'TERM=xterm COLUMNS=200 script -qec " {apply}" /dev/null')
    assert "waiting up to 330 s for it to stop" in shown
    assert host.answer() == "patched 2030.1.0"
