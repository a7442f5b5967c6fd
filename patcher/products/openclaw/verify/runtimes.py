"""The gateway lists no run with a negative runtime."""

from patcher.errors import PatcherError
from patcher.products.openclaw.runs.survey import survey
from patcher.products.openclaw.state import GatewayState
from patcher.products.openclaw.verify.finding import Finding, failed, passed, sentence, skipped

_SHOWN = 5


def check_runtimes(state: GatewayState) -> Finding:
    try:
        found = survey(state, offline=False)
    except PatcherError as error:
        return skipped(error.message)
    # The clamp mends what is listed, never what is stored, so the disk alone cannot fail this.
    stored = sum(run.ends_before_start for run in found.runs)
    on_disk = [f"Runs on disk that end before they start: {stored}."] if stored else []
    if found.not_live_because:
        return skipped(sentence(found.not_live_because), *on_disk)
    listed = [run.live for run in found.runs if run.live] + found.live_only
    if negative := [row for row in listed if (row.runtime_ms or 0) < 0]:
        return failed(
            f"Runs listed: {len(listed)}; negative: {len(negative)}.",
            *(f"{row.run_id or row.session_key}: {row.runtime_ms} ms" for row in negative[:_SHOWN]),
            next_step="Run `patcher --apply`, and restart the gateway.",
        )
    return passed(f"Runs listed: {len(listed)}; negative: 0.", *on_disk)
