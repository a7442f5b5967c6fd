"""One real subagent turn on the live gateway. It costs a model call."""

import json
import re
import textwrap
import uuid
from contextlib import suppress
from typing import Any

from msgspec import Struct, ValidationError, convert

from patcher.products.openclaw.runs.formats import text_of
from patcher.products.openclaw.verify.finding import Finding, failed, passed
from patcher.products.openclaw.verify.gateway import Gateway
from patcher.products.openclaw.verify.program import Openclaw, complaint

_MESSAGE = "This is a health check. Use no tools, and reply with the one word: pong"
_TURN_SECONDS = 120


class _CallFailed(Exception):
    """With the lines that say why."""


class _Payload(Struct):
    text: str | None = None


class _Result(Struct):
    payloads: tuple[_Payload, ...] = ()


class _Turn(Struct):
    result: _Result


class _Message(Struct, rename="camel"):
    role: str = ""
    content: object = None
    error_message: str | None = None


class _History(Struct):
    messages: list[_Message]


def check_probe(openclaw: Openclaw, gateway: Gateway, agent: str) -> Finding:
    key = f"agent:{agent.lower()}:subagent:{uuid.uuid4()}"
    request = {
        "agentId": agent,  # or a mistyped one would be run, on the default model
        "sessionKey": key,
        "message": _MESSAGE,
        "lane": "subagent",
        "deliver": False,
        "timeout": _TURN_SECONDS,
        "idempotencyKey": str(uuid.uuid4()),
    }
    try:
        turn = convert(_call(openclaw, gateway, "agent", request, "--expect-final"), _Turn)
        history = convert(_call(openclaw, gateway, "chat.history", {"sessionKey": key}), _History)
    except (_CallFailed, ValidationError) as error:
        return failed(
            f"The turn of agent {agent} did not finish:",
            *error.args,
            next_step="Approve this command line with `openclaw devices approve --latest`."
            if "pairing required" in str(error)
            else "See that the gateway is up, and that `openclaw agents list` has this agent.",
        )
    return _judged(key, turn, [each for each in history.messages if each.role == "assistant"])


def _judged(key: str, turn: _Turn, messages: list[_Message]) -> Finding:
    texts = [text.strip() for each in turn.result.payloads if (text := each.text or "").strip()]
    errors = [each.error_message for each in messages if each.error_message]
    # A model's error comes back as a reply would, and the patch records it as one.
    if not texts or any(error in texts[-1] for error in errors):
        return failed(
            f"{key} gave no reply.",
            *errors[-1:],
            next_step="Mend this agent's model or CLI, or probe another agent.",
        )
    replied = f"{key} replied: {textwrap.shorten(texts[-1], 60)}"
    copies = sum(texts[-1] in text_of(message.content) for message in messages)
    if copies == 1:
        return passed(replied, "Its history holds the reply once.")
    if copies == 0:
        return failed(
            replied,
            "Its history does not hold the reply.",
            next_step="Run `patcher --apply`, and restart the gateway.",
        )
    return failed(
        replied,
        f"Its history holds the reply {copies} times.",
        next_step="Reinstall openclaw, run `patcher --apply`, and restart the gateway.",
    )


def _call(openclaw: Openclaw, gateway: Gateway, method: str, params: object, *options: str) -> Any:
    patience = ["--timeout", str((_TURN_SECONDS + 30) * 1000)]
    call = ["call", method, "--json", *options, *patience, "--params", json.dumps(params)]
    outcome = openclaw.ask(gateway, *call)
    # Warnings may stand before and after the document.
    if outcome.ok and (start := re.search(r"(?m)^\{", outcome.output)):
        with suppress(ValueError):
            return json.JSONDecoder().raw_decode(outcome.output, start.start())[0]
    raise _CallFailed(*complaint(outcome))
