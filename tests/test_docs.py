"""The examples in the docs, run as written."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from patcher.patchfile import schema
from tests.support.cli import REPO, report
from tests.support.derived import derived, planned
from tests.support.packages import make_package

PAGES = [*REPO.glob("*.md"), *REPO.glob("docs/*.md")]
FORMAT = (REPO / "docs/patch-format.md").read_text()
REFERENCE = (REPO / "docs/patch-reference.md").read_text()


def blocks(text):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)


def test_the_pipeline_as_a_library(tmp_path):
    shutil.copytree(REPO / "fixtures", tmp_path / "node_modules/openclaw")
    [(_, program)] = blocks((REPO / "docs/architecture.md").read_text())
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"True None\n"


def test_the_tutorial(tmp_path):
    shutil.copytree(REPO / "fixtures", tmp_path / "fixtures")
    env = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    page = (REPO / "docs/tutorial.md").read_text()
    for kind, block in blocks(page):
        if kind == "toml":
            (tmp_path / re.search(r"Save this as `(.*?)`", page)[1]).write_text(block)
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            printed = subprocess.check_output(command, shell=True, cwd=tmp_path, env=env, text=True)
            expected = ".*".join(map(re.escape, shown.split("...\n")))
            assert re.fullmatch(expected, printed, re.DOTALL), f"{command}\n{printed}"
    assert (tmp_path / "scratch/.patcher/backups").is_dir()


def test_the_derived_patch_is_what_new_writes(tmp_path):
    example = blocks(FORMAT)[0][1]
    code = tomllib.loads(example)["base"]["retry"]["code"]
    files = {
        "dist/retry.js": 'import { setTimeout as sleep } from "node:timers/promises";\n' + code
    }
    root = make_package(tmp_path, files, name="some-client", version="2.3.0")
    again = derived(root, planned(root, example)[1])
    assert again.splitlines()[1:] == example.splitlines()[1:]


def test_the_reference_has_every_key():
    tables = [each for each in vars(schema).values() if hasattr(each, "__struct_encode_fields__")]
    keys = {k for t in tables if t.__name__.endswith("Table") for k in t.__struct_encode_fields__}
    text = REFERENCE + "".join(
        (REPO / f"docs/{n}.md").read_text() for n in ("other-files", "checks")
    )
    assert {key for key in keys if not re.search(rf"[`\[ ]{key}(`|]|\.| =)", text)} == set()


@pytest.mark.parametrize("example", [text for _, text in blocks(FORMAT + REFERENCE)[1:]])
def test_the_reference(tmp_path, example):
    header = "" if "summary" in example else 'summary = ""\npackage = "app"\n'
    (tmp_path / "example.toml").write_text(header + example)
    [patch] = report("test", tmp_path)["patches"]
    assert [case["passed"] for case in patch["tests"]] == [True]


@pytest.mark.parametrize(
    ("pattern", "code", "ours", "theirs"),
    re.findall(r"(?m)^\| `(.*)` \| `(.*)` \| ((?:no )?match) \| ((?:no )?match) \|$", REFERENCE),
)
def test_the_differences_from_ast_grep(tmp_path, pattern, code, ours, theirs):
    (tmp_path / "package.json").write_text('{"name": "app", "version": "1.0.0"}')
    (tmp_path / "code.js").write_text(code)
    report("find", pattern, "--root", tmp_path, code=int(ours != "match"))
    ast_grep = [f"{sysconfig.get_path('scripts')}/ast-grep", "run", "-l", "js", "-p", pattern]
    found = subprocess.run([*ast_grep, tmp_path / "code.js"], capture_output=True)
    assert (bool(found.stdout), found.stderr) == (theirs == "match", b"")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
