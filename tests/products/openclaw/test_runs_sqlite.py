import json
import os
import shutil

import pytest

from patcher.products.openclaw.runs.reply import reply_of
from patcher.products.openclaw.runs.survey import survey
from patcher.products.openclaw.state import find_state
from tests.support.databases import Databases, insert
from tests.support.mock_model import LONG_REPLY
from tests.support.stand_in_cli import rollout, save
from tests.support.state import MAIN, key_of, listing_gateway, live_row, transcript


def found(home, name):
    """A run's reply, its source and whether it is lost."""
    state = find_state(None, {}, home.path)
    reply = reply_of(state, survey(state, offline=True), key_of(name))
    run = reply.survey.runs[0]
    return reply.text, run.transcript.source, run.lost


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("release", [7, 8, 9])
def test_each_layout_gives_the_run_and_its_whole_reply(home, release):
    state = Databases(home.state, release)
    state.add_run("a", result=LONG_REPLY[:4095] + "\ud83d" * (release > 7), wrapped=release == 9)
    if release == 7:
        home.add("a", "earlier", LONG_REPLY)
        home.registry.unlink()
    else:
        state.add_session("a", "earlier", LONG_REPLY)
    state.close()
    before = files_in(home.path)
    document = home.report("run-a")
    (run,) = document["runs"]
    assert (document["reply"], document["unreadable"]) == (LONG_REPLY, [])
    facts = [run[name] for name in ("label", "parent", "status", "runtime_ms", "lost")]
    assert facts == ["task a", MAIN, "done", 141, False]
    assert files_in(home.path) == before


def test_a_gateway_in_mid_write_is_read_through_its_log_and_joined(home):
    home.configure(agents={"entries": {"main": {}, "cli": {}}})
    state = Databases(home.state)
    state.add_run("a")
    state.add_run("b", execution={"status": "queued"})
    state.shared.execute("BEGIN IMMEDIATE")
    state.add_run("uncommitted")
    names = sorted(home.path.rglob("*"))
    with listing_gateway(home.port, {"main": None, MAIN: [live_row("a")]}):
        runs = home.runs()
    seen = {name: (run["status"], run["provenance"]) for name, run in runs.items()}
    assert seen == {"a": ("done", "disk+live"), "b": ("queued", "disk")}
    assert sorted(home.path.rglob("*")) == names


def test_a_backup_with_a_log_and_no_index_is_read_and_left_alone(home, tmp_path):
    state = Databases(tmp_path / "live")
    state.add_run("a")
    state.add_session("a", "reply")
    skipped = shutil.ignore_patterns("*-shm")
    shutil.copytree(tmp_path / "live", home.state, ignore=skipped, dirs_exist_ok=True)
    before = files_in(home.path)
    assert found(home, "a") == ("reply", "sqlite", False)
    assert files_in(home.path) == before


def test_cold_archived_and_earlier_transcripts(home):
    state = Databases(home.state)
    for name in ("file", "blob"):
        state.add_session(name)
        state.add_cold(name, f"cold {name}", in_file=name == "file")
    state.add_archive("deleted", "newer", created_at=2)
    state.add_archive("deleted", "older")
    state.add_archive("plain", "plain", "identity")
    state.add_session("reset", "before the reset", session_id="old")
    state.add_session("reset")
    state.add_run("gone", result="cut…")
    state.add_session("codex", cliSessionBindings={"codex-cli": {"sessionId": "thread"}})
    save(state.agent_file.parent / "codex-home/sessions/r.jsonl", rollout("thread", "codex"))
    state.close()
    assert found(home, "file") == ("cold file", "sqlite", False)
    assert found(home, "blob") == ("cold blob", "sqlite", False)
    assert found(home, "deleted") == ("newer", "sqlite-archive", True)
    assert found(home, "plain") == ("plain", "sqlite-archive", True)
    assert found(home, "reset") == ("before the reset", "sqlite-archive", True)
    assert found(home, "codex") == ("codex", "codex", True)
    assert found(home, "gone") == ("cut…", "record", True)
    assert "cuts this copy short" in home.printed("run-gone")


def said(name, **more):
    return {"type": "message", "id": name, "message": {"role": "assistant", "content": name}} | more


def test_the_reply_is_on_the_branch_in_use(home):
    state = Databases(home.state)
    for name, index in {"indexed": (3,), "lagging": (2,), "dirty": (3, 1)}.items():
        state.add_session(name, "kept", "latest")
        state.add_index(name, [1, 2], *index)
    leaf = {"type": "leaf", "id": "l", "parentId": "undone", "targetId": "kept"}
    events = [said("kept"), said("undone"), leaf, said("aside", appendMode="side")]
    state.add_session("walked", events=events)
    state.close()
    replies = [found(home, name)[0] for name in ("indexed", "lagging", "dirty", "walked")]
    assert replies == ["kept", "latest", "latest", "kept"]


def test_a_run_that_was_cleaned_up_is_found_by_its_task_and_its_trace(home):
    state = Databases(home.state, 7)
    for runtime in ("subagent", "cli"):
        row = {"run_id": "run-a", "child_session_key": key_of("a"), "status": "timed_out"}
        insert(state.shared, "task_runs", **row, runtime=runtime, created_at=1, ended_at=2)
    state.close()
    trace = {"sessionId": "id-a", "sessionKey": key_of("a")}
    save(home.sessions / "id-a.trajectory.jsonl", json.dumps(trace))
    save(home.sessions / "id-a.jsonl.deleted.1", transcript("id-a", "reply"))
    assert found(home, "a") == ("reply", "openclaw", True)
    assert [run["status"] for run in home.report()["runs"]] == ["timeout"]


@pytest.mark.parametrize(
    ("setting", "file"),
    [
        ("~/a?b #%/all.sqlite", "a?b #%/all.sqlite"),
        ("~/x/agents/{agentId}/sessions/sessions.json", "x/agents/cli/agent/openclaw-agent.sqlite"),
        ("~/x/sessions.json", "x/openclaw-agent.sqlite"),
        ("~/x/named.json", "x/named.cli.sqlite"),
        (None, ".openclaw/listed.sqlite"),
    ],
)
def test_a_moved_store(home, setting, file):
    home.configure(session={"store": setting})
    state = Databases(home.state, agent_file=home.path / file)
    insert(state.shared, "agent_databases", path="listed.sqlite")
    state.add_session("a", "reply")
    state.close()
    assert found(home, "a")[0] == "reply"


def test_an_unknown_schema_is_named_and_the_live_view_shown(home):
    state = Databases(home.state)
    state.shared.executescript("PRAGMA user_version=99; ALTER TABLE subagent_runs DROP created_at")
    state.agent.execute("DROP TABLE session_nodes")
    state.close()
    with listing_gateway(home.port, {MAIN: [live_row("a")]}):
        printed = home.printed()
        assert home.report()["sqlite_not_read"] == [str(state.agent_file), str(state.shared_file)]
        assert "gateway call chat.history" in home.printed("run-a", code=1)
    assert "(version 99) has no column subagent_runs.created_at" in printed
    assert "does not mean that there are none" in printed
    assert "run-a" in printed


def test_damage_spoils_no_other_run_and_gives_no_earlier_reply(home):
    state = Databases(home.state)
    for name in ("whole", "torn", "cold"):
        state.add_run(name, result="cut…")
        state.add_session(name, *["earlier", LONG_REPLY] * (name != "cold"))
    state.add_run("strange", execution=None)
    state.agent.execute(
        "UPDATE transcript_events SET event_zstd = substr(event_zstd, 1, 40) "
        "WHERE session_id = 'id-torn'"
    )
    state.add_cold("cold", "reply", in_file=True).unlink()
    state.close()
    save(home.state / "agents/junk/agent/openclaw-agent.sqlite", "no database " * 100)
    os.mkfifo(save(home.state / "agents/pipe/agent/x", "").with_name("openclaw-agent.sqlite"))
    document = home.report()
    states = {run["run_id"]: run["transcript"]["state"] for run in document["runs"]}
    assert states == {"run-whole": "found", "run-torn": "unreadable", "run-cold": "unreadable"}
    reasons = " ".join(each["reason"] for each in document["unreadable"])
    for cause in ("not a database", "not a file", "run-strange", "cut short", "is gone"):
        assert cause in reasons
