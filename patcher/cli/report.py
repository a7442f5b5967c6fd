"""What a run found and did. It owns the exit code, and prints as text or as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from patcher.cli.output import explain, print_error, print_json
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install


@dataclass
class Report:
    install: Install
    outcomes: Sequence[Outcome] = ()
    changed: bool = False
    warnings: Sequence[str] = ()
    extra: dict[str, object] = field(default_factory=dict)  # more keys for the JSON
    failure: PatcherError | None = None  # one that is no patch's fault
    is_negative: bool = False

    @property
    def error(self) -> PatcherError | None:
        troubled = [outcome for outcome in self.outcomes if outcome.problem]
        if self.failure or not troubled:
            return self.failure
        worst = max(troubled, key=lambda outcome: outcome.problem)
        lines = (f"{o.id}: {(o.reason or '').partition(chr(10))[0]}" for o in troubled)
        return PatcherError("\n".join(lines), worst.hint, worst.problem)

    def finish(self, as_json: bool, print_text: Callable[[], None]) -> Exit:
        error = self.error
        if as_json:
            print_json(self._document(error))
        else:
            print_text()
            for warning in self.warnings:
                explain(("warning: ", "bold yellow"), warning, stderr=True)
            if error:
                print_error(error)
        return error.code if error else Exit.NEGATIVE if self.is_negative else Exit.OK

    def _document(self, error: PatcherError | None) -> dict[str, object]:
        patches = [
            {
                "id": outcome.id,
                "summary": outcome.summary,
                "state": outcome.state,
                "reason": outcome.reason,
                "sites": [{"file": site.file, "line": site.line} for site in outcome.sites],
            }
            for outcome in self.outcomes
        ]
        return {
            "package": self.install.as_json(),
            "changed": self.changed,
            "patches": patches,
            "warnings": list(self.warnings),
            **self.extra,
            **({"error": error.as_json()} if error else {}),
        }
