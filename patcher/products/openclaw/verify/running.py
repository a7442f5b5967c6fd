"""The gateway is up, and has loaded the files as they are now."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from patcher.bundle.listing import SCRIPTS
from patcher.products.openclaw.tools import NoAnswer, Refused, invoke
from patcher.products.openclaw.verify.finding import Finding, clock, failed, passed, sentence
from patcher.products.openclaw.verify.gateway import Gateway
from patcher.products.openclaw.verify.program import Openclaw
from patcher.store.folder import Folder

_UNPROVEN_COPY = "Nothing shows that it was started from this install: --probe AGENT tests it."


def check_gateway(openclaw: Openclaw, gateway: Gateway, roots: Sequence[Path]) -> Finding:
    if error := gateway.service_error:
        return failed(error.message, next_step=error.hint)
    service, process = gateway.service, gateway.process
    if service and not process.running:
        return failed(
            f"{service.name} is {process.phase}.",
            *service.log_tail()[-3:],
            next_step="Start it with `patcher --apply --restart`.",
        )
    runner = f"{service.name} is active." if service else "No service runs the gateway."
    if silence := _silence(openclaw, gateway):
        return failed(
            runner,
            sentence(silence),
            next_step="`openclaw gateway status` and openclaw's log say why."
            if process.running
            else "Start the gateway, or point at it with --unit NAME or --state-dir DIR.",
        )
    answers = f"{runner} It answers on port {gateway.state.port}."
    if process.started_at is None:
        return failed(
            answers,
            "Its process cannot be seen from here, so it may still run the old code.",
            next_step="Run this as the gateway's user or as root, where the gateway runs.",
        )
    changed_at, newest = max(_last_change(root, root == roots[0]) for root in roots)
    times = (
        f"Process {process.pid} started at {clock(process.started_at)}.",
        f"The code last changed at {clock(changed_at)} ({newest}).",
    )
    if process.started_at > changed_at:
        return passed(answers, *times, *(() if service else [_UNPROVEN_COPY]))
    restart = f"Restart {service.name}" if service else "Stop the gateway and start it"
    return failed(answers, *times, next_step=f"{restart}: only a new process loads the new code.")


def _silence(openclaw: Openclaw, gateway: Gateway) -> str | None:
    try:
        invoke(gateway.state, "subagents", "main", action="list")
    except Refused:
        return None
    except NoAnswer as silence:
        # Second, as it pairs itself with the gateway; but it knows every address and secret store.
        if not (gateway.process.running and openclaw.ask(gateway, "health").ok):
            return str(silence)
    return None


def _last_change(root: Path, is_main: bool) -> tuple[float, str]:
    """Of any script: a rollback or an update leaves a process just as stale as a patch does."""
    skipped = ("node_modules", ".patcher")
    with closing(Folder(root)) as folder:
        scripts = folder.files(
            "",
            enter=lambda path: path.rpartition("/")[2] not in skipped,
            keep=lambda name: name.endswith(SCRIPTS),
        )
        # Some package managers keep the tarball's times, but the inode is new.
        installed = (folder.stat("package.json").st_ctime, "package.json")
    moment, name = max([installed, *((each.st_mtime, path) for path, each in scripts.items())])
    return moment, name if is_main else str(root / name)
