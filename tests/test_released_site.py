"""Today's code carries on from the project that b18715b really wrote.

It has stores of format 2, a hook, a disabled patch, and patches from `new`, `import` and
`backport`. tests/support/record_site.py says how it was made.
"""

import json
import shutil
import tomllib

import pytest

from tests.support.cli import differing, report, snapshot
from tests.support.released_site import PROGRAMS, PROJECT, RECORDS, STORIES, lay_down, take_step

ANSWERS = json.loads((RECORDS / "answers.json").read_text())
PATCHES = RECORDS / "site/patches"


@pytest.fixture
def site(tmp_path):
    return lay_down(tmp_path)


def answers_in(site, story):
    return [take_step(site, step) for step in STORIES[story]]


def unlike_release(site, version):
    return differing(snapshot(site.modules), snapshot(RECORDS / "releases" / version))


def test_apply_takes_the_hand_edit_over_and_rollback_gives_every_byte_back(site):
    assert answers_in(site, "apply") == ANSWERS["apply"]
    assert unlike_release(site, "1.0.0") == set()


def test_a_rollback_before_that_leaves_the_hand_edit(site):
    assert answers_in(site, "roll back") == ANSWERS["roll back"]
    assert unlike_release(site, "1.0.0") == {"courier/dist/index.js"}


def test_its_disabled_patch_can_be_enabled(site):
    assert answers_in(site, "enable") == ANSWERS["enable"]


def test_its_hook_puts_its_patches_into_later_releases(site):
    for step, recorded in zip(STORIES["upgrade"], ANSWERS["upgrade"], strict=True):
        assert take_step(site, step) == recorded, step
        if "rollback" in step:
            assert unlike_release(site, "1.1.0") == {"patcher-marker/package.json"}


def test_its_hook_is_known_and_can_be_removed(site):
    status = json.loads(site.run("patcher", "status", *PROJECT, "--json").stdout)
    assert status["hook"]["installed"]
    assert site.run("patcher", "hook", "remove", *PROJECT).returncode == 0
    assert "scripts" not in json.loads((site.project / "package.json").read_text())


def test_the_cases_in_its_patches_pass():
    cases = [case for patch in report("test", PATCHES)["patches"] for case in patch["tests"]]
    written = sum(path.read_text().count("[[test]]") for path in PATCHES.iterdir())
    assert [case["passed"] for case in cases] == [True] * written


def test_the_record_holds_what_it_is_meant_to():
    patches = [tomllib.loads(path.read_text()) for path in PATCHES.iterdir()]
    edits = [edit for patch in patches for edit in patch["edit"]]
    keys = {key for table in patches + edits for key in table}
    assert keys >= {"has", "most", "prefer", "imports", "digest"}
    assert keys >= {"define", "fixed_upstream", "file", "imported"}

    ledger = json.loads((RECORDS / "site/node_modules/courier/.patcher/ledger.json").read_text())
    files = ledger["files"]
    assert ledger["format"] == 2
    assert files["types/zones.d.ts"]["pristine"] == "absent"
    assert files["dist/index.min.js.gz"]["holds"]
    assert "the hand edit for slow-islands" in files["dist/index.js"]["splices"]

    # Or the test would hold today's code to a fault of that release.
    patched, stock, _ = (answer["behaviour"] for answer in ANSWERS["upgrade"])
    readable, twin, minified = PROGRAMS
    assert patched[readable] == patched[twin] != stock[twin]
    assert patched[minified] != stock[minified]


def test_its_backports_stay_in_force_when_only_the_ledger_has_them(site):
    before = site.behaviour()
    shutil.rmtree(site.project / "patches")
    answer = site.ask("--apply", "--root", "node_modules/courier")
    backports = [path.stem for path in PATCHES.iterdir() if "\ndigest = " in path.read_text()]
    assert {answer["states"].get(name) for name in backports} - {None} == {"applied"}
    assert answer["exit"] == 0
    assert answer["behaviour"] == before
