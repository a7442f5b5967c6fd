"""The patches in docs/examples, on the releases that they are for."""

import re
import shutil
import tomllib

import pytest

from tests.support.cli import REPO, differing, report, snapshot
from tests.support.installs import modern_node
from tests.support.packages import node, write_patch
from tests.support.releases import unpack

pytestmark = pytest.mark.real

# How many files change, and what each then holds once.
EXAMPLES = {
    "handshake-timeout": (2, rb"const DEFAULT_HANDSHAKE_TIMEOUT_MS = 15e3;"),
    "abort-is-a-timeout": (5, rb'"context deadline exceeded",\n\t\t"abort"\n'),
    "shared-registry-cache": (7, rb"const registryCache(\$1)? = /\* @__PURE__ \*/ globalThis\["),
    "flush-every-compaction": (10, rb"const nextCount = await \w+\(\{[^;]+;\n\t\t\}"),
    "rearm-cron-timer": (2, rb"if \(state.running\) \{ armTimer\(state\); return; \}"),
    "model-run-session": (1, rb'import \{ \w+ as buildExplicitSessionIdSessionKey \} from "\./'),
    "trace-delivery": (3, rb'CommandResult\((\w+)\) ?\{\s*console.error\("[^"]+", ?\1\.opts'),
}


def test_every_example_is_run():
    assert {path.stem for path in (REPO / "docs/examples").iterdir()} == set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(tmp_path, name):
    path = REPO / "docs/examples" / f"{name}.toml"
    root = unpack(tomllib.loads(path.read_text())["versions"], tmp_path / "openclaw")
    options = ["--root", root, "--patches", path, "--only", name, "--node", modern_node()]
    pristine = snapshot(root)
    report("--apply", *options)
    files, trace = EXAMPLES[name]
    changed = [(root / file).read_bytes() for file in differing(pristine, snapshot(root))]
    assert [len(re.findall(trace, code)) for code in changed] == [1] * files
    assert not report("--apply", *options)["changed"]
    report("rollback", "--root", root)
    assert snapshot(root) == pristine
    shutil.rmtree(root)


def test_a_hand_edit_carries_over_to_later_releases(tmp_path):
    version = "2026.3.1"
    root = unpack(version, tmp_path / version)
    [file] = root.glob("dist/subagent-registry-*.js")
    old = "\tconst bestEffortDeliver = opts.bestEffortDeliver === true;\n"
    new = "\tif (isCliProvider(result.meta.provider, cfg)) logVerbose(`by hand`);\n"
    new += old.replace("=== true", "!== false")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))
    made = report("new", "mine", "--from", file, "--patches", tmp_path / "patches")
    assert (len({site["file"] for site in made["reaches"]}), made["warnings"]) == (4, [])
    report("test", made["path"])
    for release, copies in [(version, 5), ("2026.3.2", 5), ("2026.3.7", 10)]:
        root = root if release == version else unpack(release, tmp_path / release)
        report("--apply", "--root", root, "--patches", made["path"], "--only", "mine")
        assert sum(new in path.read_text() for path in root.glob("dist/**/*.js")) == copies


def test_a_minified_bundle_of_another_package(tmp_path):
    root = unpack("4.17.21", tmp_path / "lodash", package="lodash")
    body = """files = ["lodash.min.js"]
[[edit]]
find = '"omission" in $OPTIONS ? $GIVEN : $DEFAULT'
replace = '"omission" in $OPTIONS ? $GIVEN : $DEFAULT + " [more]"'
"""
    patch = write_patch(tmp_path, "more", body, package="lodash")
    use = ["-p", f"require('{root}/lodash.min.js').truncate('a'.repeat(50), {{ length: 14 }})"]
    assert node(*use) == "aaaaaaaaaaa..."
    assert report("--apply", "--root", root, "--patches", patch)["files"] == ["lodash.min.js"]
    assert node(*use) == "aaaa... [more]"
