"""The three kinds of transcript: whose it is, and the replies in it, oldest first."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from patcher.products.openclaw.records import Record, parsed, records
from patcher.products.openclaw.runs.run import Source

_HEADER_WITHIN = 10  # records; an unknown one may come first
_TEXT_PARTS = ("text", "output_text", "Text")


def header_id(source: Source, path: Path) -> str | None:
    """The first header counts: a forked Codex thread repeats its parent's further down."""
    for record in islice(records(path), _HEADER_WITHIN):
        match source, record:
            case "openclaw", {"type": "session", "id": str(found)}:
                return found
            case "codex", {"type": "session_meta", "payload": {"id": str(found)}}:
                return found
    return None


def is_claude_session(path: Path, session_id: str) -> bool:
    """Claude Code writes no header: each turn carries the id."""
    return any(record.get("sessionId") == session_id for record in records(path))


def replies(source: Source, path: Path, wanted_id: str, size: int | None = None) -> Iterator[str]:
    if source == "claude":
        found = _claude_replies(path, wanted_id)
    else:
        found = _codex_replies(path, size) if source == "codex" else _openclaw_replies(path)
    return (reply for reply in found if reply.strip())


def last_reply_on_branch(newest_first: Iterable[bytes]) -> str | None:
    """openclaw's events form a tree, and a `leaf` event moves its tip."""
    wanted = None
    for event in filter(None, map(parsed, newest_first)):
        is_leaf = event.get("type") == "leaf"
        is_aside = event.get("appendMode") == "side" and not is_leaf
        if event.get("id") == wanted if wanted else not is_aside:
            if (reply := reply_in(event)).strip():
                return reply
            wanted = event.get("targetId" if is_leaf else "parentId")
            if is_leaf and not wanted:
                break
    return None


def text_of(content: object) -> str:
    """A message's words, without its reasoning and tool calls."""
    if isinstance(content, str):
        return content
    texts = []
    for part in content if isinstance(content, list) else []:
        match part:
            case {"type": kind, "text": str(words)} if kind in _TEXT_PARTS:
                texts.append(words)
    return "\n".join(texts)


def _openclaw_replies(path: Path) -> Iterator[str]:
    return map(reply_in, records(path, b"assistant"))


def reply_in(event: Record) -> str:
    match event:
        case {"type": "message", "message": {"role": "assistant", "content": content}}:
            return text_of(content)
    return ""


def _codex_replies(path: Path, size: int | None) -> Iterator[str]:
    for record in records(path, b'essage"', size):  # message, agent_message or AgentMessage
        match record.get("type"), record.get("payload"):
            case "event_msg", {"type": "agent_message", "message": content}:
                yield text_of(content)
            case "event_msg", {"type": "item_completed", "item": {"type": "AgentMessage"} as item}:
                yield text_of(item.get("content"))
            case "response_item", {"type": "message", "role": "assistant", "content": content}:
                yield text_of(content)


def _claude_replies(path: Path, session_id: str) -> Iterator[str]:
    last_id, so_far = None, ""
    for record in records(path, b"assistant"):
        if any(map(record.get, ("isSidechain", "isMeta", "teamName", "isApiErrorMessage"))):
            continue
        match record:
            case {"type": "assistant", "message": dict(message), "sessionId": owner}:
                if owner == session_id and (words := text_of(message.get("content"))):
                    # One message is written as a line for each of its parts.
                    goes_on = last_id is not None and message.get("id") == last_id
                    last_id, so_far = message.get("id"), f"{so_far}\n{words}" if goes_on else words
                    yield so_far
