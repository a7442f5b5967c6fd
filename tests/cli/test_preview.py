"""What a dry run shows, and what `status` advises."""

import re
import shlex

import pytest

from tests.support.cli import patcher, report, snapshot, states
from tests.support.packages import make_package, write_patch

EDIT = '[[edit]]\ninside = "T"\nreplace = "{}"'


@pytest.fixture
def root(tmp_path):
    root = make_package(tmp_path / "app", {"a.js": "const T = 3e3;\nconst U = 1;\n"})
    write_patch(tmp_path / "fixes", "p", EDIT.format("15e3"))
    write_patch(tmp_path / "fixes", "q", '[[edit]]\ninside = "U"\nreplace = "2"')
    patcher("--apply", "--root", root, "--patches", tmp_path / "fixes")
    return root


@pytest.mark.parametrize(
    ("body", "becomes"),
    [(EDIT.format("9e3"), "9e3"), ('versions = ">=2"\n' + EDIT.format("15e3"), "3e3")],
)
def test_a_dry_run_starts_from_what_is_on_disk(root, tmp_path, body, becomes):
    patch = write_patch(tmp_path, "p", body)
    shown = patcher("--root", root, "--patches", patch).stdout
    assert f"- const T = 15e3;\n+ const T = {becomes};\n  const U = 2;\n" in shown


def test_a_rollback_can_be_previewed_and_takes_ids(root):
    before = snapshot(root), (root / ".patcher/ledger.json").read_bytes()
    shown = patcher("rollback", "p", "--dry-run", "--root", root).stdout
    assert "- const T = 15e3;\n+ const T = 3e3;\n  const U = 2;\n" in shown
    document = report("rollback", "--dry-run", "--root", root)
    assert (document["changed"], document["files"]) == (False, ["a.js"])
    patcher("rollback", "--dry-run", "--restart-command", "true", "--root", root, code=2)
    assert (snapshot(root), (root / ".patcher/ledger.json").read_bytes()) == before
    assert states(report("rollback", "p", "--root", root)) == {"p": "pending", "q": "applied"}
    assert (root / "a.js").read_text() == "const T = 3e3;\nconst U = 2;\n"


def test_the_advice_of_status_puts_the_hooks_patches_in(tmp_path):
    script = "patcher hook run --root node_modules/app --patches 'my fixes'"
    make_package(tmp_path, {}, name="site", scripts={"dependencies": script})
    root = make_package(tmp_path / "node_modules/app", {"a.js": "const T = 3e3;"})
    write_patch(tmp_path / "my fixes", "p", EDIT.format("15e3"))
    advice = re.search(r"`patcher (--apply.*?)`", patcher("status", "--root", root, code=1).stdout)
    patcher(*shlex.split(advice[1]))
    assert states(report("status", "--root", root))["p"] == "applied"


def test_status_says_when_prune_would_free_much(tmp_path):
    root = make_package(tmp_path / "app", {"a.js": f"const T = 3e3;\n//{'x' * 11_000_000}"})
    patcher("--apply", "--root", root, "--patches", write_patch(tmp_path, "p", EDIT.format("1")))
    assert "would free" not in patcher("status", "--root", root).stdout
    patcher("rollback", "--root", root)
    advice = re.search(
        r"`patcher (.*)` would free 11.0 MB", patcher("status", "--root", root).stdout
    )
    assert "11.0 MB" in patcher(*shlex.split(advice[1])).stdout
