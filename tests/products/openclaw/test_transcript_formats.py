"""Record shapes as in Codex's protocol/src/items.rs and the Claude Agent SDK's sessions.py."""

import pytest

from patcher.products.openclaw.runs.formats import header_id, replies
from tests.support.stand_in_cli import json_lines, save
from tests.support.state import transcript


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def completed(kind, **item):
    return codex("event_msg", type="item_completed", item={"type": kind, **item})


def response(role, kind):
    return codex("response_item", type="message", role=role, content=[{"type": kind, "text": "hi"}])


def claude(message_id, part, **flags):
    message = {"id": message_id, "role": "assistant", "content": [part]}
    return {"type": "assistant", "sessionId": "chat", "message": message, **flags}


def words(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (codex("event_msg", type="user_message", message="hi"), []),
        (codex("event_msg", type="agent_reasoning", text="hi"), []),
        (completed("UserMessage", content=[words("hi")]), []),
        (response("user", "input_text"), []),
        ({"type": "event_msg", "payload": None}, []),
        (codex("event_msg", type="agent_message", message="hi"), ["hi"]),
        (completed("AgentMessage", content=[{"type": "Text", "text": "hi"}]), ["hi"]),
        (response("assistant", "output_text"), ["hi"]),
    ],
)
def test_codex_replies(tmp_path, record, expected):
    assert list(replies("codex", save(tmp_path / "r.jsonl", json_lines(record)), "")) == expected


def test_claudes_last_reply_is_a_whole_message_of_the_main_thread(tmp_path):
    content = json_lines(
        {"type": "summary", "summary": "no session id"},
        claude("1", words("I will look.")),
        claude("2", {"type": "thinking", "thinking": "hm"}),
        claude("2", words("First part.")),
        claude("2", {"type": "tool_use", "name": "Read"}),
        claude("2", words("Second part.")),
        claude("3", words("a helper's"), isSidechain=True),
        claude("4", words("API Error"), isApiErrorMessage=True),
        claude("5", words("another session's"), sessionId="other"),
    )
    *_, last = replies("claude", save(tmp_path / "chat.jsonl", content), "chat")
    assert last == "First part.\nSecond part."


def test_what_is_torn_unknown_or_saved_on_windows_loses_no_reply(tmp_path):
    content = json_lines({"type": "new"}, [1]) + transcript("id", "half \ud83d") + '{"type": "mess'
    path = tmp_path / "t.jsonl"
    path.write_text(content, "utf-8-sig", newline="\r\n")
    assert header_id("openclaw", path) == "id"
    assert list(replies("openclaw", path, "")) == ["half \ud83d"]
