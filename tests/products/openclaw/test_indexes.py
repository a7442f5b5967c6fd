"""openclaw's lists of its own files stay true under a patch."""

import json
import time

import pytest

from patcher.apply.workspace import open_workspace
from patcher.host.install import read_install
from tests.support.cli import report, snapshot
from tests.support.packages import apply, make_package, node, patch, rollback, write_patch
from tests.support.releases import unpack

INVENTORY = "dist/postinstall-inventory.json"
UI = "dist/control-ui"
# What the gateway asks of its manifest.
IS_TRUE = """const [ui] = process.argv.slice(1), { readFileSync, readdirSync } = require("fs");
const sha = (data) => require("crypto").createHash("sha256").update(data).digest("hex");
const paths = readdirSync(`${ui}/assets`).map((name) => `assets/${name}`);
const assets = paths.sort((a, b) => a.localeCompare(b)).map((path) => {
  const data = readFileSync(`${ui}/${path}`);
  return { path, sha256: sha(data), size: data.length };
});
const generation = sha(assets.map((a) => `${a.path}\\0${a.size}\\0${a.sha256}\\n`).join(""));
const manifest = JSON.parse(readFileSync(`${ui}/asset-manifest.json`));
require("assert").deepStrictEqual(manifest, { version: 1, generation, assets });
console.log(assets.length);"""


def files(name, *tables):
    return patch(name, file=list(tables), package="openclaw")


def created(*paths):
    return [{"path": path, "create": "1"} for path in paths]


def listed(root):
    return sorted(json.loads((root / INVENTORY).read_text()))


@pytest.fixture
def root(tmp_path):
    content = {"dist/a.txt": "", "dist/b.txt": "", INVENTORY: '["dist/a.txt", "dist/b.txt"]'}
    return make_package(tmp_path, content, name="openclaw", files=["dist/", "!dist/private/**"])


def test_the_inventory_follows_each_patch_in_and_out(root):
    before = snapshot(root)
    unseen = created("dist/c.js.map", "dist/private/c.txt", "docs/c.txt")
    apply(root, files("p", *created("dist/c.txt"), *unseen))
    moment = time.time()
    apply(root, files("q", {"path": "dist/a.txt", "delete": True}))
    assert listed(root) == ["dist/b.txt", "dist/c.txt"]
    with open_workspace(read_install(root), write=True) as workspace:
        assert not workspace.plan([]).changed_files
        workspace.restore(moment)
    assert listed(root) == ["dist/a.txt", "dist/b.txt", "dist/c.txt"]
    rollback(root)
    assert snapshot(root) == before


def test_a_patch_may_list_its_file_by_itself(root):
    before = snapshot(root)
    own = {"path": INVENTORY, "find": '"]', "replace": '", "dist/c.txt"]'}
    apply(root, files("p", *created("dist/c.txt"), own), files("q", *created("dist/d.txt")))
    assert listed(root) == ["dist/a.txt", "dist/b.txt", "dist/c.txt", "dist/d.txt"]
    assert {outcome.state for outcome in apply(root).values()} == {"applied"}
    rollback(root, "p")
    assert listed(root) == ["dist/a.txt", "dist/b.txt", "dist/d.txt"]
    rollback(root)
    assert snapshot(root) == before


@pytest.mark.real
def test_the_manifest_of_a_real_web_ui_stays_true(tmp_path):
    root = unpack("2026.9.6", tmp_path / "openclaw", only=[UI, INVENTORY, "package.json"])
    count, before = int(node("-e", IS_TRUE, root / UI)), snapshot(root)
    [style] = (root / UI / "assets").glob("about-page-*.css")
    start = json.dumps(style.read_text()[:60])
    tables = [f'path = "{style.relative_to(root)}"\nfind = {start}\nreplace = "/**/{start[1:]}']
    for name in ("About_new.css", "about-New.css", "about-new.css"):
        tables.append(f'path = "{UI}/assets/{name}"\ncreate = "a {{}}"')
    mine = write_patch(tmp_path, "p", "".join(f"[[file]]\n{t}\n" for t in tables), "openclaw")
    options = ["--root", root, "--patches", mine, "--only", "p"]

    [advice] = report("--apply", *options)["warnings"]
    assert "clear that site's data" in advice
    assert int(node("-e", IS_TRUE, root / UI)) == count + 3
    assert f"{UI}/assets/about-new.css" in listed(root)
    assert report("status", *options)["warnings"] == []
    assert report("rollback", *options)["warnings"] == [advice]
    assert snapshot(root) == before
