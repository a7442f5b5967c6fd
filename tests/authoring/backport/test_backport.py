"""`patcher backport` on our own project, judged by a rebuild from the fixed source."""

import shutil

import pytest

from patcher.errors import Exit
from tests.authoring.backport.upstream import BUILDS, FIXES, Upstream
from tests.support.cli import patcher, report, snapshot, states
from tests.support.packages import node

pytestmark = pytest.mark.real

FLOOR = [("src/format.ts", "  return quantity;", "  return Math.max(quantity, 0);")]
EVALUATED = FIXES["Tell one fs from the other"][0]


class Operator:
    """Has the release installed, and upstream's repository at hand."""

    def __init__(self, folder, how="rolldown"):
        self.folder, self.how = folder, how
        self.upstream = Upstream(folder / "repo")
        self.root = self.upstream.build(how, folder / "installed")
        self.patches = folder / "patches"

    def backport(self, *arguments, code=0, repo=None):
        places = (
            "--repo",
            repo or self.upstream.repo,
            "--root",
            self.root,
            "--patches",
            self.patches,
        )
        return report("backport", *arguments, *places, "--id", "fix", code=code)

    def refusal(self, *arguments, code, **options):
        error = self.backport(*arguments, code=code, **options)["error"]
        assert not self.patches.exists()
        return f"{error['message']}\n{error['hint']}"

    def state_in(self, root, action="--dry-run", code=0):
        arguments = (action, "--root", root, "--patches", self.patches, "--only", "fix")
        return states(report(*arguments, code=code))["fix"]

    def rebuilt(self, name="rebuilt"):
        return self.upstream.build(self.how, self.folder / name)

    def check_behaves_as_a_rebuild(self):
        before, rebuilt = node(self.root / "dist/main.js"), self.rebuilt()
        assert self.state_in(self.root, "--apply") == "applied"
        assert node(self.root / "dist/main.js") == node(rebuilt / "dist/main.js") != before
        return rebuilt


@pytest.fixture
def operator(tmp_path):
    return Operator(tmp_path)


@pytest.mark.parametrize("how", BUILDS)
def test_a_backport_behaves_as_a_rebuild(tmp_path, how):
    operator = Operator(tmp_path, how)
    edits = [edit for edits in FIXES.values() for edit in edits]
    if how == "rolldown minified":
        edits.remove(EVALUATED)
    operator.upstream.commit("Fix it all", edits)
    untouched = snapshot(operator.upstream.repo)
    passed_over = {part["reason"] for part in operator.backport("main")["passed_over"]}
    assert passed_over == {"docs", "tests"}
    assert snapshot(operator.upstream.repo) == untouched
    operator.check_behaves_as_a_rebuild()


def test_a_function_that_a_minifier_has_run_in_part_is_refused(tmp_path):
    operator = Operator(tmp_path, "rolldown minified")
    operator.upstream.commit("Fix", [EVALUATED])
    assert "hasReceipt has a copy in" in operator.refusal("main", code=Exit.DRIFTED)


@pytest.mark.parametrize("how", ["rolldown", "esbuild"])
def test_a_release_that_has_the_fix_retires_it(tmp_path, how):
    operator = Operator(tmp_path, how)
    # A module that the fix loads late is a file in the next build, and is not one in the patch.
    fixes = (edits for subject, edits in FIXES.items() if "late" not in subject)
    operator.upstream.commit("Fix it all", [edit for edits in fixes for edit in edits])
    operator.backport("main")
    assert operator.state_in(operator.rebuilt()) == "fixed-upstream"


def test_a_release_with_half_of_the_fix_or_with_another_has_drifted(operator):
    upstream = operator.upstream
    upstream.commit("First", FLOOR)
    half = operator.rebuilt("half")
    upstream.commit("Second", [("src/format.ts", "(), 10)", "(), 8)")])
    operator.backport("shop@1.0.0..main")
    assert operator.state_in(half, code=Exit.DRIFTED) == "drifted"
    upstream.git("checkout", "-q", "shop@1.0.0")
    upstream.commit("Other", [("src/format.ts", "(), 10)", "(), 16)")])
    assert operator.state_in(operator.rebuilt("other"), code=Exit.DRIFTED) == "drifted"


def test_a_tagged_release_holds_the_fix_though_it_was_rewritten(operator):
    upstream = operator.upstream
    fix = upstream.commit("Fix", FLOOR)
    rewrite = ("src/format.ts", "Math.max(quantity, 0)", "quantity < 0 ? 0 : quantity")
    upstream.commit("Release 1.1.0", [rewrite, ("package.json", "1.0.0", "1.1.0")])
    upstream.git("tag", "shop@1.1.0")
    operator.backport(fix)
    assert operator.state_in(operator.rebuilt()) == "fixed-upstream"
    shutil.copy(upstream.package / "package.json", operator.root)
    assert operator.state_in(operator.root) == "pending"  # as if upstream had taken it back


@pytest.mark.parametrize(
    "later",
    [
        ("src/format.ts", "(quantity, 0)", "(quantity, 1)"),
        ("src/util/text.ts", "text.padStart", "lift(text).padStart"),
    ],
    ids=["conflict", "missing name"],
)
def test_the_earlier_commit_that_a_change_needs_is_named(operator, later):
    helper = ("src/util/text.ts", "toLowerCase();\n}", "toLowerCase();\n}\nconst lift = (s) => s;")
    earlier = operator.upstream.commit("Earlier", [*FLOOR, helper])
    operator.upstream.commit("Unrelated", FIXES["Add to a table"])
    fix = operator.upstream.commit("Fix", [later])
    assert f"Try: patcher backport {earlier} {fix} --repo" in operator.refusal(
        fix, code=Exit.DRIFTED
    )


def test_a_part_that_cannot_be_carried_stops_it_until_it_is_left_out(operator):
    others = [
        ("schema.json", None, "{}"),
        ("package.json", '"type"', '"dependencies": { "left-pad": "1" }, "type"'),
    ]
    operator.upstream.commit("Fix", [*FLOOR, *others])
    names = [f"packages/shop/{n}" for n in ("package.json", "schema.json")]
    options = [word for name in names for word in ("--leave-out", name)]
    assert " ".join(options) in operator.refusal("main", code=Exit.DRIFTED)
    assert [part["name"] for part in operator.backport("main", *options)["left_out"]] == names
    operator.check_behaves_as_a_rebuild()


def test_a_pull_request_from_a_url_and_a_file_saved_on_windows(operator):
    upstream = operator.upstream
    upstream.git("checkout", "-q", "--detach")
    upstream.git("update-ref", "refs/pull/7/head", upstream.commit("Fix", FLOOR))
    upstream.commit("Add to a table", FIXES["Add to a table"])
    diff = operator.folder / "my fix.patch"
    mail = upstream.git("format-patch", "-1", "--stdout") + "\n"
    diff.write_text(mail, encoding="utf-8-sig", newline="\r\n")
    upstream.git("branch", "later")
    upstream.git("checkout", "-q", "main")
    pull = "https://example.com/shop/shop/pull/7"
    found = operator.backport(pull, diff, repo=upstream.repo.as_uri())
    assert [change["subject"] for change in found["changes"]] == ["Fix", "Add to a table"]
    upstream.git("checkout", "-q", "later")
    operator.check_behaves_as_a_rebuild()


def test_a_file_that_is_shipped_as_it_is_gets_a_text_edit(tmp_path):
    operator = Operator(tmp_path)
    operator.upstream.commit("Fix", [("data/motto.txt", "Buy", "Do buy")])
    operator.backport("main")
    patcher("--apply", "--root", operator.root, "--patches", operator.patches)
    assert (operator.root / "data/motto.txt").read_text() == "Do buy tea.\n"


def test_bad_input(operator):
    gone = operator.folder / "gone"
    assert "has no commit abcdef123" in operator.refusal("abcdef123", code=Exit.USAGE)
    assert "no pull request 7" in operator.refusal("7", code=Exit.USAGE)
    assert "There is no file" in operator.refusal("gone.diff", code=Exit.USAGE)
    assert "not a git repository" in operator.refusal("main", repo=gone, code=Exit.USAGE)
    assert "cannot be fetched" in operator.refusal("main", repo=gone.as_uri(), code=Exit.USAGE)
    unnamed = report("backport", "main", "--root", operator.root, code=Exit.USAGE)
    assert "names no repository" in unnamed["error"]["message"]
    fix = operator.upstream.commit("Fix", FLOOR)
    assert "already in shop 1.0.0" in operator.refusal(fix, "--base", fix, code=Exit.NEGATIVE)
    assert "--base COMMIT" in operator.refusal(fix, "--base", "v9", code=Exit.USAGE)


def test_an_entry_gets_its_new_export(operator):
    export = 'export { normalize } from "./util/text.js";\nexport async'
    operator.upstream.commit("Fix", [*FLOOR, ("src/main.ts", "export async", export)])
    operator.backport("main")
    rebuilt = operator.check_behaves_as_a_rebuild()
    calling = "console.log((await import(process.argv[1])).normalize('A'))"
    ours, theirs = (
        node("--input-type=module", "-e", calling, root / "dist/main.js").split()
        for root in (operator.root, rebuilt)
    )
    assert sorted(ours) == sorted(theirs)
    assert "a" in ours
    assert operator.state_in(rebuilt) == "fixed-upstream"
