"""Diffs that the real tools write, imported, and judged by what those tools make of them."""

import json
import shlex
import shutil

import pytest

from tests.support.cli import snapshot
from tests.support.managers import Site, serving_registry, tool_folder
from tests.support.projects import library

pytestmark = pytest.mark.real

OTHERS = {
    "index.d.ts": "export function greet(): string;\r\nexport const kept: 1;\r\n",
    "ios/View.m": "@implementation View\n- (int)size { return 1; }\n@end",
    "unused.css": "a { color: red }\n",
}
HAND_EDIT = """
sed -i 's/say("plain")/say("fixed")/' index.js
sed -i 's/string/"fixed"/' index.d.ts
sed -i 's/return 1/return 2/' ios/View.m
echo '{"added": true}' > added.json
"""
ASK = """node -p '["alpha", "@scope/beta", "holder"].map((n) => require(n).greet()).join()'"""
# How each tool is told of a hand edit of the package NAME.
RECIPES = {
    "pnpm-12": "pnpm patch NAME --edit-dir ~/edit; (cd ~/edit; EDIT); pnpm patch-commit ~/edit",
    "yarn-4": "d=$(yarn patch NAME --json | node -p 'JSON.parse(fs.readFileSync(0)).path'); "
    '(cd "$d"; EDIT); yarn patch-commit -s "$d"; yarn install',
    "bun-1": "bun patch NAME; (cd node_modules/NAME; EDIT); bun patch --commit node_modules/NAME",
}


@pytest.fixture(scope="module")
def registry():
    with serving_registry() as served:
        for version in ("1.0.0", "1.2.0", "2.0.0"):
            for name in ("alpha", "@scope/beta"):
                served.publish(name, version, {"index.js": library(version), **OTHERS})
        holder = {"index.js": 'module.exports = require("alpha");\n'}
        served.publish("holder", "1.0.0", holder, dependencies={"alpha": "2.0.0"})
        yield served


def installed(folder, manager, registry, **manifest):
    site = Site(folder / "site", manager, registry)
    wanted = {"alpha": "1.0.0", "@scope/beta": "1.0.0", "holder": "1.0.0"}
    site.write("package.json", {"name": "site", "dependencies": wanted, **manifest})
    site.run("install")
    return site


def other_files(site):
    files = snapshot(site.folder / "node_modules/@scope/beta")
    return {path: files[path] for path in files if path != "index.js" and path[0] != "."}


def moves_over(site, registry, expected, settings):
    """Imports while the old tool's changes are in place, then lets go of it and upgrades."""
    assert site.sh(ASK).split() == expected.replace("VERSION", "1.0.0").split()
    theirs = other_files(site)
    assert "added.json" in theirs
    done = json.loads(site.sh("patcher import --json"))
    assert done["remove"] == settings
    assert all(each["edits"] for each in done["imported"])
    assert not json.loads(site.sh("patcher --project . --apply --json"))["changed"]

    fresh = Site(site.folder.with_name("fresh"), site.manager, registry)
    shutil.copytree(site.folder / "patches", fresh.folder / "patches")
    fresh.sh("rm -f patches/*.patch")
    for version in ("1.0.0", "1.2.0"):
        wanted = {"alpha": version, "@scope/beta": version, "holder": "1.0.0"}
        fresh.write("package.json", {"name": "site", "dependencies": wanted})
        fresh.run("install")
        fresh.sh("patcher --project . --apply")
        assert fresh.sh(ASK).split() == expected.replace("VERSION", version).split()
        assert version != "1.0.0" or other_files(fresh) == theirs


def test_patch_package(tmp_path, registry):
    site = installed(tmp_path, "npm", registry, scripts={"prepare": "true patch-package"})
    tool = shlex.quote(str(tool_folder("patch-package-8") / "patch-package"))
    site.sh(f"""
        (cd node_modules/@scope/beta; {HAND_EDIT} rm unused.css); {tool} @scope/beta
        sed -i s/fixed/twice/ node_modules/@scope/beta/index.js; {tool} @scope/beta --append again
        sed -i s/plain/nested/ node_modules/holder/node_modules/alpha/index.js; {tool} holder/alpha
        mv patches/holder++alpha+2.0.0.patch patches/holder++alpha+2.0.0.dev.patch
    """)
    settings = ['package.json: remove patch-package from the "prepare" script']
    moves_over(site, registry, "plain VERSION,twice VERSION,nested 2.0.0", settings)


@pytest.mark.parametrize(
    ("manager", "setting"),
    [
        ("pnpm-12", 'pnpm-workspace.yaml: remove "@scope/beta" from "patchedDependencies"'),
        ("yarn-4", 'package.json: set "@scope/beta" to "1.0.0" in "dependencies"'),
        ("bun-1", 'package.json: remove "@scope/beta@1.0.0" from "patchedDependencies"'),
    ],
    ids=["pnpm", "yarn", "bun"],
)
def test_a_managers_own_diffs(tmp_path, registry, manager, setting):
    site = installed(tmp_path, manager, registry)
    site.sh(RECIPES[manager].replace("NAME", "@scope/beta").replace("EDIT", HAND_EDIT))
    moves_over(site, registry, "plain VERSION,fixed VERSION,plain 2.0.0", [setting])
