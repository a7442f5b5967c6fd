import json
import tarfile

import pytest

from patcher import __version__
from tests.support.cli import on_a_terminal, patcher, report, snapshot, states
from tests.support.packages import make_package, node, write_patch

COPIES = ["plugin-sdk/reply-Gu5Wb0Ke.js", "registry-Ca8Ze1Rw.js", "reply-Fm3Yp6Js.js"]


def behaviour(package, copy=COPIES[1]):
    return json.loads(node(package / "dist/index.js", copy))


def test_the_bundled_patches_fix_every_copy(package):
    stock = behaviour(package)
    assert (stock["cliReply"], stock["runtimes"]) == ([], {"active": [-100], "recent": [-500]})
    decoys = (package / "dist/help-Hx2Lq7Nd.js").read_bytes()
    document = report("--apply", "--root", package / "dist")
    assert document["package"] == {"name": "openclaw", "version": "2026.3.2", "root": str(package)}
    assert document["changed"] is True
    assert (package / "dist/help-Hx2Lq7Nd.js").read_bytes() == decoys
    for copy in COPIES:
        assert behaviour(package, copy) == {
            "cliReply": ["First.\n\nSecond."],
            "cliSilent": ["(The run ended with no output.)"],
            "cliFailure": ["The run failed: no quota", "(threw Error: no quota)"],
            "embeddedReply": ["Done."],
            "embeddedError": ["Timed out."],
            "unknownSession": [],
            "runtimes": {"active": [0], "recent": [0]},
            "logged": [
                *["mirrored output"] * 2,
                "recorded failure",
                "mirrored output",
                "mirror failed",
            ],
        }


def test_a_dry_run_writes_nothing_and_folds_copies(package):
    before = snapshot(package)
    printed = patcher("--root", package).stdout
    assert (snapshot(package), (package / ".patcher").exists()) == (before, False)
    assert printed.count("mirrored output") == 2  # one copy spells a helper differently
    assert "and 1 identical site" in printed
    assert "\x1b" not in printed


def test_status_follows_apply_and_rollback(package):
    assert set(states(report("status", "--root", package, code=1)).values()) == {"pending"}
    patcher("--apply", "--root", package)
    assert len(report("status", "--root", package)["backups"]) == 4
    assert report("--apply", "--root", package)["changed"] is False
    patcher("rollback", "--root", package, "--only", "runtime-clamp")
    assert states(report("status", "--root", package, code=1)) == {
        "failure-transcript": "applied",
        "runtime-clamp": "pending",
        "transcript-mirror": "applied",
    }
    assert behaviour(package)["runtimes"]["recent"] == [-500]
    assert behaviour(package)["cliReply"]


def edit_copies(package, old, new, copies=COPIES):
    for path in (package / "dist" / copy for copy in copies):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))


def test_an_older_script_counts_as_applied(package):
    line = "\tif (!payloads?.length)"
    edit_copies(package, line, f"\tconsole.log(`[cli-transcript] mirrored output`);\n{line}")
    document = report("--apply", "--root", package, "--only", "transcript-mirror")
    assert (document["changed"], document["patches"][0]["state"]) == (False, "applied")
    assert "another tool" in document["patches"][0]["reason"]


def second_helper(package):
    (package / "dist/extra.js").write_text(
        "//#region src/config/sessions/paths.ts\nexport function resolveStorePath() {}\n"
    )
    edit_copies(package, "resolveStorePath", "pathOf", COPIES[1:2])
    edit_copies(package, "//#region src/commands/agent.ts", 'import "./extra.js";', COPIES[1:2])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            lambda p: edit_copies(p, "deliverAgentCommandResult", "deliverAgentResult"),
            ["`inside` finds no definition", "nearest:", "function deliverAgentResult"],
        ),
        (
            lambda p: edit_copies(p, "result } = params;", "result } = params.turn;", COPIES[2:]),
            ["`find` has no match", COPIES[2], "nearest:", "params.turn"],
        ),
        (
            lambda p: edit_copies(p, "payloads, result } =", "payloads, outcome } =", COPIES[:1]),
            ["`result` is not defined", COPIES[0]],
        ),
        (second_helper, ["ambiguous", "extra.js", "sessions-B7hQx2Lm.js"]),
    ],
    ids=["a renamed function", "a missed copy", "a vanished local", "an ambiguous helper"],
)
def test_drift_explains_itself_and_holds_back_no_other_patch(package, change, named):
    change(package)
    document = report("--apply", "--root", package, code=3)
    assert list(states(document).values()) == ["applied", "applied", "drifted"]
    reason = document["patches"][2]["reason"]
    assert all(words in reason for words in ["edit 1", *named]), reason
    assert "transcript-mirror" in document["error"]["message"]
    assert not any("mirrored output" in path.read_text() for path in package.glob("dist/**/*.js"))


def test_upstreams_fix_retires_a_patch_and_is_named(package):
    (package / "dist/new.js").write_text("async function persistCliTurnTranscript() {}")
    printed = patcher("--apply", "--root", package, "--only", "transcript-mirror").stdout
    assert "fixed-upstream" in printed
    assert "persistCliTurnTranscript at dist/new.js:1, so the patch can go" in printed
    assert not (package / ".patcher").exists()


def test_a_bad_patch_file_holds_back_no_other(package, tmp_path):
    bad = write_patch(tmp_path, "bad", "[[edit]]\nfnd = 'a'")
    document = report("--apply", "--root", package, "--patches", bad, code=2)
    assert states(document)["runtime-clamp"] == "applied"
    assert "`find`" in document["error"]["hint"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--root", "/nowhere"], "No package at"),
        (["--root", "ROOT", "--only", "runtime-clam"], "Did you mean runtime-clamp?"),
        (["--root", "ROOT", "--patches", "/nowhere"], "does not exist"),
        (["--root", "ROOT", "--node", "/nowhere"], "not a program"),
        (["--root", "ROOT", "--apply", "--dry-run"], "cannot go with"),
        (["--root", "ROOT", "--apply", "--against", "1.0.0"], "cannot go with"),
        (["--root", "ROOT", "rollback"], "after the command's name"),
        (["--against", "--registry=x"], "does not name a release"),
        (["--aply"], "--apply"),
    ],
)
def test_a_bad_call_says_what_to_do(package, arguments, said):
    arguments = [package if word == "ROOT" else word for word in arguments]
    assert said in patcher(*arguments, code=2).stderr
    assert set(report(*arguments, code=2)["error"]) == {"message", "hint"}


def test_a_program_that_is_not_node_validates_nothing(package):
    before = snapshot(package)
    assert "not Node" in patcher("--apply", "--root", package, "--node", "true", code=2).stderr
    assert snapshot(package) == before


def test_version_and_help():
    assert patcher("--version").stdout == f"patcher {__version__}\n"
    assert "rollback" in patcher("--help").stdout


def test_against_a_tarball_runs_none_of_it(package, tmp_path):
    manifest = json.loads((package / "package.json").read_text())
    manifest["scripts"] = {"prepare": f"mkdir {tmp_path}/ran", "install": f"mkdir {tmp_path}/ran"}
    (package / "package.json").write_text(json.dumps(manifest))
    with tarfile.open(tmp_path / "next.tgz", "w:gz") as archive:
        archive.add(package, "package")
        archive.add(package / "dist/index.js", "package/../../escaped.js")
    assert set(states(report("--against", tmp_path / "next.tgz")).values()) == {"pending"}
    assert not (tmp_path / "ran").exists()
    assert not list(tmp_path.parent.rglob("escaped.js"))
    (tmp_path / "torn.tgz").write_bytes((tmp_path / "next.tgz").read_bytes()[:900])
    assert "not a whole tarball" in patcher("--against", tmp_path / "torn.tgz", code=2).stderr


def test_text_from_packages_and_patches_stays_text(tmp_path):
    hostile = "[bold red]x[/] \x1b]0;title\x07 :smile:"
    root = make_package(tmp_path / "app", {"a\x1b[2J.js": f"f(1); // {hostile}\n"})
    patch = write_patch(tmp_path, "p", '[[edit]]\nfind = "1"\nreplace = "2"')
    shown = on_a_terminal("--root", root, "--patches", patch, "--only", "p")
    assert "\x1b[32m+ f(2); // [bold red]x[/] \\x1b]0;title\\x07 :smile:" in shown
    assert "a\\x1b[2J.js:1" in shown


def test_a_minified_line_is_shown_by_its_neighbourhood(tmp_path):
    root = make_package(tmp_path / "app", {"a.js": "a();" * 50_000 + "f(1);" + "b();" * 50_000})
    patch = write_patch(tmp_path, "p", '[[edit]]\nfind = "1"\nreplace = "2"')
    printed = patcher("--root", root, "--patches", patch, "--only", "p").stdout
    assert "a();f(2);b();" in printed
    assert len(printed) < 800


def test_a_run_on_another_package_says_nothing_of_the_bundled_patches(cli, tmp_path):
    root = make_package(tmp_path, {"a.js": "let a;\n"}, devDependencies={"openclaw": "*"})
    document = cli("--root", root, "--json")
    assert (document["patches"], document["warnings"]) == ([], [])
