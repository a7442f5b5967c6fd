"""Streams that fail, progress, help and completion."""

import os
import subprocess
import sysconfig

import pytest

from tests.support.cli import PATCHER, on_a_terminal, patcher, report, states
from tests.support.packages import write_patch


def shell(script, *arguments, **env):
    command = ["bash", "-c", script, "bash", *map(str, arguments)]
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    env = os.environ | {"PATH": path, **env}
    return subprocess.run(command, capture_output=True, encoding="latin-1", env=env)


@pytest.mark.parametrize(
    "redirection", ["> /dev/full", "--json > /dev/full", ">&-", "> /dev/full 2>&1", "> >(true)"]
)
def test_lost_output_does_not_misstate_what_is_on_disk(package, redirection):
    done = shell(f'patcher --apply --root "$1" {redirection}', package)
    assert done.returncode == 0
    assert ("could not be written" in done.stderr) == redirection.endswith("/dev/full")
    assert "Traceback" not in done.stderr
    assert set(states(report("status", "--root", package)).values()) == {"applied"}


def test_a_diff_that_could_not_be_saved_is_a_failure(package):
    patcher("--apply", "--root", package)
    assert shell('patcher diff --root "$1" > /dev/full', package).returncode == 2


def test_a_stream_that_cannot_hold_every_letter(package):
    root = package.rename(package.with_name("日本"))
    done = shell('patcher --root "$1"', root, PYTHONIOENCODING="latin-1")
    assert (done.returncode, "\\u65e5\\u672c" in done.stdout) == (0, True)


def test_progress_is_for_people(package):
    assert "0:00:0" in on_a_terminal("status", "--root", package)
    assert "0:00:0" not in on_a_terminal("status", "--root", package, "--json")


def test_a_reason_is_shown_once(package, tmp_path):
    edit = '[[edit]]\ninside = "nowhere"\nstart = "f();"'
    patch = write_patch(tmp_path, "p", edit, "openclaw")
    done = shell('patcher --root "$1" --patches "$2" 2>&1', package, patch)
    assert (done.returncode, done.stdout.count("finds no definition")) == (3, 1)


def test_help_names_the_patches_folder_and_places_every_command():
    shown = patcher("--help").stdout
    assert os.environ["XDG_CONFIG_HOME"] + "/patcher/patches" in shown
    assert shown.partition("Other commands:")[2].split()[0] == "completion"


@pytest.mark.parametrize(
    ("line", "offered"),
    [("dis", "disable"), ("rollback run", "runtime-clamp"), ("--only tr", "transcript-mirror")],
)
def test_bash_completes_commands_and_ids(line, offered):
    script = f"""source <({" ".join(PATCHER)} completion bash)
        COMP_WORDS=(patcher {line}); COMP_CWORD={len(line.split())}
        $(complete -p patcher | grep -o '_patcher\\w*') patcher; echo "${{COMPREPLY[@]}}"
    """
    assert shell(script).stdout.split() == [offered]
