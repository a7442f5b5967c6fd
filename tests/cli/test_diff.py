"""`patcher diff`, judged by GNU patch and git."""

import random
import shutil
import subprocess

import pytest

from patcher.apply.changes import ChangedFile, unified_diff
from patcher.splices import Splice, spliced
from tests.support.cli import PATCHER, on_a_terminal, patcher, report, snapshot
from tests.support.packages import make_package, write_patch

TOOLS = [["patch", "-p1", "--binary", "--fuzz=0", "--no-backup-if-mismatch"], ["git", "apply"]]


def printed(root, *options):
    return subprocess.check_output([*PATCHER, "diff", "--root", root, *options])


def test_it_turns_the_stock_package_into_the_patched_one(package, tmp_path):
    stock = shutil.copytree(package, tmp_path / "stock")
    assert printed(package) == b""
    patcher("--apply", "--root", package)
    with (package / "dist/reply-Fm3Yp6Js.js").open("a") as file:
        file.write("// a note")
    subprocess.run(TOOLS[0], input=printed(package), cwd=stock, check=True)
    assert snapshot(stock) == snapshot(package)

    only = report("diff", "--root", package, "--only", "runtime-clamp")["files"]
    assert {name for file in only for name in file["patches"]} == {"runtime-clamp"}
    assert not any("mirrored" in file["diff"] for file in only)
    assert "Did you mean" in patcher("diff", "--root", package, "--only", "runtime", code=2).stderr


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool[0])
def test_any_splices_in_any_file(tmp_path, tool):
    draw = random.Random(1)

    def text(size):
        return b"".join(draw.choices([b"a", b"a\n", b"a\n", b"\n", b"b\r\n", b"\xe9"], k=size))

    files = [
        ChangedFile("new/added.txt", [], None, b"x", frozenset({Splice(0, 0, 0, b"x")})),
        ChangedFile("deleted.txt", [], b"x\n", None, frozenset({Splice(0, 2, 0, b"")})),
    ]
    for number in range(300):
        old = text(draw.choice([0, 3, 60]))
        cuts = sorted(draw.choices(range(len(old) + 1), k=2 * draw.randint(1, 3)))
        pairs = enumerate(zip(cuts[::2], cuts[1::2], strict=True))
        splices = frozenset(Splice(a, b, n, text(draw.randint(0, 3))) for n, (a, b) in pairs)
        name = draw.choice(["a", "a b", 'é"\t']) + str(number)
        if (new := spliced(old, splices)) != old:
            files.append(ChangedFile(name, [], old, new, splices))
    for file in files[1:]:
        (tmp_path / file.path).write_bytes(file.old)
    subprocess.run(tool, input=b"".join(map(unified_diff, files)), cwd=tmp_path, check=True)
    for file in files:
        path = tmp_path / file.path
        assert (path.read_bytes() if path.exists() else None) == file.new


def test_minified_code_fits_a_terminal(tmp_path):
    root = make_package(tmp_path / "app", {"a.js": "a();" * 5000 + "f(1);" + "b();" * 5000})
    longer = "String(" + "1234567890, " * 9 + "0)"
    patch = write_patch(tmp_path, "p", f'[[edit]]\nfind = "f(1)"\nreplace = "{longer}"')
    preview = patcher("--root", root, "--patches", patch, "--only", "p").stdout
    patcher("--apply", "--root", root, "--patches", patch)
    for shown in (preview, on_a_terminal("diff", "--root", root, NO_COLOR="1")):
        rows = [row for row in shown.splitlines() if row.startswith(("+ ", "- "))]
        assert max(map(len, rows)) <= 80
        assert longer.replace(" ", "") in "".join(row[2:] for row in rows).replace(" ", "")
