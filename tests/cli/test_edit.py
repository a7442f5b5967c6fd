import json
import os
import tomllib
from pathlib import Path

import pytest

from tests.support.cli import snapshot
from tests.support.editor import advice
from tests.support.packages import write_patch
from tests.support.shop import FILES, MINIFIED, READABLE, answers, shop

TOTAL = "m.totalOfOrder(order, { creditLimit: 100 })"
LABEL = "m.labelOfOrder(order)"


@pytest.fixture
def root(tmp_path):
    return shop(tmp_path / "app")


@pytest.fixture
def options(root, tmp_path):
    return ["--root", root, "--patches", tmp_path / "my patches"]


@pytest.fixture
def patch(tmp_path):
    return tmp_path / "my patches/fix.toml"


def test_an_edit_reaches_each_copy_and_the_install_is_not_written(cli, editor, root, options):
    before = snapshot(root)
    editor.will(("let total = 0;", "let total = 5;"))
    printed = cli("edit", "fix", "totalOfOrder", *options).out
    assert "+ " in printed.replace("\t", " ") and "let total = 5;" in printed
    assert snapshot(root) == before and not (root / ".patcher").exists()
    cli(*advice(printed, "patcher --apply"))
    assert answers(root, TOTAL) == ["30.00 EUR"] * 2
    assert (root / "order.min.js").read_text() == MINIFIED.replace("let n=0", "let n=5")


def test_a_place_in_a_minified_twin_opens_the_readable_copy(cli, editor, options):
    cli("edit", "fix", f"order.min.js:1:{MINIFIED.index('e.customerName')}", *options)
    assert "\treturn order.customerName" in editor.opened


def test_minified_code_keeps_its_bytes(cli, editor, root, options):
    editor.will(("e.close();", 'e.close("stale");'))
    cli("edit", "fix", f"order.min.js:1:{MINIFIED.index('e.isStale')}", *options)
    assert "if (e.isStale) e.close();" in editor.opened
    cli("--apply", *options)
    assert (root / "order.min.js").read_text() == MINIFIED.replace("close()", 'close("stale")')


@pytest.mark.parametrize("files", [FILES, {"order.min.js": MINIFIED}])
def test_helpers_and_imports_can_be_added_and_edited_later(cli, editor, tmp_path, files):
    root = shop(tmp_path / "app", files)
    options, built = (
        ["--root", root, "--patches", tmp_path / "p"],
        [f for f in files if "order" in f],
    )
    helper = (
        'import { sep } from "node:path";\nfunction draftMark() {\n  return sep + "first";\n}\n'
    )
    editor.will(('" (draft)"', "draftMark()"), ("function l", helper + "function l"))
    cli("edit", "fix", f"order.min.js:1:{MINIFIED.index('e.customerName')}", *options)
    cli("--apply", *options)
    assert answers(root, LABEL, built) == ["ANN/first"] * len(built)
    editor.will(("first", "two"))
    cli("edit", "fix", *options)
    cli("--apply", *options)
    assert answers(root, LABEL, built) == ["ANN/two"] * len(built)
    editor.will(("two", "three"))
    cli("edit", "fix", "draftMark", *options)
    cli("--apply", *options)
    assert answers(root, LABEL, built) == ["ANN/three"] * len(built)


def test_an_update_keeps_the_summary_checks_comments_and_other_changes(
    cli, editor, root, options, patch
):
    editor.will(("= 0;", "= 5;"), ("(draft)", "(final)"))
    cli("edit", "fix", "totalOfOrder", "labelOfOrder", "--summary", "Mine", *options)
    check = '\n# It must hold.\n[[check]]\ncode = """\n[1].length\n"""  # really\n'
    commented = patch.read_text().replace("[[change]]\n", "# Above.\n[[change]]  # Beside.\n")
    patch.write_bytes(f"\ufeff# Why.\n{commented}{check}".replace("\n", "\r\n").encode())
    editor.will(("= 5;", "= 10;"))
    cli("edit", "fix", "totalOfOrder", *options)
    text = patch.read_text()
    assert text.startswith('# Why.\nsummary = "Mine"') and check in text
    assert (text.count("# Above."), text.count("# Beside.")) == (2, 2)
    cli("--apply", *options)
    assert answers(root, f"{TOTAL} + {LABEL}") == ["36.00 EURANN (final)"] * 2


def test_no_change_writes_nothing(cli, editor, options, patch):
    assert cli("edit", "fix", "totalOfOrder", *options, "--json")["path"] is None
    editor.will(("\n", "\r\n"), ("// patcher", "\ufeff// patcher"))
    assert "Nothing was changed" in cli("edit", "fix", "totalOfOrder", *options).out
    assert not patch.parent.exists()


@pytest.mark.parametrize(
    ("wrong", "said"), [("total = (0;", "does not parse"), ("total = none;", "`none` is not")]
)
def test_an_error_has_its_line_and_the_text_is_kept(cli, editor, root, options, patch, wrong, said):
    editor.will(("total = 0;", wrong), ("credit limit", "limit"))
    error = cli("edit", "fix", "totalOfOrder", *options, code=2).err
    again = advice(error, "patcher edit")
    line = Path(again[-1]).read_text().split("\n").index(f"\tlet {wrong}") + 1
    assert f"line {line}: " in error and said in error and not patch.exists()
    editor.will((wrong, "total = 5;"))
    cli(*again)
    assert '"over the limit"' in patch.read_text()


def test_a_patch_that_would_change_nothing_is_not_written(cli, editor, tmp_path, patch):
    code = 'const rows = (() => {\n\treturn require("a");\n})();\nexports.rows = rows;\n'
    root = shop(tmp_path / "app", {"a.js": code}, type="commonjs")
    editor.will(("const rows", 'const rows = require("b");\nconst rows'))
    cli("edit", "fix", "a.js", "--root", root, "--patches", patch.parent, code=3)
    assert not patch.exists()


def test_a_heading_that_is_deleted_loses_no_code(cli, editor, options, patch):
    editor.will(("// patcher: [2] labelOfOrder in order.js\n", ""))
    assert "Put it back" in cli("edit", "fix", "totalOfOrder", "labelOfOrder", *options, code=2).err
    assert not patch.exists()


def test_other_files_open_as_they_are(cli, editor, root, options):
    (root / "limits.json").write_bytes(b'{\r\n  "most": 1\r\n}')
    editor.will(("1", "one"))
    assert "line 2: it is not JSON" in cli("edit", "fix", "limits.json", *options, code=2).err
    editor.will(("1", "2"), ("}", "}\n"))
    cli("edit", "fix", "limits.json", *options)
    assert json.loads(editor.opened) == {"most": 1}
    editor.will(("(draft)", "(final)"))
    cli("edit", "fix", "order.js", *options)
    assert editor.opened == READABLE
    cli("--apply", *options)
    assert (root / "limits.json").read_bytes() == b'{\r\n  "most": 2\r\n}'
    assert answers(root, LABEL) == ["ANN (final)"] * 2


def test_a_pattern_stays_until_its_own_code_is_edited(cli, editor, root, options, patch):
    edit = '[[edit]]\n# Mine.\ninside = "formatMoney"\nfind = "2"\nreplace = "1"\n'
    write_patch(patch.parent, "fix", edit)
    editor.will(("(draft)", "(final)"))
    cli("edit", "fix", "labelOfOrder", *options)
    assert edit in patch.read_text()
    editor.will(("toFixed(1)", "toFixed(3)"))
    assert "given way" in cli("edit", "fix", "formatMoney", *options).err
    assert "edit" not in tomllib.loads(patch.read_text())
    cli("--apply", *options)
    assert answers(root, f"{TOTAL} + {LABEL}") == ["24.000 EURANN (final)"] * 2


def test_one_rule_for_many_places_is_not_made_into_changes(cli, editor, tmp_path):
    code = "".join(f"export function {n}(a) {{\n\treturn a.{n}(5e3);\n}}\n" for n in ("f", "g"))
    root, rule = shop(tmp_path / "app", {"a.js": code}), '[[edit]]\nfind = "5e3"\nreplace = "1"\n'
    options = ["--root", root, "--patches", write_patch(tmp_path / "p", "fix", rule)]
    assert "one rule for many places" in cli("edit", "fix", "f", *options, code=2).err


def test_a_copy_with_a_change_of_its_own_opens_too(cli, editor, root, options, tmp_path):
    stock = shop(tmp_path / "stock")
    for name, mark in (("order.js", "(final)"), ("order.min.js", "(small)")):
        (tmp_path / name).write_text(FILES[name].replace("(draft)", mark))
    sources = ["--from", tmp_path / "order.js", "--from", tmp_path / "order.min.js"]
    cli("new", "fix", *sources, "--original", stock, *options)
    editor.will(("(final)", "(done)"), ("(small)", "(tiny)"))
    cli("edit", "fix", "labelOfOrder", *options)
    cli("--apply", *options)
    assert answers(root, LABEL) == ["ANN (done)", "ANN (tiny)"]
    (root / "order.js").write_text((root / "order.js").read_text().replace("Upper", "Lower"))
    error = cli("new", "fix", "--from", root / "order.js", *options, code=3).err
    assert "order.min.js:1 by itself" in error


def test_code_files_and_other_tables_of_a_written_patch_stay(cli, editor, root, options, patch):
    tables = '[[file]]\npath = "NOTES"\ncreate = { file = "notes.txt" }\n'
    write_patch(
        patch.parent, "fix", f"imported = {{ files = ['order.js'], digest = 'a' }}\n{tables}"
    )
    (patch.parent / "notes.txt").write_text("Patched.\n")
    editor.will(("(draft)", "(final)"))
    cli("edit", "fix", "labelOfOrder", *options)
    assert tables in patch.read_text() and "imported" not in patch.read_text()
    cli("--apply", *options)
    assert (root / "NOTES").read_text() == "Patched.\n"


def test_a_method_and_a_variable_in_a_list(cli, editor, tmp_path):
    code = "var a=1,rate=2,b=3;class C{size(){return 1}cost(e){return e.amount*rate}}export{C};\n"
    root = shop(tmp_path / "app", {"a.js": code})
    options = ["--root", root, "--patches", tmp_path / "p"]
    editor.will(("rate = 2", "rate = 4"), ("e.amount * rate", "e.amount * rate + 1"))
    cli("edit", "fix", "rate", "cost", *options)
    cli("--apply", *options)
    assert (root / "a.js").read_text() == code.replace("=2", "=4").replace("*rate", "*rate+1")


def test_namesakes_are_listed(cli, editor, tmp_path):
    bodies = {"a.js": "x.split(';').map(Number)", "b.js": "JSON.parse(x).rows.length"}
    root = shop(
        tmp_path, {f: f"export function read(x) {{\n\treturn {b};\n}}\n" for f, b in bodies.items()}
    )
    error = cli("edit", "fix", "read", "--root", root, code=2).err
    assert "a.js:1:8" in error and "b.js:1:8" in error and editor.opened is None


def test_an_editor_that_fails_or_is_missing(cli, monkeypatch, options, patch):
    monkeypatch.setenv("VISUAL", "false")
    assert "status 1" in cli("edit", "fix", "totalOfOrder", *options, code=2).err
    monkeypatch.delenv("VISUAL")
    monkeypatch.delenv("EDITOR", raising=False)
    assert "No editor is set" in cli("edit", "fix", "totalOfOrder", *options, code=2).err
    assert not patch.exists()


def test_in_a_project_all_advice_works_as_printed(cli, editor, tmp_path, monkeypatch):
    project = shop(tmp_path / "site", {}, name="site", dependencies={"app": "1", "other": "1"})
    root = shop(project / "node_modules/app")
    shop(project / "node_modules/other", {}, name="other")
    os.link(root / "order.js", tmp_path / "store")  # as pnpm has it
    monkeypatch.chdir(project)
    assert "--package: app, other" in cli("show", "labelOfOrder", "--project", ".", code=2).err
    found = cli("find", "$_.customerName", "--project", ".", "--package", "app").out
    shown = cli(*advice(found, "patcher show")).out
    editor.will(("(draft)", "(final)"))
    edited = cli(*advice(shown, "patcher edit")).out
    assert (project / "patches/my-fix.toml").exists()
    cli(*advice(edited, "patcher --apply"))
    assert answers(root, LABEL) == ["ANN (final)"] * 2
    assert (tmp_path / "store").read_text() == READABLE
    for switch, label in (("disable", "ANN (draft)"), ("enable", "ANN (final)")):
        cli(*advice(cli(switch, "my-fix", "--project", ".").out, "patcher --apply"))
        assert ("disabled = true" in Path("patches/my-fix.toml").read_text()) == (
            switch == "disable"
        )
        assert answers(root, LABEL) == [label] * 2
    (root / "order.js").write_text((root / "order.js").read_text().replace("= 0;", "= 5;"))
    made = cli("new", "more", "--from", "node_modules/app/order.js", "--project", ".").out
    assert "more" in cli(*advice(made, "patcher --dry-run")).out
