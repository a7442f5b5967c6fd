"""Check 1: every patch is applied, fixed upstream or not applicable."""

from collections.abc import Sequence

from patcher.engine.plan import Outcome, State
from patcher.products.openclaw.verify.finding import Finding, failed, passed


def check_patches(outcomes: Sequence[Outcome], warnings: Sequence[str], unsettled: bool) -> Finding:
    """`unsettled` is whether an apply has work to do, as `patcher status` judges it."""
    evidence = [f"{outcome.id}: {outcome.state}" for outcome in outcomes] + list(warnings)
    if any(outcome.problem or outcome.state is State.DRIFTED for outcome in outcomes):
        return failed(*evidence, next_step="`patcher --dry-run` says what does not fit.")
    if unsettled:
        return failed(*evidence, next_step="Run `patcher --apply`, and restart the gateway.")
    return passed(*evidence)
