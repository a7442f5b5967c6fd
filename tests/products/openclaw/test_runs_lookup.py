import os

import pytest
import pyzstd

from tests.support.stand_in_cli import claude_session, json_lines, rollout, save
from tests.support.state import transcript

CODEX = {"codex-cli": "thread"}


def where(run):
    return run["transcript"]["state"], run["transcript"]["source"]


def compressed(path, content):
    save(path, "").write_bytes(pyzstd.compress(content.encode()))
    return path


def test_each_source_answers_only_when_the_one_before_holds_no_reply(home):
    declared = home.add("a", "declared", cli_ids=CODEX | {"claude-cli": "chat"})
    files = {
        "declared": declared,
        "openclaw": save(home.sessions / "x.jsonl.deleted.1", transcript("id-a", "openclaw")),
        "codex": save(home.rollouts / "rollout.jsonl", rollout("thread", "codex")),
        "claude": save(
            home.path / ".claude/projects/p/chat.jsonl", claude_session("chat", "claude")
        ),
    }
    for source, path in files.items():
        document = home.report("run-a")
        assert where(document["runs"][0]) == ("found", source)
        assert (document["reply"], document["runs"][0]["transcript"]["path"]) == (source, str(path))
        path.unlink()
    document = home.report("run-a", code=1)
    assert (where(document["runs"][0]), document["reply"]) == (("missing", None), None)


def test_a_declared_file_that_holds_a_reply_scans_nothing(home):
    home.add("a", "reply", cli_ids=CODEX)
    traps = [save(folder / "trap.jsonl", "not JSON\n") for folder in (home.sessions, home.rollouts)]
    assert home.report()["unreadable"] == []
    home.add("b", cli_ids=CODEX)
    assert [each["path"] for each in home.report()["unreadable"]] == list(map(str, traps))


def test_a_declared_file_without_a_reply_is_empty_unless_another_holds_one(home):
    save(home.add("bare"), transcript("id-bare", " "))
    save(home.add("codex", cli_ids=CODEX), "")
    save(home.rollouts / "rollout.jsonl", rollout("thread", "reply"))
    save(home.add("reset"), transcript("id-reset"))
    save(home.sessions / "id-reset.jsonl.reset.1", transcript("id-reset", "reply"))
    home.add("relative", "reply", entry={"sessionFile": "id-relative.jsonl"})
    assert {name: where(run) for name, run in home.runs().items()} == {
        "bare": ("empty", "declared"),
        "codex": ("found", "codex"),
        "reset": ("found", "openclaw"),
        "relative": ("found", "declared"),
    }


def test_a_name_proves_nothing(home):
    home.add("a", cli_ids=CODEX | {"claude-cli": "chat"})
    save(home.sessions / "id-a.jsonl.deleted.1", transcript("other", "wrong"))
    fork = rollout("fork", "wrong") + rollout("thread", "wrong")
    save(home.rollouts / "rollout-2026-03-02T10-00-00-thread.jsonl", fork)
    save(home.path / ".claude/projects/p/chat.jsonl", claude_session("other", "wrong"))
    assert where(home.runs()["a"]) == ("missing", None)


def test_a_cli_id_equal_to_the_session_id_identifies_nothing(home):
    home.add("a", cli_ids={"codex-cli": "id-a"})
    home.add("b", cli_ids={"my-cli": "thread"}, entry={"modelProvider": "my-cli"})
    save(home.rollouts / "a.jsonl", rollout("id-a", "wrong"))
    save(home.rollouts / "b.jsonl", rollout("thread", "reply"))
    runs = home.runs()
    assert (where(runs["a"]), where(runs["b"])) == (("missing", None), ("found", "codex"))


def test_an_archived_compressed_rollout_under_codex_home(home):
    home.add("a", cli_ids=CODEX)
    home.env["CODEX_HOME"] = str(home.path / "elsewhere")
    compressed(home.path / "elsewhere/archived_sessions/r.jsonl.zst", rollout("thread", "reply"))
    assert home.report("run-a")["reply"] == "reply"


def test_two_files_with_one_id_are_both_named_and_neither_picked(home):
    home.add("a", cli_ids=CODEX)
    paths = [save(home.rollouts / f"{n}.jsonl", rollout("thread", f"secret {n}")) for n in (1, 2)]
    found = home.runs()["a"]["transcript"]
    assert (found["state"], found["path"]) == ("ambiguous", None)
    assert found["candidates"] == list(map(str, paths))
    for printed in (home.printed(), home.printed("run-a", code=1)):
        assert all(str(path) in printed for path in paths)
        assert "secret" not in printed


def test_a_reverted_thread_gives_its_latest_reply(home):
    home.add("a", cli_ids=CODEX)
    kept = rollout("thread", "kept")
    save(home.rollouts / "rollout-2026-03-02T10-00-00-thread.jsonl", kept + rollout("x", "undone"))
    base = {"thread_id": "thread", "end_byte_offset": len(kept)}
    header = json_lines({"type": "session_meta", "payload": {"id": "thread", "history_base": base}})
    revert = save(home.rollouts / "rollout-2026-03-02T11-00-00-thread_second.jsonl", header)
    assert home.report("run-a")["reply"] == "kept"
    revert.write_text(header + rollout("thread", "latest"))
    assert home.report("run-a")["reply"] == "latest"


@pytest.mark.parametrize("own_id", ["", "_second"])
def test_two_rollouts_of_which_neither_reverts_the_other_are_ambiguous(home, own_id):
    home.add("a", cli_ids=CODEX)
    names = (f"rollout-2026-03-02T{hour}-00-00-thread{own_id}.jsonl" for hour in (10, 11))
    paths = [save(home.rollouts / name, rollout("thread", name)) for name in names]
    found = home.runs()["a"]["transcript"]
    assert (found["state"], found["candidates"]) == ("ambiguous", list(map(str, paths)))


def test_a_link_or_a_compressed_twin_is_not_a_second_file(home):
    home.add("a", cli_ids=CODEX)
    plain = save(home.rollouts / "rollout.jsonl", rollout("thread", "reply"))
    (home.rollouts / "symbolic.jsonl").symlink_to(plain)
    compressed(home.rollouts / "rollout.jsonl.zst", rollout("thread", "reply"))
    assert home.runs()["a"]["transcript"]["path"] == str(plain)


@pytest.mark.parametrize(
    "spoil",
    [os.mkdir, os.mkfifo, lambda path: path.write_text("no zstd\n")],
    ids=["dir", "pipe", "bytes"],
)
def test_an_unreadable_file_spoils_no_other_run(home, spoil):
    home.add("whole", "reply")
    home.add("kept", cli_ids=CODEX)
    home.add("spoilt", cli_ids={"codex-cli": "the-other"})
    save(home.rollouts / "rollout.jsonl", rollout("thread", "reply"))
    spoilt = home.rollouts / "rollout-2026-03-02T10-00-00-the-other.jsonl.zst"
    spoil(spoilt)
    spoil(home.add("declared"))
    runs = home.runs()
    assert {
        name: (*where(run), run["transcript"]["proven_unique"]) for name, run in runs.items()
    } == {
        "whole": ("found", "declared", True),
        "kept": ("found", "codex", False),
        "spoilt": ("unreadable", "codex", True),
        "declared": ("unreadable", "declared", True),
    }
    printed = home.printed("run-kept")
    assert "not proven unique" in printed
    assert str(spoilt) in printed


def test_an_archive_that_is_cut_short_gives_no_earlier_reply(home):
    home.add("a", cli_ids=CODEX | {"claude-cli": None})
    content = rollout("thread", "let me look") + os.urandom(300_000).hex() + "\n"
    path = compressed(home.rollouts / "rollout.jsonl.zst", content + rollout("thread", "final"))
    assert home.report("run-a")["reply"] == "final"
    path.write_bytes(path.read_bytes()[:-1000])
    assert "cut short" in home.report("run-a", code=1)["error"]["message"]
