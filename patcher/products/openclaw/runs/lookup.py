"""Finds each run's reply: in openclaw's history and archives, then Codex's and Claude's files."""

import os
from collections import defaultdict, deque
from pathlib import Path

from msgspec.structs import replace

from patcher.products.openclaw.database import SHARED_DATABASE
from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.runs.events import stored_reply, stored_transcripts
from patcher.products.openclaw.runs.formats import replies
from patcher.products.openclaw.runs.registry import registered_reply
from patcher.products.openclaw.runs.rollouts import thread_history
from patcher.products.openclaw.runs.run import (
    Run,
    Session,
    Source,
    Transcript,
    UnreadFile,
    files_beside,
)
from patcher.products.openclaw.runs.scan import Scan, scan
from patcher.products.openclaw.state import GatewayState

_PROVIDERS = {"codex": "codex-cli", "claude": "claude-cli"}
# When no source holds a reply, the answer is the one that says most.
_WORTH = {"missing": 0, "empty": 1, "unreadable": 2, "ambiguous": 3, "found": 3}


def with_transcripts(
    state: GatewayState, stores: list[Path], runs: list[Run], problems: list[UnreadFile]
) -> list[Run]:
    best = _in_history(runs, problems)
    for source, folders in _sources(state, stores).items():
        wanted = {
            index: wanted_id
            for index, run in enumerate(runs)
            if best[index].state not in ("found", "ambiguous")
            and (wanted_id := _id_at(source, run.session))
        }
        if not wanted:
            continue
        scanned = scan(source, folders, set(wanted.values()))
        problems += scanned.problems
        for index, wanted_id in wanted.items():
            candidate = _scanned(source, scanned, wanted_id, best[index], problems)
            best[index] = max(best[index], candidate, key=lambda found: _WORTH[found.state])
    registered = Transcript("found", "record", state.folder / SHARED_DATABASE)
    for index, run in enumerate(runs):
        if run.is_reply_registered and best[index].state in ("missing", "empty"):
            best[index] = registered
    return [replace(run, transcript=found) for run, found in zip(runs, best, strict=True)]


def last_reply(run: Run) -> str | None:
    """Raises ReadError."""
    found = run.transcript
    if found.state != "found" or not found.source or not found.path:
        return None
    if found.source == "record":
        return registered_reply(found.path, run.run_id or "")
    if found.source in ("sqlite", "sqlite-archive"):
        return stored_reply(found.path, run)
    last = deque(replies(found.source, found.path, found.wanted_id, found.size), maxlen=1)
    return last[0] if last else None


def _in_history(runs: list[Run], problems: list[UnreadFile]) -> list[Transcript]:
    found: dict[int, Transcript] = {}
    by_database = defaultdict(list)
    for index, run in enumerate(runs):
        if run.store.suffix == ".sqlite":
            by_database[run.store].append(index)
        else:
            found[index] = _declared(run, problems)
    for store, indexes in by_database.items():
        transcripts = stored_transcripts(store, [runs[index] for index in indexes], problems)
        found.update(zip(indexes, transcripts, strict=True))
    return [found[index] for index in range(len(runs))]


def _sources(state: GatewayState, stores: list[Path]) -> dict[Source, list[Path]]:
    codex = [Path(state.env.get("CODEX_HOME") or state.home / ".codex")]
    codex += sorted(state.folder.glob("agents/*/agent/codex-home"))
    claude = Path(state.env.get("CLAUDE_CONFIG_DIR") or state.home / ".claude")
    return {
        "openclaw": list(dict.fromkeys(map(files_beside, reversed(stores)))),
        "codex": [home / name for home in codex for name in ("sessions", "archived_sessions")],
        "claude": [claude / "projects"],
    }


def _id_at(source: Source, session: Session) -> str | None:
    if source == "openclaw":
        return session.session_id
    ids = dict(session.cli_session_ids or {})
    for name, bound in (session.cli_session_bindings or {}).items():
        ids[name] = (bound.session_id if bound else None) or ids.get(name)
    found = ids.get(_PROVIDERS[source])
    if not found and session.model_provider not in _PROVIDERS.values():
        found = ids.get(session.model_provider or "")  # a backend of the user's may run either CLI
    # openclaw puts its own id here when the CLI named none.
    return None if found == session.session_id else found


def _declared(run: Run, problems: list[UnreadFile]) -> Transcript:
    if not (name := (run.session.session_file or "").strip()):
        return Transcript("missing")
    path = run.store.parent / name
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Transcript("missing")
    except OSError as error:
        problems.append(UnreadFile(path, error.strerror or str(error)))
        return Transcript("unreadable", "declared", path)
    return _read("declared", path, "", problems)


def _scanned(
    source: Source, scanned: Scan, wanted_id: str, so_far: Transcript, problems: list[UnreadFile]
) -> Transcript:
    # The declared file, which held no reply, is no rival to an archive that does.
    paths = [path for path in scanned.files.get(wanted_id, []) if path != so_far.path]
    if paths:
        history = [(paths[0], None)] if len(paths) == 1 else [*thread_history(paths, wanted_id)]
        if not history:
            return Transcript("ambiguous", source, candidates=tuple(paths), proven_unique=False)
        for path, size in history:
            if (found := _read(source, path, wanted_id, problems, size)).state != "empty":
                break
        return replace(found, proven_unique=not scanned.problems)
    if suspect := scanned.suspects.get(wanted_id):
        return Transcript("unreadable", source, suspect)
    return Transcript("missing")


def _read(
    source: Source, path: Path, wanted_id: str, problems: list[UnreadFile], size: int | None = None
) -> Transcript:
    try:
        holds_reply = any(replies(source, path, wanted_id, size))
    except ReadError as cause:
        problems.append(UnreadFile(path, str(cause)))
        return Transcript("unreadable", source, path)
    return Transcript("found" if holds_reply else "empty", source, path, wanted_id, size)
