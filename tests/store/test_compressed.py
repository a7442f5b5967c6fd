import gzip
import time

import brotli
import pytest
import pyzstd

from patcher.apply.workspace import open_workspace
from patcher.host.install import read_install
from tests.support.cli import differing, snapshot
from tests.support.packages import apply, make_package, node, patch, rollback

CODE = b"f(1); g(1);"
F, G = (patch(name, {"find": f"{name}(1)", "replace": "$MATCH+1"}) for name in "fg")
UNPACK = """const { gunzipSync, brotliDecompressSync } = require("zlib");
const read = (ending) => require("fs").readFileSync(process.argv[1] + ending);
console.log([...new Set([read(""), gunzipSync(read(".gz")), brotliDecompressSync(read(".br"))]
  .map(String))].join(" BUT "));"""


def copies(code):
    return {"a.js.gz": gzip.compress(code, 1), "a.js.br": brotli.compress(code)}


def served(root):
    return node("-e", UNPACK, root / "a.js")


@pytest.fixture
def root(tmp_path):
    return make_package(tmp_path, {"a.js": CODE, **copies(CODE)})


def test_the_copies_follow_each_change_and_get_their_bytes_back(root):
    before = snapshot(root)
    apply(root, F)
    assert served(root) == "f(1)+1; g(1);"
    moment = time.time()
    apply(root, G)
    assert served(root) == "f(1)+1; g(1)+1;"
    with open_workspace(read_install(root), write=True) as workspace:
        assert not workspace.plan([]).changed_files
        workspace.restore(moment)
    assert served(root) == "f(1)+1; g(1);"
    rollback(root)
    assert snapshot(root) == before


def test_a_stale_copy_of_a_patched_file_is_rebuilt(root):
    apply(root, F)
    make_package(root, copies(CODE))
    apply(root)
    assert served(root) == "f(1)+1; g(1);"


def test_no_copy_keeps_a_patch_that_its_file_has_lost(root):
    before = snapshot(root)
    apply(root, F)
    (root / "a.js").write_bytes(CODE)
    rollback(root)
    assert snapshot(root) == before


def test_a_zstd_copy_follows_too(tmp_path):
    before = snapshot(make_package(tmp_path, {"a.js": CODE, "a.js.zst": pyzstd.compress(CODE)}))
    apply(tmp_path, F)
    assert pyzstd.decompress((tmp_path / "a.js.zst").read_bytes()) == b"f(1)+1; g(1);"
    rollback(tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("mine", [F, patch("d", file=[{"path": "a.js", "delete": True}])])
def test_what_only_has_the_name_of_a_copy_is_left_alone(tmp_path, mine):
    others = {**copies(b"other();"), "a.js.zst": b"not compressed"}
    before = snapshot(make_package(tmp_path, {"a.js": CODE, **others}))
    assert apply(tmp_path, mine)[mine.id].state == "applied"
    assert differing(before, snapshot(tmp_path)) == {"a.js"}


def test_a_near_copy_that_would_keep_the_old_code_stops_the_patch(tmp_path):
    near = {"a.js": CODE, "a.js.gz": gzip.compress(b"/* a licence */" + CODE)}
    before = snapshot(make_package(tmp_path, near))
    outcome = apply(tmp_path, F)["f"]
    assert (outcome.problem, snapshot(tmp_path)) == (4, before)
    assert "a.js.gz is no copy of a.js" in outcome.reason
    edit, gone = {"find": "f(1)", "replace": "f(2)"}, {"path": "a.js.gz", "delete": True}
    assert apply(tmp_path, patch("f", edit, file=[gone]))["f"].state == "applied"


def test_the_copies_follow_a_rebuilt_file(root):
    apply(root, F)
    (root / "a.js").write_bytes(CODE + b" more();")
    apply(root)
    assert served(root) == "f(1)+1; g(1); more();"
    rollback(root)
    assert served(root) == "f(1); g(1); more();"
