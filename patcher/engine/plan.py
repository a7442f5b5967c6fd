"""A plan: what each patch is on this install, and the bytes that a commit would write."""

import msgspec

from patcher.errors import Exit
from patcher.host.install import Install
from patcher.patchfile.states import State
from patcher.store.ledger import Edits
from patcher.store.store import Revision


class Site(msgspec.Struct, frozen=True, order=True):
    file: str
    line: int  # in the pristine file


class Outcome(msgspec.Struct, frozen=True):
    id: str
    summary: str
    state: State
    reason: str | None = None
    sites: tuple[Site, ...] = ()
    problem: Exit = Exit.OK
    hint: str = ""
    note: str | None = None  # the reason that stays once it is applied
    to_write: Edits = msgspec.field(default_factory=dict)  # by path; empty unless it will change
    guessed: bool = False  # it counts as applied only because code looks like its result
    made_on: str | None = None
    upstream_changed: bool = False
    fingerprint: str | None = None
    explanations: tuple[str, ...] = ()  # why each candidate for a copy was taken or left
    checked: tuple[str, ...] = ()  # the files on which its checks passed
    unchecked: tuple[str, ...] = ()  # the copies on which they did not run, each with the reason


class Plan(msgspec.Struct, frozen=True):
    install: Install
    outcomes: tuple[Outcome, ...]
    warnings: tuple[str, ...] = ()
    revision: Revision | None = None  # None for a remembered plan, which has nothing to write
    pristine: dict[str, bytes] = msgspec.field(default_factory=dict)  # what `to_write` splices

    @property
    def changed_files(self) -> list[str]:
        return sorted(change.path for change in self.revision.changes) if self.revision else []

    @property
    def problem(self) -> Exit:
        return max((outcome.problem for outcome in self.outcomes), default=Exit.OK)

    def committed(self) -> tuple[Outcome, ...]:
        """The outcomes once this plan is in place."""
        return tuple(
            msgspec.structs.replace(outcome, state=State.APPLIED, reason=outcome.note, to_write={})
            if outcome.state is State.PENDING and not outcome.problem
            else outcome
            for outcome in self.outcomes
        )
