"""The hook's part of `patcher status`."""

from dataclasses import dataclass, field
from pathlib import Path

from patcher.cli.hook_patches import readable_sources, stale_copies
from patcher.cli.output import say
from patcher.errors import PatcherError
from patcher.hook.problems import Problem
from patcher.hook.settings import hook_of
from patcher.host.install import Install


@dataclass
class HookStatus:
    trigger: str | None = None
    fault: str | None = None
    patches: list[Path] = field(default_factory=list)  # those that it was given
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

    def print(self) -> None:
        if self.trigger:
            say(f"Hook: {self.trigger}")
        elif self.is_private:
            say("Only the package's owner, or root, can see whether it has a hook.")
        elif not self.fault:
            say("No hook. `patcher hook install` reapplies the patches after each upgrade.")
        if self.fault:
            say(("  It is out of order: ", "bold red"), self.fault)
        if self.stale:
            say(("  Its copy is stale: ", "bold yellow"), ", ".join(self.stale))
        if self.trigger and (self.fault or self.stale):
            say("  Run `patcher hook install` again, with the options that it had.")
        for problem in self.problems:
            first, last = (f"{at:%Y-%m-%d %H:%M}" for at in (problem.first_seen, problem.last_seen))
            seen = f"{problem.count} times, {first} to {last}" if problem.count > 1 else first
            say()
            say((f"Problem ({problem.kind})", "bold red"), f", seen {seen} UTC")
            say(f"  {problem.message}\nnext: {problem.hint}".replace("\n", "\n  "))
        if self.problems:
            say("\nOnce they are mended, `patcher hook run` closes them.")


def hook_status(install: Install) -> HookStatus:
    status = HookStatus()
    try:
        hook = hook_of(install)
        if hook.is_installed():
            status.trigger, status.fault = hook.trigger.description, hook.trigger.fault()
        if settings := hook.settings():
            status.patches, status.stale = (
                readable_sources(settings.patches),
                stale_copies(settings),
            )
        elif hook.script:
            status.patches = readable_sources(hook.script.patches())
        status.problems = hook.problems.open_problems()
    except PatcherError as error:
        status.fault = f"{error.message} {error.hint}"
    except PermissionError:
        status.is_private = True
    return status
