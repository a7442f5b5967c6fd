"""The two bugs and their fixes, on a stock and a patched gateway of 2026.3.2."""

import re

import pytest

from tests.support.gateway import SPAWNING, Gateway
from tests.support.gateway_config import AGENTS, merged
from tests.support.installs import installed, patched_copy
from tests.support.mock_model import MODEL_ERROR, MODEL_REPLY, mock_model
from tests.support.seeds import ACP_REPLY, seed_acp_session, seed_negative_runs
from tests.support.stand_in_cli import CLAUDE_REPLY, CLI_ERROR, CLI_REPLY, CODEX_REPLY

pytestmark = pytest.mark.real

VERSION = "2026.3.2"
NEVER_ANSWER = ("hanging", "slow")


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return installed(VERSION), patched_copy(VERSION, tmp_path_factory.mktemp("real") / "openclaw")


@pytest.fixture(scope="module")
def gateways(roots, tmp_path_factory):
    """Stock and patched, each with one finished subagent of every agent, in `keys`."""
    with mock_model() as model:
        stock, patched = (
            Gateway(root, tmp_path_factory.mktemp("home"), model, SPAWNING) for root in roots
        )
        for gateway in (stock, patched):
            seed_negative_runs(gateway)
            gateway.acp_key = seed_acp_session(gateway)
        with stock, patched:
            for gateway in (stock, patched):
                gateway.listed_at_start = gateway.tool("subagents", action="list")
                gateway.keys = {
                    agent: gateway.spawn(
                        agent, runTimeoutSeconds=4 if agent in NEVER_ANSWER else 120
                    )
                    for agent in AGENTS
                }
            for gateway in (stock, patched):
                gateway.wait_until_announced(gateway.keys.values())
            yield stock, patched


def histories(gateways, agent):
    return [gateway.history(gateway.keys[agent]) for gateway in gateways]


@pytest.mark.parametrize(
    ("agent", "on_stock", "when_patched"),
    [
        ("cli", [], [CLI_REPLY]),
        ("codex", [], [CODEX_REPLY]),
        ("claude", [], [CLAUDE_REPLY]),
        ("silent", [], ["(The run ended with no output.)"]),
        ("embedded", [MODEL_REPLY], [MODEL_REPLY]),
        ("fallback", [MODEL_REPLY], [MODEL_REPLY]),
    ],
)
def test_a_reply_is_in_the_history_once(gateways, agent, on_stock, when_patched):
    assert histories(gateways, agent) == [on_stock, when_patched]


@pytest.mark.parametrize(("agent", "cause"), [("broken", MODEL_ERROR), ("slow", "timed out")])
def test_an_embedded_providers_error_text_is_there_once(gateways, agent, cause):
    stock, patched = ([text for text in texts if text] for texts in histories(gateways, agent))
    assert stock == []
    assert [cause in text for text in patched] == [True]


@pytest.mark.parametrize(("agent", "cause"), [("failing", CLI_ERROR), ("hanging", "terminated")])
def test_a_cli_that_fails_leaves_one_message_and_still_fails(gateways, agent, cause):
    stock, patched = histories(gateways, agent)
    assert stock == []
    assert [cause in text for text in patched] == [True]
    assert {status_of(each, each.keys[agent]) for each in gateways} <= {"failed", "timeout"}


def status_of(gateway, key):
    recent = gateway.tool("subagents", action="list")["recent"]
    return next(run["status"] for run in recent if run["sessionKey"] == key)


def test_the_parent_is_told_the_reply(gateways):
    stock, patched = (
        "".join(path.read_text() for path in gateway.state.glob("agents/main/sessions/*.jsonl"))
        for gateway in gateways
    )
    assert "(no output)" in stock
    assert CLI_REPLY not in stock
    assert CLI_REPLY in patched


def test_each_record_is_logged_and_never_printed(gateways):
    stock, patched = gateways
    assert stock.logged("[cli-transcript]") == []
    mirrored = ["cli", "codex", "claude", "silent", "broken", "slow"]
    expected = dict.fromkeys(mirrored, "mirrored output")
    expected |= dict.fromkeys(["failing", "hanging"], "recorded failure")
    for agent, key in patched.keys.items():
        lines = [line for line in patched.logged("[cli-transcript]") if key in line]
        kinds = [" ".join(line.split()[1:3]) for line in lines]
        assert kinds == ([expected[agent]] if agent in expected else []), agent
    assert "cli-transcript" not in patched.output.read_text()


@pytest.mark.parametrize(("rows", "run"), [("recent", "ended"), ("active", "active")])
def test_a_negative_runtime_lists_as_zero(gateways, rows, run):
    stock, patched = (
        {row["runId"]: row["runtimeMs"] for row in gateway.listed_at_start[rows]}[run]
        for gateway in gateways
    )
    assert stock < 0
    assert patched == 0


def test_an_acp_turn_is_mirrored_once(gateways):
    replies = [each.history(each.turn("embedded", key=each.acp_key)) for each in gateways]
    assert replies == [[], [ACP_REPLY]]


def test_agent_json_prints_nothing_more_than_stock(roots, tmp_path):
    stock, patched = (Gateway(root, tmp_path / str(index)) for index, root in enumerate(roots))
    turn = ["agent", "--local", "--agent", "cli", "--message", "hi", "--json"]
    before, after = stock.openclaw(*turn), patched.openclaw(*turn)
    assert patched.logged("[cli-transcript] mirrored output")
    assert CLI_REPLY in after.stdout
    assert without_ids_and_times(after) == without_ids_and_times(before)


def without_ids_and_times(done):
    return [re.sub(r"[-0-9a-f]{36}|\d+", "", output) for output in (done.stdout, done.stderr)]


def test_a_custom_session_store(roots, tmp_path):
    config = merged(SPAWNING, {"session": {"store": "~/stores/{agentId}/index.json"}})
    replies = []
    for index, root in enumerate(roots):
        with Gateway(root, tmp_path / str(index), config=config) as gateway:
            replies.append(gateway.history(gateway.turn("cli")))
        assert (gateway.home / "stores/cli/index.json").exists()
    assert replies == [[], [CLI_REPLY]]
