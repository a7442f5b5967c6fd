"""What is known about one run."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

Source = Literal["declared", "openclaw", "codex", "claude"]


class Session(Struct, frozen=True, rename="camel"):
    """An entry of a session store. Only later releases keep its status and times."""

    session_id: str | None = None
    session_file: str | None = None
    spawned_by: str | None = None
    label: str | None = None
    model_provider: str | None = None
    cli_session_ids: dict[str, str | None] | None = None
    updated_at: float | None = None
    status: str | None = None
    started_at: float | None = None
    ended_at: float | None = None


class Live(Struct, frozen=True):
    """A row of the gateway's own list."""

    run_id: str | None
    session_key: str
    parent: str
    label: str
    status: str
    runtime_ms: int | None
    observed_at: str


class Transcript(Struct, frozen=True):
    state: Literal["found", "empty", "missing", "unreadable", "ambiguous"]
    source: Source | None = None
    path: Path | None = None
    wanted_id: str = ""
    candidates: tuple[Path, ...] = ()  # of an ambiguous one
    proven_unique: bool = True


class Run(Struct, frozen=True):
    run_id: str | None  # None when only a session store knows the run
    session_key: str
    parent: str | None
    label: str
    status: str
    created_at: float
    ended_at: float | None
    runtime_ms: int | None
    session: Session
    folder: Path  # of its session store
    live: Live | None = None
    transcript: Transcript = Transcript("missing")

    @property
    def ends_before_start(self) -> bool:
        return (self.runtime_ms or 0) < 0

    @property
    def provenance(self) -> str:
        return "disk+live" if self.live else "disk"

    @property
    def lost(self) -> bool:
        """Whether openclaw's own history, which reads no archive, holds no reply."""
        found = self.transcript
        if found.state == "found" and found.source == "openclaw":
            return found.path != self.folder / f"{self.session.session_id}.jsonl"
        return (found.state, found.source) != ("found", "declared")


class Problem(Struct, frozen=True):
    path: Path
    reason: str
