"""What the patches have written to today's log."""

import os
from collections import deque
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path

from patcher.products.openclaw.records import parsed
from patcher.products.openclaw.state import GatewayState
from patcher.products.openclaw.verify import self_test
from patcher.products.openclaw.verify.finding import Finding, clock, failed, passed, skipped

USUAL_FOLDER = Path("/tmp/openclaw")

_TAG = "[cli-transcript]"
_SUCCESSES = (f"{_TAG} mirrored output", f"{_TAG} recorded failure")
_LISTENING = "listening on ws"  # a gateway's start, for when its process is not there to ask
_SHOWN = 3


def check_log(state: GatewayState, uid: int, started_at: float | None) -> Finding:
    path = _log_in_use(state, uid, started_at)
    try:
        return _judged(path, started_at)
    except FileNotFoundError:
        return skipped(f"There is no log at {path}.")
    except OSError as error:
        return failed(
            f"{path} cannot be read: {error.strerror}.",
            next_step="Run this as the gateway's user, or with sudo.",
        )


def _judged(path: Path, started_at: float | None) -> Finding:
    successes = failures = 0
    last_start = 0.0
    latest: deque[tuple[float, str]] = deque(maxlen=_SHOWN)
    for moment, message in _messages(path):
        today = date.fromtimestamp(moment) == date.today()  # a named log holds many days
        if f"agent:{self_test.AGENT}:" in message:  # on a release that ignores `logging.file`
            continue
        if message.startswith(_LISTENING):
            last_start = moment
        elif message.startswith(_SUCCESSES):
            successes += today
        elif message.startswith(_TAG):
            failures += today
            latest.append((moment, message))
    restart = started_at or last_start
    evidence = [f"{path}, today: {successes} recorded, {failures} failed."]
    evidence += [
        f"{clock(moment)} ({'since' if moment >= restart else 'before'} the restart) {message}"
        for moment, message in latest
        if moment >= restart or date.fromtimestamp(moment) == date.today()
    ]
    if any(moment >= restart for moment, _ in latest):
        return failed(
            *evidence,
            next_step="Mend the cause and restart. `patcher runs --lost` finds what was lost.",
        )
    return passed(*evidence)


def _log_in_use(state: GatewayState, uid: int, started_at: float | None) -> Path:
    named = [state.expand(state.config.logging.file)] if state.config.logging.file else []
    # Some releases ignore `logging.file`, so it counts only if this gateway has written to it.
    if named and _written_at(named[0]) > (started_at or 0):
        return named[0]
    # The second folder is for when the first is someone else's; later releases add the profile.
    folders = [USUAL_FOLDER, Path(state.env.get("TMPDIR") or "/tmp", f"openclaw-{uid}")]
    profile = state.env.get("OPENCLAW_PROFILE")
    stems = [f"openclaw-{profile}", "openclaw"] if profile else ["openclaw"]
    usual = [folder / f"{stem}-{date.today()}.log" for stem in stems for folder in folders]
    return next(filter(_written_at, usual + named), (named + usual)[0])


def _written_at(path: Path) -> float:
    return path.stat().st_mtime if os.path.isfile(path) else 0


def _messages(path: Path) -> Iterator[tuple[float, str]]:
    tag, listening = _TAG.encode(), _LISTENING.encode()
    with path.open("rb") as lines:
        for line in lines:
            if (tag in line or listening in line) and (record := parsed(line)):
                try:
                    moment = datetime.fromisoformat(record["time"]).timestamp()
                except (KeyError, TypeError, ValueError):
                    continue
                # The logger's arguments are numbered, and a subsystem's name may come first.
                for key, argument in record.items():
                    if key.isdecimal() and isinstance(argument, str):
                        yield moment, argument
