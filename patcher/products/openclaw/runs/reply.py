"""The reply of one run, or why there is none to print."""

import json
import shlex

from msgspec import Struct
from msgspec.structs import replace

from patcher.errors import Exit, PatcherError
from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.runs.lookup import last_reply
from patcher.products.openclaw.runs.run import Live, Run
from patcher.products.openclaw.runs.survey import RunSurvey, chosen, with_replies
from patcher.products.openclaw.state import GatewayState


class Reply(Struct, frozen=True):
    survey: RunSurvey  # of this run alone
    text: str | None
    error: PatcherError | None


def reply_of(state: GatewayState, found: RunSurvey, key: str) -> Reply:
    row = chosen(found, key)
    if isinstance(row, Live):
        params = shlex.quote(json.dumps({"sessionKey": row.session_key}))
        error = PatcherError(
            "Only the gateway knows this run, so we read no file of it.",
            f"Ask the gateway: openclaw gateway call chat.history --params {params}",
            Exit.NEGATIVE,
        )
        return Reply(replace(found, runs=[], live_only=[row]), None, error)
    found = with_replies(state, replace(found, runs=[row], live_only=[]))
    run = found.runs[0]
    try:
        text = last_reply(run)
    except ReadError as cause:
        message = f"{run.transcript.path} cannot be read to its end: {cause}."
        return Reply(found, None, PatcherError(message, "Restore that file.", Exit.NEGATIVE))
    if text is None:
        return Reply(found, None, PatcherError(*_why_none(run), Exit.NEGATIVE))
    return Reply(found, state.redacted(text), None)


def _why_none(run: Run) -> tuple[str, str]:
    found = run.transcript
    if found.state == "ambiguous":
        names = "".join(f"\n  {path}" for path in found.candidates)
        return (
            f"{len(found.candidates)} different files have this run's id:{names}",
            "Compare them, and move the wrong one out of that folder.",
        )
    if found.state == "unreadable":
        return f"{found.path} cannot be read.", "Run this as its owner, or restore it."
    if run.status == "running":
        return "This run has not replied yet.", "Try again when it has ended."
    if found.state == "empty":
        return f"{found.path} holds no reply.", "Run the task again."
    return (
        "No transcript of this run was found in openclaw, Codex or Claude Code.",
        "If the CLI keeps its files elsewhere, set CODEX_HOME or CLAUDE_CONFIG_DIR.",
    )
