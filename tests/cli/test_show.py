import subprocess

import pytest

from patcher.authoring.showing.positions import Positions
from tests.support.cli import on_a_terminal
from tests.support.editor import advice
from tests.support.packages import write_patch
from tests.support.shop import FILES, ORDER, READABLE, shop


@pytest.fixture
def root(tmp_path):
    return shop(tmp_path / "my shop/node_modules/app")


def frame(root, file):
    """The first line of a real stack trace."""
    call = f"(await import({str(root / file)!r})).totalOfOrder({ORDER}, {{ creditLimit: 1 }})"
    done = subprocess.run(["node", "--input-type=module", "-e", call], capture_output=True)
    return next(line for line in done.stderr.decode().splitlines() if line.startswith("    at "))


def test_a_name_gives_the_readable_definition_and_lists_its_copies(cli, root):
    [shown] = cli("show", "totalOfOrder", "--root", root, "--json")["definitions"]
    assert shown["code"] == READABLE[READABLE.index("// What") : READABLE.index("\nfunction lab")]
    assert [(copy["file"], copy["minified"]) for copy in shown["copies"]] == [
        ("order.min.js", True)
    ]


@pytest.mark.parametrize("file", ["order.js", "order.min.js"])
def test_a_line_of_a_trace_needs_no_root_and_is_marked(cli, root, file):
    [shown] = cli("show", frame(root, file), "--json")["definitions"]
    assert (shown["file"], shown["name"]) == (file, "totalOfOrder")
    assert "throw new Error" in shown["code"].split("\n")[shown["marked_line"] - 1]
    assert "if (options.includesShipping)" in shown["code"]


def test_a_trace_is_of_the_patched_file(cli, root, tmp_path):
    long = "x" * 300
    edit = f'[[edit]]\nfind = "$A.toFixed(2)"\nreplace = "$A.toFixed(2, \'{long}\')"'
    cli("--apply", "--root", root, "--patches", write_patch(tmp_path, "long", edit))
    [shown] = cli("show", frame(root, "order.min.js"), "--json")["definitions"]
    assert "throw new Error" in shown["code"].split("\n")[shown["marked_line"] - 1]
    found = cli("find", "$_.isStale", "--root", root).out
    assert "e.wasSwept = true;" in cli(*advice(found, "patcher show")).out
    assert "patched by long" in cli("show", "formatMoney", "--root", root).out


def test_minified_code_is_laid_out(cli, root):
    printed = cli("show", "--has", ".isStale", "--root", root).out
    lines = [line.strip() for line in printed.splitlines()]
    assert lines.index("e.wasSwept = true;") == lines.index("if (e.isStale) e.close();") + 1


def test_a_trace_from_another_machine(cli, root):
    line = "Jan 2 app[7]:     at async a (file:///srv/node_modules/app/order.js:12:9) {"
    assert "function labelOfOrder" in cli("show", line, "--root", root).out
    other = line.replace("/app/", "/other/")
    assert "has no file" in cli("show", other, "--root", root, code=1).err


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("totalOf", "patcher find totalOf"),
        ("order.js:99", "the file is shorter"),
        ("order.js:2:500", "the line is shorter"),
        ("../other.js:1", "has no file"),
    ],
)
def test_what_is_not_there_is_named(cli, root, target, said):
    (root.parent / "other.js").write_text("let a;\n")
    assert said in cli("show", target, "--root", root, code=1).err


def test_a_file_and_a_pattern(cli, root):
    assert FILES["money.js"] in cli("show", "money.js", "--root", root).out
    assert "function labelOfOrder" in cli("show", "$_.toUpperCase()", "--root", root).out


def test_a_terminal_gets_colour_and_no_escape_from_the_code(tmp_path):
    root = shop(tmp_path, {"a.js": 'function ring() {\n\treturn "\x1b[2J";\n}\n'})
    printed = on_a_terminal("show", "ring", "--root", root)
    assert "\x1b[35mreturn" in printed
    assert "\x1b[2J" not in printed


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\u2028"])
def test_positions_count_as_node_does(end):
    source = f'"é😀";{end}"😀€"; throw new Error()'
    script = (
        "try { eval(process.argv[1]) } catch (e) { console.log(e.stack.match(/>:(\\d+:\\d+)/)[1]) }"
    )
    said = subprocess.run(["node", "-e", script, source], capture_output=True, text=True).stdout
    code, place = source.encode(), tuple(map(int, said.split(":")))
    assert Positions(code).of(code.index(b"new")) == place
    assert Positions(code).offset(*place) == code.index(b"new")
