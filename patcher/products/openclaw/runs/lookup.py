"""Finds each run's reply: the declared file, then openclaw's folders, Codex's and Claude's."""

import os
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from patcher.products.openclaw.records import Unreadable
from patcher.products.openclaw.runs.formats import replies
from patcher.products.openclaw.runs.run import Problem, Run, Session, Source, Transcript
from patcher.products.openclaw.runs.scan import Scan, scan
from patcher.products.openclaw.state import GatewayState

_PROVIDERS = {"codex": "codex-cli", "claude": "claude-cli"}
# When no source holds a reply, the answer is the one that says most.
_WORTH = {"missing": 0, "empty": 1, "unreadable": 2, "ambiguous": 3, "found": 3}


def with_transcripts(
    state: GatewayState, stores: list[Path], runs: list[Run], problems: list[Problem]
) -> list[Run]:
    best = [_declared(run, problems) for run in runs]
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
    return [replace(run, transcript=found) for run, found in zip(runs, best, strict=True)]


def last_reply(found: Transcript) -> str | None:
    """Raises Unreadable."""
    if found.state != "found" or not found.source or not found.path:
        return None
    last = deque(replies(found.source, found.path, found.wanted_id), maxlen=1)
    return last[0] if last else None


def _sources(state: GatewayState, stores: list[Path]) -> dict[Source, list[Path]]:
    codex = Path(state.env.get("CODEX_HOME") or state.home / ".codex")
    claude = Path(state.env.get("CLAUDE_CONFIG_DIR") or state.home / ".claude")
    return {
        "openclaw": list(dict.fromkeys(store.parent for store in reversed(stores))),
        "codex": [codex / "sessions", codex / "archived_sessions"],
        "claude": [claude / "projects"],
    }


def _id_at(source: Source, session: Session) -> str | None:
    if source == "openclaw":
        return session.session_id
    ids = session.cli_session_ids or {}
    found = ids.get(_PROVIDERS[source])
    if not found and session.model_provider not in _PROVIDERS.values():
        found = ids.get(session.model_provider or "")  # a backend of the user's may run either CLI
    # openclaw puts its own id here when the CLI named none.
    return None if found == session.session_id else found


def _declared(run: Run, problems: list[Problem]) -> Transcript:
    if not (name := (run.session.session_file or "").strip()):
        return Transcript("missing")
    path = run.folder / name
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Transcript("missing")
    except OSError as error:
        problems.append(Problem(path, error.strerror or str(error)))
        return Transcript("unreadable", "declared", path)
    return _read("declared", path, "", problems)


def _scanned(
    source: Source, scanned: Scan, wanted_id: str, so_far: Transcript, problems: list[Problem]
) -> Transcript:
    # The declared file, which held no reply, is no rival to an archive that does.
    paths = [path for path in scanned.files.get(wanted_id, []) if path != so_far.path]
    if len(paths) > 1:
        return Transcript("ambiguous", source, candidates=tuple(paths), proven_unique=False)
    if paths:
        found = _read(source, paths[0], wanted_id, problems)
        return replace(found, proven_unique=not scanned.problems)
    if suspect := scanned.suspects.get(wanted_id):
        return Transcript("unreadable", source, suspect)
    return Transcript("missing")


def _read(source: Source, path: Path, wanted_id: str, problems: list[Problem]) -> Transcript:
    try:
        holds_reply = any(replies(source, path, wanted_id))
    except Unreadable as cause:
        problems.append(Problem(path, str(cause)))
        return Transcript("unreadable", source, path)
    return Transcript("found" if holds_reply else "empty", source, path, wanted_id)
