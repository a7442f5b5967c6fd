from tests.support.cli import snapshot
from tests.support.gateway_config import TOKEN
from tests.support.stand_in_cli import rollout, save
from tests.support.state import MAIN, key_of, listing_gateway, live_row


def test_the_tree_has_parents_over_children_and_fits_80_columns(home):
    home.add("a", "first", task="a task\nwhose words go on for much longer than a line")
    home.add("b", cli_ids={"codex-cli": "thread"}, endedAt=home.now - 5000)
    home.add("c", parent=key_of("a"), outcome={"status": "error"})
    home.add("d", parent="agent:ops:main", endedAt=None)
    save(home.rollouts / "rollout.jsonl", rollout("thread", "kept"))
    assert home.printed("--offline").splitlines() == [
        "agent:main:main",
        "├─ run-a     done      141ms  disk       reply in history  cli: a task whose wo…",
        "│  └─ run-c  failed    141ms  disk       reply missing     cli: task c",
        "└─ run-b     done      -5.0s  disk       reply in codex    cli: task b",
        "   ! ends before it starts",
        "",
        "agent:ops:main",
        "└─ run-d     running       -  disk       reply missing     cli: task d",
        "",
        "4 on disk; 3 with an empty history, 1 of them found elsewhere.",
        "`patcher runs ID` prints a reply.",
        "From disk alone: --offline was given.",
    ]


def test_a_run_in_json(home):
    declared = home.add("a", "first")
    before = snapshot(home.path)
    document = home.report()
    assert document["live_only"] == []
    assert document["runs"] == [
        {
            "run_id": "run-a",
            "session_key": key_of("a"),
            "parent": MAIN,
            "label": "task a",
            "status": "done",
            "runtime_ms": 141,
            "ends_before_start": False,
            "lost": False,
            "provenance": "disk",
            "live": None,
            "transcript": {
                "state": "found",
                "source": "declared",
                "path": str(declared),
                "candidates": [],
                "proven_unique": True,
            },
        }
    ]
    assert snapshot(home.path) == before


def test_lost_keeps_the_runs_with_an_empty_history(home):
    home.add("whole", "reply")
    home.add("gone", parent=key_of("whole"))
    save(home.sessions / "x.jsonl.reset.1", home.add("reset", "reply").read_text())
    (home.sessions / "id-reset.jsonl").unlink()
    home.add("undeclared", "reply", entry={"sessionFile": ""})
    assert set(home.runs("--lost")) == {"gone", "reset"}


def test_runs_that_only_one_file_knows_and_parents_in_a_circle_are_all_listed(home):
    home.add("a", parent=key_of("b"))
    home.add("b", parent=key_of("a"))
    home.add("c", "reply", childSessionKey=key_of("swept"))
    runs = home.runs()
    assert set(runs) == {"a", "b", "c", "swept"}
    assert (runs["c"]["run_id"], runs["c"]["transcript"]["state"]) == (None, "found")
    assert runs["swept"]["transcript"]["state"] == "missing"


def test_the_live_view_is_joined_and_never_overwrites_the_disk(home):
    home.add("a", "reply", endedAt=home.now - 9)
    home.add("b", parent="agent:main:telegram:1")
    home.add("old")
    offline = home.runs("--offline")
    rows = {
        MAIN: [live_row("a", sessionKey="other", status="active", runtimeMs=0), live_row("new")],
        "agent:main:telegram:1": [live_row("b", runId="steered")],
        key_of("new"): [live_row("deep")],
        "agent:cli:main": None,
    }
    with listing_gateway(home.port, rows):
        document, runs, printed = home.report(), home.runs(), home.printed()
    for name in ("a", "b"):
        assert runs[name]["provenance"] == "disk+live"
        assert runs[name] | {"live": None, "provenance": "disk"} == offline[name]
    assert runs["a"]["live"]["status"] == "active"
    assert runs["a"]["live"]["observed_at"].endswith("+00:00")
    assert runs["old"] == offline["old"]
    only = [(row["run_id"], row["parent"]) for row in document["live_only"]]
    assert only == [("run-new", MAIN), ("run-deep", key_of("new"))]
    assert "the gateway says: active" in printed
    assert printed.index("gateway alone") < printed.index("run-new")


def test_offline_asks_no_gateway(home):
    home.add("a")
    with listing_gateway(home.port, {MAIN: [live_row("a")]}) as asked:
        assert home.runs("--offline")["a"]["provenance"] == "disk"
    assert asked == []


def test_a_refused_token_is_tried_once_and_never_printed(home):
    home.add("a", f"the token is {TOKEN}", task=TOKEN)
    with listing_gateway(home.port, {}, token="another") as asked:
        printed = home.printed()
        assert len(asked) == 1
        assert "refused the token" in printed
        assert TOKEN not in printed + home.printed("--json") + home.printed("run-a")


def test_a_damaged_entry_or_registry_is_reported_and_the_rest_listed(home):
    home.add("a", "reply", task="cut in an emoji \ud83d")
    home.add("b", "reply", startedAt="yesterday")
    document = home.report()
    assert [run["run_id"] for run in document["runs"]] == [None, "run-a"]
    assert "run-b" in document["unreadable"][0]["reason"]
    home.registry.write_text('{"version": 2, "runs": {"run-')
    assert set(home.runs()) == {"a", "b"}
    assert f"unreadable: {home.registry}" in home.printed()


def test_no_state_is_an_error_and_not_an_empty_tree(home):
    error = home.report("--state-dir", home.path / "nowhere", code=2)["error"]
    assert "--state-dir" in error["hint"]


def test_text_from_a_run_stays_text(home):
    home.add("a", "[red]x[/red] \x1b]0;title\x07", task="[b]\x1b[2J")
    printed = home.printed() + home.printed("run-a")
    assert "\x1b" not in printed
    assert "[red]x[/red]" in printed


def test_a_key_is_a_run_id_a_session_key_or_a_unique_prefix(home):
    home.add("ab", "earlier", "short")
    home.add("abc", "long")
    for key, reply in [("run-ab", "short"), (key_of("ab"), "short"), ("key-abc", "long")]:
        assert home.report(key)["reply"] == reply
    home.add("xyz", "other")
    assert home.printed("run-x").endswith("\n\nother\n")
    assert "run-abc" in home.printed("run-a", code=2)
    assert "No run has" in home.report("nothing", code=1)["error"]["message"]
