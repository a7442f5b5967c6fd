"""The hook's part of `patcher status`."""

from dataclasses import dataclass, field
from pathlib import Path

from patcher.errors import PatcherError
from patcher.hook.patches import readable_sources, stale_copies
from patcher.hook.problems import Problem
from patcher.hook.settings import hook_of
from patcher.host.install import Install


@dataclass
class HookStatus:
    trigger: str | None = None
    fault: str | None = None
    patches: list[Path] = field(default_factory=list)  # those that it was given
    copies: list[str] = field(default_factory=list)  # the ids of root's own copies
    stale: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    is_private: bool = False  # it would lie in a home that we cannot read

    @property
    def needs_attention(self) -> bool:
        return bool(self.fault or self.stale or self.problems)

    def as_json(self) -> dict[str, object]:
        return {
            "installed": None if self.is_private else bool(self.trigger),
            "trigger": self.trigger,
            "fault": self.fault,
            "stale": self.stale,
            "problems": [problem.as_json() for problem in self.problems],
        }


def hook_status(install: Install) -> HookStatus:
    status = HookStatus()
    try:
        hook = hook_of(install)
        if hook.is_installed():
            status.trigger, status.fault = hook.trigger.description, hook.trigger.fault()
        if settings := hook.settings():
            status.patches = readable_sources(settings.patches)
            status.copies, status.stale = list(settings.copies or ()), stale_copies(settings)
        elif hook.script:
            status.patches = readable_sources(hook.script.patches())
        status.problems = hook.problems.open_problems()
    except PatcherError as error:
        status.fault = f"{error.message} {error.hint}"
    except PermissionError:
        status.is_private = True
    return status
