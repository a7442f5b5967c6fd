"""What is known about one run."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from patcher.products.openclaw.database import UnknownLayout

Source = Literal["sqlite", "sqlite-archive", "declared", "openclaw", "codex", "claude", "record"]


class CliBinding(Struct, frozen=True, rename="camel"):
    session_id: str | None = None


class Session(Struct, frozen=True, rename="camel"):
    """An entry of a session store. Only later releases keep its status and times."""

    session_id: str | None = None
    session_file: str | None = None
    spawned_by: str | None = None
    label: str | None = None
    model_provider: str | None = None
    cli_session_ids: dict[str, str | None] | None = None
    cli_session_bindings: dict[str, CliBinding | None] | None = None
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
    size: int | None = None  # how many of the file's bytes count, if not all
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
    store: Path  # of its session
    is_reply_registered: bool = False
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
            return found.path != self.store.parent / f"{self.session.session_id}.jsonl"
        return found.state != "found" or found.source not in ("declared", "sqlite")


class UnreadFile(Struct, frozen=True):
    path: Path
    reason: str
    has_unknown_schema: bool = False

    @classmethod
    def of(cls, path: Path, cause: Exception) -> "UnreadFile":
        return cls(path, str(cause), isinstance(cause, UnknownLayout))


def files_beside(store: Path) -> Path:
    """The folder in which a session store keeps transcripts that are files."""
    is_in_agent = store.suffix == ".sqlite" and store.parent.name == "agent"
    return store.parent.with_name("sessions") if is_in_agent else store.parent
