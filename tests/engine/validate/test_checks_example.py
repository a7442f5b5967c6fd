"""The example in docs/checks.md, on the release that it is for."""

import re
import shutil

import pytest

from tests.support.cli import REPO, report
from tests.support.installs import modern_node, scratch_copy

pytestmark = pytest.mark.real


def test_a_failing_check_keeps_a_patch_out_and_a_passing_one_lets_it_in(tmp_path):
    root = scratch_copy("2026.9.6", tmp_path / "openclaw")
    example = re.search(r"(?s)```toml\n(.*?)```", (REPO / "docs/checks.md").read_text())[1]
    (tmp_path / "good.toml").write_text(example)
    wrong = '[[edit]]\ninside = "stripHeartbeatToken"\nstart = "if (false) return;"\n'
    wrong += 'files = "dist/heartbeat-*"\n[[check]]\nimports = ["stripHeartbeatToken"]\n'
    wrong += """code = 'assert.equal(stripHeartbeatToken("a").text, "b")'"""
    (tmp_path / "wrong.toml").write_text(f'summary = "s"\npackage = "openclaw"\n{wrong}')
    options = ["--root", root, "--patches", tmp_path, "--node", modern_node()]
    done = report("--apply", "--only", "good", "--only", "wrong", *options, code=4)
    good, wrong = done["patches"]
    assert (good["state"], wrong["state"]) == ("applied", "pending")
    [for_the_web_ui] = done["warnings"]
    assert "browser" in for_the_web_ui
    assert "'a' !== 'b'" in wrong["reason"]
    named = [*good["checked"], *(line.partition(":")[0] for line in good["unchecked"])]
    scripts = [path for path in done["files"] if path.endswith("js")]
    assert (len(good["checked"]), sorted(named)) == (3, scripts)
    assert "dist/worker/worker.mjs: loading it would start the program" in good["unchecked"]
    shutil.rmtree(root)
