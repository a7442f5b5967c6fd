"""A model's command-line tool, as openclaw runs one: `stand_in_cli.py BEHAVIOUR ...`."""

import json
import os
import sys
import time
import uuid
from pathlib import Path

CLI_REPLY = "The stand-in CLI replies."
CLI_ERROR = "the stand-in CLI is out of order"
CODEX_REPLY = "The stand-in Codex replies."
CLAUDE_REPLY = "The stand-in Claude replies."


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def rollout(thread, reply):
    """What Codex keeps of one turn: the reply is there as an event and as a response item."""
    question = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "?"}]}
    content = [{"type": "output_text", "text": reply}]
    return json_lines(
        {"type": "session_meta", "payload": {"id": thread, "originator": "codex_exec"}},
        {"type": "response_item", "payload": question},
        {"type": "event_msg", "payload": {"type": "agent_message", "message": reply}},
        {"type": "response_item", "payload": {**question, "role": "assistant", "content": content}},
        {"type": "event_msg", "payload": {"type": "token_count", "info": None}},
    )


def claude_session(session, reply):
    answer = {"id": "msg_1", "role": "assistant", "content": [{"type": "text", "text": reply}]}
    return json_lines(
        {"type": "user", "sessionId": session, "message": {"role": "user", "content": "?"}},
        {"type": "assistant", "sessionId": session, "message": answer},
    )


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def codex():
    thread = str(uuid.uuid4())
    name = time.strftime(f"%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{thread}.jsonl")
    save(Path.home() / ".codex/sessions" / name, rollout(thread, CODEX_REPLY))
    item = {"id": "item_0", "type": "agent_message", "text": CODEX_REPLY}
    started = {"type": "thread.started", "thread_id": thread}
    print(json_lines(started, {"type": "item.completed", "item": item}), end="")


def claude():
    session = sys.argv[sys.argv.index("--session-id") + 1]
    project = Path.home() / ".claude/projects" / os.getcwd().replace("/", "-")
    save(project / f"{session}.jsonl", claude_session(session, CLAUDE_REPLY))
    print(json.dumps({"type": "result", "result": CLAUDE_REPLY, "session_id": session}))


BEHAVIOURS = {
    "reply": lambda: print(CLI_REPLY),
    "silent": lambda: None,
    "fail": lambda: sys.exit(CLI_ERROR),
    "hang": lambda: time.sleep(60),
    "codex": codex,
    "claude": claude,
}

if __name__ == "__main__":
    sys.stdin.read()  # or the gateway dies of EPIPE
    BEHAVIOURS[sys.argv[1]]()
