"""`patcher runs`: subagent runs, and where the reply of each one is."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from patcher.cli import options
from patcher.errors import Exit

StateFolder = Annotated[
    Path | None,
    Option("--state-dir", metavar="DIR", help="openclaw's state folder. Default: ~/.openclaw."),
]


def runs(
    key: Annotated[
        str | None,
        Argument(
            metavar="[KEY]", help="Print this run's reply: a run id or session key, or a prefix."
        ),
    ] = None,
    lost: Annotated[
        bool, Option("--lost", help="Only the runs whose openclaw history is empty.")
    ] = False,
    offline: Annotated[bool, Option("--offline", help="Do not ask the gateway.")] = False,
    state_folder: StateFolder = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
) -> Exit:
    """Show subagent runs, and where each one's reply is."""
    from msgspec.structs import replace

    from patcher.cli import runs_json, runs_text
    from patcher.cli.output import progress
    from patcher.products.openclaw.runs.reply import reply_of
    from patcher.products.openclaw.runs.survey import survey, with_replies
    from patcher.products.openclaw.service_state import state_of_unit
    from patcher.products.openclaw.state import find_state

    report = runs_json if as_json else runs_text
    state = state_of_unit(unit, state_folder) if unit else find_state(state_folder, os.environ)
    if key is not None:
        reply = reply_of(state, survey(state, offline), key)
        report.print_reply(state, reply)
        return reply.error.code if reply.error else Exit.OK
    with progress() as step:
        step("Reading the runs")
        found = survey(state, offline)
        step("Looking for their replies")
        found = with_replies(state, found)
    total = len(found.runs)
    if lost:
        found = replace(found, runs=[run for run in found.runs if run.lost])
    report.print_runs(state, found, total)
    return Exit.OK
