"""A function of openclaw 2026.9.6, called in its chunk and in the minified worker."""

import shutil
import subprocess

import pytest

from tests.support.cli import report
from tests.support.installs import modern_node, scratch_copy
from tests.support.packages import write_patch

pytestmark = pytest.mark.real

# It uses a parameter, and a constant that a worker sets lazily.
EDIT = """
[[edit]]
inside = "isSilentReplyText"
find = "if (!text) return false;"
after = "if (text === `${HEARTBEAT_TOKEN}!`) return true;"
"""
CALLS = (
    b"\n;console.log(['HEARTBEAT_OK!', 'undefined!'].map((t) => isSilentReplyText(t, 'X')).join());"
)


def test_it_behaves_as_patched_in_each_copy(tmp_path):
    root = scratch_copy("2026.9.6", tmp_path / "openclaw")
    path = write_patch(tmp_path / "patches", "p", EDIT, "openclaw")
    options = ["--root", root, "--patches", path, "--only", "p", "--node", modern_node()]
    [outcome] = report("--apply", *options)["patches"]
    files = {site["file"] for site in outcome["sites"]}
    assert {"dist/worker/worker.mjs", "dist/worker/sqlite-store.worker.mjs"} < files
    # As shipped, the other two copies cannot be run on their own.
    [chunk] = [file for file in files if file.count("/") == 1]
    for file in (chunk, "dist/worker/worker.mjs"):
        calling = (root / file).with_name("calling.mjs")
        calling.write_bytes((root / file).read_bytes() + CALLS)
        run = [modern_node(), calling, "--internal-worker-prewarm"]  # a worker then does no work
        done = subprocess.run(run, capture_output=True, text=True, env={"HOME": tmp_path})
        assert done.stdout.strip() == "true,false", (file, done.stderr[-500:])
    shutil.rmtree(root)
