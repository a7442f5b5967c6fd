import json
import subprocess

import pytest

from patcher.errors import PatcherError
from patcher.hook.project_script import ProjectScript, project_of
from patcher.hook.trigger import HookJob
from tests.support.cli import report
from tests.support.packages import make_package

OURS = ["patcher", "hook", "run", "--root", "node_modules/app"]
MANIFESTS = {
    "no scripts": '{\n  "name": "p",\n  "files": ["a", "b"]\n}\n',
    "tabs": '{\n\t"scripts": {\n\t\t"test": "x"\n\t},\n\t"name": "p"\n}',
    "BOM and CRLF": '\ufeff{\r\n    "name": "é \\u00e9",\r\n\r\n    "n": 1.50\r\n}\r\n',
    "one line": '{"name":"p","scripts":{"test":"x"}}',
    "a script": '{\n  "scripts": {\n    "dependencies": "echo \\"hi\\"",\n    "z": "z"\n  }\n}',
    "it ends in a comment": '{"scripts": {"dependencies": "echo hi # why"}}',
    "a decoy": '{"config": {"scripts": {"dependencies": "}"}}}',
}


def script(folder, text, package="app"):
    if text is not None:
        (folder / "package.json").write_bytes(text.encode())
    return ProjectScript(folder, folder / "node_modules" / package)


def job(*more, command=OURS):
    return HookJob([*command, *more], [], "")


def scripts(folder):
    return json.loads((folder / "package.json").read_text("utf-8-sig"))["scripts"]


@pytest.mark.parametrize("text", MANIFESTS.values(), ids=MANIFESTS)
def test_install_twice_then_remove_gives_back_every_byte(tmp_path, text):
    hook = script(tmp_path, text)
    assert hook.arguments() is None
    assert hook.install(job("--patches", "it's && $(mine)"))
    assert hook.arguments() == [*OURS, "--patches", "it's && $(mine)"]
    assert hook.install(job())
    assert not hook.install(job())
    assert scripts(tmp_path)["dependencies"].count("hook run") == 1
    hook.remove()
    assert (tmp_path / "package.json").read_bytes() == text.encode()


def test_new_lines_follow_the_files_own_style(tmp_path):
    script(tmp_path, '{\r\n\t"name": "p"\r\n}\r\n').install(job())
    assert (tmp_path / "package.json").read_bytes().decode() == (
        '{\r\n\t"name": "p",\r\n\t"scripts": {\r\n'
        '\t\t"dependencies": "patcher hook run --root node_modules/app"\r\n\t}\r\n}\r\n'
    )


@pytest.mark.parametrize(
    "theirs", ["echo hi", "echo hi;", "echo hi # why", "false || echo hi", "echo hi; exit 0"]
)
def test_their_script_runs_and_then_ours(tmp_path, theirs):
    hook = script(tmp_path, json.dumps({"scripts": {"dependencies": theirs}}))
    hook.install(job(command=["echo", *OURS[1:]]))
    printed = subprocess.check_output(scripts(tmp_path)["dependencies"], shell=True, text=True)
    assert printed == "hi\nhook run --root node_modules/app\n"


def test_two_packages_have_a_command_each(tmp_path):
    first, second = script(tmp_path, "{}"), script(tmp_path, None, "app-two")
    first.install(job())
    second.install(job(command=[*OURS[:-1], "node_modules/app-two"]))
    first.remove()
    assert scripts(tmp_path) == {"dependencies": "patcher hook run --root node_modules/app-two"}


@pytest.mark.parametrize("lock", ["pnpm-lock.yaml", "yarn.lock", "bun.lock"])
def test_other_managers_get_postinstall(tmp_path, lock):
    hook = script(tmp_path, "{}")
    hook.install(job())
    (tmp_path / lock).touch()
    assert "postinstall" in hook.fault()
    hook.install(job())
    assert list(scripts(tmp_path)) == ["postinstall"]
    assert hook.fault() is None


@pytest.mark.parametrize("lock", ["pnpm-lock.yaml", "yarn.lock", "bun.lock"])
def test_it_is_refused_where_an_install_can_skip_it(tmp_path, lock):
    script(tmp_path, '{"workspaces": ["web"]}')
    (tmp_path / lock).touch()
    root = make_package(tmp_path / "node_modules/app", {"a.js": "run();"})
    error = report("hook", "install", "--root", root, code=2)["error"]
    assert "would skip this hook" in error["message"]
    assert "hook install --project" in error["hint"]


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": null}', '{"scripts": {"a": 1}}'])
def test_a_broken_manifest_is_left_alone(tmp_path, text):
    with pytest.raises(PatcherError, match="cannot be read"):
        script(tmp_path, text).install(job())
    assert (tmp_path / "package.json").read_text() == text


@pytest.mark.parametrize(
    ("folder", "is_project"),
    [("site", True), ("pnpm/global/5", False), ("global/v11/ab", False), ("yarn/global", False)],
)
def test_a_managers_global_folder_is_no_project(tmp_path, folder, is_project):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "package.json").write_text("{}")
    assert bool(project_of(tmp_path / folder / "node_modules/app")) == is_project
