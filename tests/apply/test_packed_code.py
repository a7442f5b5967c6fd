"""Code that is not in loose files: Bun executables, and Electron's app.asar."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.support.cli import REPO, report
from tests.support.managers import tool_folder
from tests.support.packages import make_package, node, write_patch
from tests.support.releases import node_tools

pytestmark = pytest.mark.real
CODE = 'function greet() {\n  return "plain";\n}\nconsole.log(greet());\n'
EDIT = """[[edit]]\ninside = "greet"\nfind = '"plain"'\nreplace = '"fixed"'\n"""


def error_of(root, code):
    patch = write_patch(root.parent / "patches", "p", EDIT)
    return report("--apply", "--root", root, "--patches", patch, code=code)["error"]


def test_a_bun_executable_is_named_wherever_it_lies(tmp_path):
    bun = (tool_folder("bun-1") / "bun").resolve()
    build = make_package(tmp_path / "node_modules/app-linux", {"a.js": CODE}, name="app-linux")
    subprocess.run([bun, "build", "--compile", "a.js", "--outfile", "app"], cwd=build, check=True)
    root = make_package(tmp_path / "node_modules/app", {}, optionalDependencies={"app-linux": "1"})
    assert "keeps code in app-linux/app, a Bun executable" in error_of(root, 3)["message"]
    (build / "app").rename(root / "app.exe")
    assert "keeps code in app.exe, a Bun executable" in error_of(root, 3)["message"]
    assert "is a Bun executable" in error_of(root / "app.exe", 2)["message"]
    shutil.copy(bun, root / "app.exe")  # which holds no script
    assert "Bun" not in error_of(root, 3)["message"]


def test_an_asar_is_named_and_the_manuals_recipe_patches_it(tmp_path):
    tools = node_tools("asar-3", "@electron/asar@3") / ".bin"
    path = os.pathsep.join([str(tools), sysconfig.get_path("scripts"), os.environ["PATH"]])

    def sh(script):
        env = os.environ | {"PATH": path}
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True)

    source = make_package(tmp_path / "source", {"main.js": CODE, "lib/native.node": "binary"})
    sh("asar pack source resources/app.asar --unpack '*.node'")
    assert "asar extract" in error_of(tmp_path / "resources", 2)["hint"]
    shutil.copy(tmp_path / "resources/app.asar", source)
    assert "holds the code of main.js too" in error_of(source, 4)["message"]
    (source / "main.js").unlink()
    assert "keeps code in app.asar, an Electron archive" in error_of(source, 3)["message"]

    [recipe] = re.findall(r"(?ms)^```sh\n(.*?)^```", (REPO / "docs/packed-code.md").read_text())
    sh(recipe)
    sh("asar extract resources/app.asar after")
    assert node(tmp_path / "after/main.js") == "fixed"
    assert sorted(os.listdir(tmp_path / "after")) == ["lib", "main.js", "package.json"]
    assert (tmp_path / "resources/app.asar.unpacked/lib/native.node").read_text() == "binary"
