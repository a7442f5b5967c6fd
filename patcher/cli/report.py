"""A command's report, as text or as JSON, and its exit code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from patcher.apply.result import InstallResult, Result, problems_of
from patcher.cli.output import is_one_screen, print_error, print_json, warn
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.patchfile.states import State


@dataclass(frozen=True)
class Report:
    install: Install
    outcomes: Sequence[Outcome] = ()
    changed: bool = False
    warnings: Sequence[str] = ()
    extra: Mapping[str, object] = field(default_factory=dict)  # more keys for the JSON
    error: PatcherError | None = None
    is_negative: bool = False
    plugins: Sequence["Report"] = ()

    @classmethod
    def of_install(cls, done: InstallResult, **extra: object) -> "Report":
        facts = {"files": list(done.files), **extra}
        return cls(done.install, done.outcomes, done.changed, done.warnings, facts, done.error)

    @classmethod
    def of(cls, result: Result, is_negative: bool = False, **extra: object) -> "Report":
        if restart := result.restart:
            services = msgspec.to_builtins(restart.services)
            extra["restart"] = {"restored": restart.restored, "services": services}
        main, *plugins = map(cls.of_install, result.installs)
        extra = {**main.extra, **extra}
        return replace(
            main, changed=result.changed, extra=extra, is_negative=is_negative, plugins=plugins
        )

    @property
    def code(self) -> Exit:
        own = self.error.code if self.error else Exit.NEGATIVE if self.is_negative else Exit.OK
        return max([own, *(each.code for each in self.plugins)])

    def finish(self, as_json: bool, print_text: Callable[[], None]) -> Exit:
        if as_json:
            print_json(self.document())
        else:
            print_text()
            self.print_troubles()
        return self.code

    def print_troubles(self) -> None:
        for each in (self, *self.plugins):
            for warning in each.warnings:
                warn(warning)
            if each.error:
                print_error(each._briefly(each.error) if is_one_screen() else each.error)

    def _briefly(self, error: PatcherError) -> PatcherError:
        """The reasons stand just above, under the table."""
        if error.message != problems_of(self.outcomes):
            return error
        troubled = [outcome for outcome in self.outcomes if outcome.problem]
        is_guess = all(outcome.state is State.APPLIED for outcome in troubled)
        verdict = "Not sure to be in place" if is_guess else "Cannot put in place"
        names = ", ".join(outcome.id for outcome in troubled)
        return PatcherError(f"{verdict}: {names}.", error.hint)

    def document(self) -> dict[str, object]:
        patches = [
            {
                "id": outcome.id,
                "summary": outcome.summary,
                "state": outcome.state,
                "reason": outcome.reason,
                "sites": [{"file": site.file, "line": site.line} for site in outcome.sites],
                "checked": outcome.checked,
                "unchecked": outcome.unchecked,
                "made_on": outcome.made_on,
                "upstream_changed": outcome.upstream_changed,
                "fingerprint": outcome.fingerprint,
            }
            for outcome in self.outcomes
        ]
        return {
            "package": self.install.as_json(),
            "changed": self.changed,
            "patches": patches,
            "warnings": list(self.warnings),
            **self.extra,
            **({"plugins": [each.document() for each in self.plugins]} if self.plugins else {}),
            **({"error": self.error.as_json()} if self.error else {}),
        }
