import re
import shutil
import tomllib

import pytest

from tests.support.cli import snapshot, states
from tests.support.editor import advice
from tests.support.packages import write_patch
from tests.support.shop import FILES, MINIFIED, MONEY, READABLE, answers, shop

TOTAL = "m.totalOfOrder(order, { creditLimit: 100 })"
LABEL = "m.labelOfOrder(order)"


@pytest.fixture
def patch(tmp_path):
    return tmp_path / "p/fix.toml"


@pytest.fixture
def release(tmp_path):
    def make(version, *replacements, files=FILES):
        for old, new in replacements:
            assert any(old in text for text in files.values())
            files = {name: text.replace(old, new) for name, text in files.items()}
        root = shop(tmp_path / version / "package", files, version=version)
        return root, ["--root", root, "--patches", tmp_path / "p"]

    return make


@pytest.fixture
def made(cli, editor, release):
    """A patch of 1.0.0 with two changes."""
    root, options = release("1.0.0")
    editor.will(("= 0;", "= 5;"), ("(draft)", "(final)"))
    cli("edit", "fix", "totalOfOrder", "labelOfOrder", *options)
    editor.will()
    return root, options


def test_what_merges_is_moved_with_no_editor(cli, editor, made, release, patch):
    root, options = release("2.0.0", ("credit limit", "limit"))
    before = snapshot(root)
    [row] = cli("rebase", "fix", *options, "--json")["rebased"]
    assert (row["result"], editor.opened, snapshot(root)) == ("merged", None, before)
    [row] = cli("status", *options, "--json", code=1)["patches"]
    assert (row["made_on"], row["upstream_changed"]) == ("2.0.0", False)
    text = patch.read_text()
    assert cli("rebase", *options, "--json")["rebased"][0]["result"] == "left"
    assert patch.read_text() == text


def test_a_conflict_is_resolved_and_the_old_release_still_fits(cli, editor, made, release, patch):
    root, options = release("2.0.0", ("(draft)", "[draft]"))
    rebase, text = advice(cli(*options, code=3).err, "patcher rebase"), patch.read_text()
    assert "left as it was" in cli(*rebase, code=3).err
    ours, base, theirs = (editor.opened.index(word) for word in ("(final)", "(draft)", "[draft]"))
    assert ours < editor.opened.index("|||||||") < base < editor.opened.index("=======") < theirs
    assert "totalOfOrder" not in editor.opened
    editor.will(("(final)", "[final]"))
    assert "marker is left" in cli(*rebase, code=3).err
    assert patch.read_text() == text
    editor.will(("[draft]", "[final]"), takes="theirs")
    cli(*advice(cli(*rebase).out, "patcher --apply"))
    assert answers(root, f"{TOTAL} + {LABEL}") == ["30.00 EURANN [final]"] * 2
    cli("--apply", *made[1])
    assert answers(made[0], f"{TOTAL} + {LABEL}") == ["30.00 EURANN (final)"] * 2


def test_the_part_of_a_change_that_merges_is_no_conflict(cli, editor, release):
    more = "\toptions.wasPriced = true;\n\tlet total = 0;"
    editor.will(("\tlet total = 0;", more), ("/ 100", "/ 50"))
    cli("edit", "fix", "totalOfOrder", *release("1.0.0")[1])
    changed = [("total = 0", "total = 1"), ("n=0", "n=1"), ("/ 100", "/ 10"), ("/100", "/10")]
    root, options = release("2.0.0", *changed)
    editor.will(takes="theirs")
    cli("rebase", *options)
    assert editor.opened.count("<<<<<<<") == 1
    cli("--apply", *options)
    call = "(o => m.totalOfOrder(order, o) + o.wasPriced)({})"
    assert answers(root, call) == ["63.00 EURtrue"] * 2


def test_the_hook_names_a_command_that_works(cli, editor, made, release, patch, tmp_path):
    project = shop(tmp_path / "site", {}, name="site")
    root = shutil.copytree(
        release("2.0.0", ("(draft)", "[draft]"))[0], project / "node_modules/app"
    )
    options = ["--root", root, "--patches", patch]
    commands = ["--restart-command", "true", "--health-command", "true", "--stay-up", "0"]
    hint = cli("hook", "run", *options, *commands, "--json", code=3)["error"]["hint"]
    editor.will(takes="ours")
    assert "resolved" in cli(*advice(hint, "patcher rebase")).out


def test_a_conflict_with_no_editor(cli, made, release, patch, monkeypatch):
    monkeypatch.delenv("EDITOR")
    text = patch.read_text()
    error = cli("rebase", *release("2.0.0", ("(draft)", "[draft]"))[1], "--json", code=3)["error"]
    assert "labelOfOrder" in error["message"] and patch.read_text() == text


def test_before_an_upgrade_and_an_edit_reaches_both_releases(cli, editor, made, release, tmp_path):
    root, options = release("2.0.0", ("(draft)", "[draft]"))
    tarball = shutil.make_archive(tmp_path / "next", "gztar", root.parent, root.name)
    editor.will(takes="ours")
    cli(*advice(cli("--against", tarball, *made[1], code=3).err, "patcher rebase"))
    editor.will(("= 5;", "= 10;"), (" EUR", " USD"))
    assert not cli("edit", "fix", "totalOfOrder", "formatMoney", *made[1], "--json")["warnings"]
    for each, own in (made, (root, options)):
        cli("--apply", *own)
        assert answers(each, f"{TOTAL} + {LABEL}") == ["36.00 USDANN (final)"] * 2


def test_a_form_that_does_not_take_an_edit_is_dropped_aloud(cli, editor, made, release):
    _, options = release("2.0.0", ("(draft)", "[draft]"))
    editor.will(("[draft]", "[final]"), takes="theirs")
    cli("rebase", *options)
    editor.will(("[final]", "[done]"))
    assert "form for 1.0.0" in cli("edit", "fix", *options).err
    assert states(cli(*made[1], "--json", code=3)) == {"fix": "drifted"}


def test_a_release_in_between_keeps_a_change_that_the_newest_has(cli, made, release):
    cli("rebase", *release("3.0.0", ("(draft)", "(final)"))[1])
    root, options = release("2.0.0")
    cli("--apply", *options)
    assert answers(root, LABEL) == ["ANN (final)"] * 2


def test_a_minified_conflict_has_one_set_of_names(cli, editor, release):
    files = {"order.min.js": MINIFIED}
    editor.will(("n + n * c / 100", "n + n * c / 50 + p.retries"))
    cli("edit", "fix", "a", *release("1.0.0", files=files)[1])
    swap = str.maketrans("nruc", "rncu")
    code = [
        "function u(",
        "let n=0",
        "const r of",
        "n+=r",
        "*r",
        "(n+=",
        "n>t",
        "u(n+n*c/100)",
        ",c=",
    ]
    names = [(old, re.sub(r"\b[nruc]\b", lambda m: m[0].translate(swap), old)) for old in code]
    moved = [("var p=", 'var p={a:"stranger"},q='), ("p as", "q as"), ("/100)", "/1e3)")]
    root, options = release("2.0.0", *names, *moved, files=files)
    editor.will(takes="ours")
    cli("rebase", *options)
    assert "c(r + r * u / 50 + q.retries" in editor.opened
    cli("--apply", *options)
    assert answers(root, TOTAL, files) == ["31.00 EUR"]


def test_a_name_that_is_gone_is_not_bound_to_a_stranger(cli, editor, release):
    files = {"order.min.js": MINIFIED}
    editor.will(("let n = 0", "let n = m(e)"))
    cli("edit", "fix", "a", *release("1.0.0", files=files)[1])
    stranger = ("(e.isStale&&e.close(),e.wasSwept=!0,e.lastSweep)", "process.exit(e)")
    _, options = release("2.0.0", stranger, ("let n=0", "let n=1"), files=files)
    editor.will(takes="ours")
    assert "`m$gone` is not defined" in cli("rebase", *options, code=2).err


def test_a_definition_that_is_not_found_is_chosen_or_dropped(cli, editor, release, patch):
    files = {"order.js": READABLE, "money.js": MONEY}
    editor.will(("= 0;", "= 5;"), ("(draft)", "(final)"))
    cli("edit", "fix", "totalOfOrder", "labelOfOrder", *release("1.0.0", files=files)[1])
    anew = ('order.customerName.toUpperCase() + " (draft)"', '"Draft for " + order.email')
    root, options = release("2.0.0", anew, ("labelOfOrder", "heading"), files=files)
    text, error = patch.read_text(), cli("rebase", *options, code=3).err
    cli(*advice(error, "patcher rebase"))
    assert [table["name"] for table in tomllib.loads(patch.read_text())["change"]] == [
        "totalOfOrder"
    ]
    patch.write_text(text)
    editor.will(("Draft for", "Final for"), takes="theirs")
    cli("rebase", "fix", "--onto", "labelOfOrder=heading", *options)
    cli("--apply", *options)
    assert answers(root, "m.heading({ email: 'a' })", ["order.js"]) == ["Final for a"]


def test_a_conflict_in_another_file(cli, editor, release):
    files = {"a.d.ts": "export type A = 1;\n\n\n\nexport type B = 1;\n"}
    editor.will(("A = 1", "A = 2"))
    cli("edit", "fix", "a.d.ts", *release("1.0.0", files=files)[1])
    root, options = release("2.0.0", ("= 1", "= 3"), files=files)
    editor.will(("A = 3", "A = 2 | 3"), takes="theirs")
    cli("rebase", *options)
    cli("--apply", *options)
    assert (root / "a.d.ts").read_text() == "export type A = 2 | 3;\n\n\n\nexport type B = 3;\n"


HELPER = 'function draftMark() {\n\treturn " (" + formatMoney(0) + ")";\n}\n'


@pytest.mark.parametrize(
    "upstream",
    [
        ("(draft)", "[draft]"),
        ("function lab", 'function draftMark() {\n\treturn "?";\n}\nfunction lab'),
    ],
    ids=["its caller conflicts", "upstream has a namesake"],
)
def test_a_conflict_around_an_added_function(cli, editor, release, upstream):
    files = {"order.js": READABLE, "money.js": MONEY}
    editor.will(('" (draft)"', "draftMark()"), ("function lab", HELPER + "function lab"))
    cli("edit", "fix", "labelOfOrder", *release("1.0.0", files=files)[1])
    root, options = release("2.0.0", upstream, files=files)
    editor.will(takes="ours")
    cli("rebase", *options)
    cli("--apply", *options)
    assert answers(root, LABEL, ["order.js"]) == ["ANN (0.00 EUR)"]
    assert (root / "order.js").read_text().count("formatMoney(0)") == 1


def test_a_conflict_in_what_the_patch_deletes(cli, editor, release):
    unused = 'function oldLabel(order) {\n\treturn order.legacyName + " (old)";\n}\n'
    files = {"order.js": READABLE + unused, "money.js": MONEY}
    editor.will((unused, ""))
    cli("edit", "fix", "oldLabel", *release("1.0.0", files=files)[1])
    root, options = release("2.0.0", ("(old)", "(older)"), files=files)
    editor.will(takes="ours")
    cli("rebase", *options)
    cli("--apply", *options)
    assert (root / "order.js").read_text().strip() == READABLE.strip()


def test_naming_a_patch_widens_its_versions(cli, made, release, patch):
    patch.write_text(patch.read_text().replace('"app"', '"app@1.x"'))
    _, options = release("2.0.0")
    assert "for versions 1.x" in cli("rebase", *options).out
    cli("rebase", "fix", *options)
    assert tomllib.loads(patch.read_text())["versions"] == "1.x || 2.0.0"
    assert states(cli(*options, "--json")) == states(cli(*made[1], "--json")) == {"fix": "pending"}


def test_a_file_that_has_moved_is_offered(cli, editor, release):
    text = "export type Order = { total: 1 };\nexport type Customer = { name: string };\n"
    editor.will(("total: 1", "total: 2"))
    cli("edit", "fix", "order.d.ts", *release("1.0.0", files={"order.d.ts": text})[1])
    root, options = release(
        "2.0.0", files={"types/shop.d.ts": text, "types/order.d.ts": "// No.\n"}
    )
    error = cli("rebase", *options, code=3).err
    editor.will(takes="ours")
    cli(*advice(error, "patcher rebase fix --onto"))
    cli("--apply", *options)
    assert (root / "types/shop.d.ts").read_text() == text.replace("1", "2")


def test_a_script_with_types_takes_more_of_them(cli, editor, release):
    code = "export function a(n: number) {\n  return n;\n}\nexport function b() {\n  return 1;\n}\n"
    editor.will(("b()", "b(n: number)"))
    root, options = release("1.0.0", files={"a.js": code})
    cli("edit", "fix", "a.js", *options)
    cli("--apply", *options)
    assert (root / "a.js").read_text() == code.replace("b()", "b(n: number)")


def test_a_fix_that_upstream_has_is_left(cli, made, release, patch):
    text = patch.read_text()
    same = [("(draft)", "(final)"), ("total = 0", "total = 5"), ("n=0", "n=5")]
    assert "can be deleted" in cli("rebase", *release("2.0.0", *same)[1]).out
    assert patch.read_text() == text


PATTERN = """
[[edit]]
inside = "labelOfOrder"
find = '" (draft)"'
replace = '" (final)"'
[[test]]
before = 'function labelOfOrder() { return " (draft)" }'
after = 'function labelOfOrder() { return " (final)" }'
"""


def test_a_pattern_becomes_changes_only_when_it_is_named(cli, release, patch):
    root, options = release("1.0.0")
    text = write_patch(patch.parent, "fix", PATTERN).read_text()
    cli("rebase", *options)
    assert patch.read_text() == text
    cli("rebase", "fix", *options)
    assert "edit" not in tomllib.loads(patch.read_text())
    cli("test", patch)
    cli("--apply", *options)
    assert answers(root, LABEL) == ["ANN (final)"] * 2


def test_a_pattern_that_has_drifted_is_merged_from_a_release_that_it_fitted(
    cli, editor, release, patch, tmp_path
):
    write_patch(patch.parent, "fix", PATTERN)
    old, old_options = release("1.0.0")
    tarball = shutil.make_archive(tmp_path / "old", "gztar", old.parent, old.name)
    root, options = release("2.0.0", ("(draft)", "[draft]"))
    again = advice(cli("rebase", *options, code=3).err, "patcher rebase")
    editor.will(takes="ours")
    cli(*again[:-1], tarball)
    for each, own in ((root, options), (old, old_options)):
        cli("--apply", *own)
        assert answers(each, LABEL) == ["ANN (final)"] * 2


def test_in_a_project_each_version_of_each_dependency(cli, editor, made, release, patch, tmp_path):
    project = shop(tmp_path / "site", {}, name="site", dependencies={"app": "2", "other": "1"})
    holder = shop(project / "node_modules/other", {}, name="other")
    nested = shutil.copytree(made[0], holder / "node_modules/app")
    root = shutil.copytree(
        release("2.0.0", ("(draft)", "[draft]"))[0], project / "node_modules/app"
    )
    shutil.copytree(patch.parent, project / "patches")
    assert '+\treturn order.customerName.toUpperCase() + " [draft]";'.expandtabs() in (
        cli("diff", "--upstream", "--project", project).out
    )
    editor.will(takes="ours")
    moved = cli(*advice(cli("--project", project, code=3).err, "patcher rebase")).out
    cli(*advice(moved, "patcher --apply"))
    assert answers(root, LABEL) + answers(nested, LABEL) == ["ANN (final)"] * 4
    later = release("3.0.0", ("credit limit", "limit"), ("(draft)", "[draft]"))[0]
    tarball = shutil.make_archive(tmp_path / "next", "gztar", later.parent, later.name)
    [install] = cli("rebase", "fix", "--project", project, "--against", tarball, "--json")[
        "installs"
    ]
    assert (install["package"]["version"], install["rebased"][0]["result"]) == ("3.0.0", "merged")


def test_diff_upstream_leaves_spelling_out(cli, made, release):
    spelled = [("\t", "    "), ('" (draft)"', "' (draft)'"), ("formatMoney", "formatMoney$1")]
    _, options = release("2.0.0", *spelled, ("credit limit", "limit"))
    [row] = cli("diff", "--upstream", *options, "--json")["upstream"]
    [change] = row["changes"]
    lines = [line for line in change["diff"].splitlines() if line[0] in "+-"]
    assert (change["name"], len(lines)) == ("totalOfOrder", 2), lines
    assert "over the credit limit" in lines[0] and "over the limit" in lines[1]
    assert "changed none of its code" in cli("diff", "--upstream", *made[1]).out


def test_hosts_with_the_same_patch_have_the_same_fingerprint(cli, editor, made, patch):
    def fingerprint():
        return cli("status", *made[1], "--json", code=1)["patches"][0]["fingerprint"]

    first = fingerprint()
    patch.write_text("# A remark.\n" + patch.read_text())
    assert fingerprint() == first
    editor.will(("= 5;", "= 6;"))
    cli("edit", "fix", *made[1])
    assert fingerprint() != first
