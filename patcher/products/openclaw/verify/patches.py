"""Every patch is in place or not needed, and its own `[[check]]` tables pass."""

from collections.abc import Mapping, Sequence

from patcher.engine.plan import Outcome
from patcher.engine.validate.checks import CheckResult
from patcher.patchfile.states import State
from patcher.products.openclaw.verify.finding import Finding, failed, passed


def check_patches(
    outcomes: Mapping[str, Outcome], warnings: Sequence[str], errors: Sequence[str], unsettled: bool
) -> Finding:
    """`unsettled` is whether an apply has work to do, as `patcher status` judges it."""
    evidence = [*(f"{name}: {each.state}" for name, each in outcomes.items()), *warnings, *errors]
    if errors or any(each.problem or each.state is State.DRIFTED for each in outcomes.values()):
        return failed(*evidence, next_step="`patcher --dry-run` says what does not fit.")
    if unsettled:
        return failed(*evidence, next_step="Run `patcher --apply`, and restart the gateway.")
    return passed(*evidence)


def check_behaviour(results: Mapping[str, CheckResult]) -> Finding | None:
    """None if no patch has a check."""
    evidence = []
    for name, result in results.items():
        evidence += f"{name}: {result.failure or 'passed in ' + ', '.join(result.checked)}".split(
            "\n"
        )
        evidence += (f"{name}: not run in {each}" for each in result.unchecked)
    if any(result.failure for result in results.values()):
        return failed(*evidence, next_step="Mend the patch, or take it out: `patcher rollback ID`.")
    return passed(*evidence) if results else None
