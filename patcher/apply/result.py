"""What a run found and did. The text, the JSON and the exit code are all made from it."""

from collections.abc import Mapping, Sequence

import msgspec

from patcher.engine.plan import Outcome
from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.patchfile.states import State
from patcher.service.settings import ServiceOutcome
from patcher.splices import Splice


class Difference(msgspec.Struct, frozen=True):
    """How one patch changes one file, from what is on disk now."""

    patch: str
    path: str
    pristine: bytes
    before: frozenset[Splice]
    after: frozenset[Splice]


class InstallResult(msgspec.Struct, frozen=True):
    install: Install
    outcomes: Sequence[Outcome] = ()
    files: Sequence[str] = ()  # those that changed, or would
    changed: bool = False
    warnings: Sequence[str] = ()
    failure: PatcherError | None = None  # one that is no patch's fault
    was_stopped: bool = False  # the failure came before anything was planned or written
    differences: Sequence[Difference] = ()  # of a dry run
    rolled_back: Sequence[str] = ()
    in_force: Sequence[str] = ()
    held: Sequence[str] = ()
    interrupted: bool = False
    changed_at: float = 0  # when any run last changed its files
    backups: Mapping[str, int] = {}  # their sizes, in a run that writes nothing
    spare_bytes: int = 0  # what `prune` would free

    @property
    def has_work_left(self) -> bool:
        """For a run that wrote nothing: whether an apply would have something to do."""
        is_pending = any(outcome.state is State.PENDING for outcome in self.outcomes)
        return is_pending or self.interrupted or bool(self.files)

    @property
    def error(self) -> PatcherError | None:
        troubled = [outcome for outcome in self.outcomes if outcome.problem]
        if self.failure or not troubled:
            return self.failure
        worst = max(troubled, key=lambda outcome: outcome.problem)
        return PatcherError(problems_of(troubled), worst.hint, worst.problem)


def problems_of(outcomes: Sequence[Outcome]) -> str:
    troubled = (each for each in outcomes if each.problem)
    return "\n".join(f"{each.id}: {each.reason}".partition("\n")[0] for each in troubled)


class RestartResult(msgspec.Struct, frozen=True):
    services: Sequence[ServiceOutcome]
    error: PatcherError | None = None
    restored: bool = False
    undone: tuple[str, ...] = ()  # the patches that restoring took out


class Result(msgspec.Struct, frozen=True):
    installs: Sequence[InstallResult]  # in the order of the targets
    restart: RestartResult | None = None
    service_error: PatcherError | None = None  # why the hook found nothing to restart

    @property
    def main(self) -> InstallResult:
        return self.installs[0]

    @property
    def changed(self) -> bool:
        return any(each.changed for each in self.installs)

    def with_main(self, **fields: object) -> "Result":
        installs = [msgspec.structs.replace(self.main, **fields), *self.installs[1:]]
        return msgspec.structs.replace(self, installs=installs)

    def started(self) -> "Result":
        """Itself, or the error of a run that could not start."""
        if self.main.failure and self.main.was_stopped and not self.changed:
            raise self.main.failure
        return self
