import json
import subprocess

import pytest
import yaml

from patcher.errors import PatcherError
from patcher.hook.project_files import write_all
from patcher.hook.project_hook import ProjectHook
from patcher.host.project import Project
from tests.support.packages import make_package

BERRY = {"yarn.lock": "# generated\n\n__metadata:\n  version: 8\n"}
PROJECTS = {
    "npm": {"package-lock.json": "{}"},
    "pnpm, no settings": {"pnpm-lock.yaml": ""},
    "pnpm": {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages:\r\n  - a # why"},
    "yarn, no settings": BERRY,
    "yarn": {**BERRY, ".yarnrc.yml": "nodeLinker: node-modules\n"},
    "yarn with plugins": {
        **BERRY,
        ".yarnrc.yml": "plugins:\n# ours\n- path: a.cjs\n  spec: a\nb: 1\n",
    },
}


def hook(folder):
    return ProjectHook(Project.at(folder))


def contents(folder):
    return {path: path.read_bytes() if path.is_file() else b"" for path in folder.rglob("*")}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_install_then_remove_gives_back_every_byte(tmp_path, files):
    before = contents(make_package(tmp_path, files, scripts={"postinstall": "cd a # theirs"}))
    write_all(hook(tmp_path).to_install([]), tmp_path)
    assert hook(tmp_path).is_installed
    assert not hook(tmp_path).to_install([])
    assert not any(bytes(tmp_path) in text for text in contents(tmp_path).values())
    if "yarn.lock" in files:
        plugins = yaml.safe_load((tmp_path / ".yarnrc.yml").read_text())["plugins"]
        assert (tmp_path / plugins[0]["path"]).is_file()
    if "pnpm-lock.yaml" in files:
        settings = yaml.safe_load((tmp_path / "pnpm-workspace.yaml").read_text())
        assert settings["optimisticRepeatInstall"] is False
    write_all(hook(tmp_path).to_remove(), tmp_path)
    assert contents(tmp_path) == before


def test_a_change_of_manager_is_a_fault(tmp_path):
    write_all(hook(make_package(tmp_path, {"bun.lock": ""})).to_install([]), tmp_path)
    assert hook(tmp_path).fault is None
    (tmp_path / "bun.lock").rename(tmp_path / "package-lock.json")
    assert hook(tmp_path).fault == "npm needs a change in package.json"


def test_more_patches_must_lie_in_the_project(tmp_path):
    site = make_package(tmp_path / "site", {})
    write_all(hook(site).to_install([site / "it's $(mine)"]), site)
    assert hook(site).patches == [site / "it's $(mine)"]
    with pytest.raises(PatcherError, match="a clone would not have it"):
        hook(site).to_install([tmp_path / "elsewhere"])


@pytest.mark.parametrize(("place", "code", "lines"), [("site", 1, 1), ("node_modules/site", 0, 0)])
def test_without_patcher_it_fails_in_one_line_but_not_for_dependents(tmp_path, place, code, lines):
    site = make_package(tmp_path / place, {})
    write_all(hook(site).to_install([]), site)
    script = json.loads((site / "package.json").read_text())["scripts"]["postinstall"]
    for program in ("sh", "mkdir"):
        (tmp_path / program).symlink_to(f"/bin/{program}")
    done = subprocess.run(
        script, shell=True, cwd=site, env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (code, lines)
    assert done.stderr.count("pipx install") == lines
