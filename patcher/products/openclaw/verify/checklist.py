"""The checks, in order. One that cannot be made fails, and the others go on."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from patcher.errors import PatcherError
from patcher.products.openclaw.verify.finding import Finding, failed, skipped
from patcher.products.openclaw.verify.gateway import Gateway
from patcher.products.openclaw.verify.log import check_log
from patcher.products.openclaw.verify.probe import check_probe
from patcher.products.openclaw.verify.program import Openclaw
from patcher.products.openclaw.verify.running import check_gateway
from patcher.products.openclaw.verify.runtimes import check_runtimes
from patcher.products.openclaw.verify.self_test import check_self_test

_TITLES = {
    "patches": "The patches are in place",
    "checks": "The patches' own checks pass",
    "gateway": "The gateway runs this code",
    "self-test": "A CLI's reply reaches the transcript",
    "probe": "A live subagent's reply reaches its history",
    "runtimes": "No listed runtime is negative",
    "log": "The log shows no failure to record a reply",
}
_NOT_ASKED = skipped("It costs a model call. Ask for it with --probe AGENT.")


class Checked(Struct, frozen=True):
    id: str
    title: str
    finding: Finding


def checklist(
    openclaw: Openclaw,
    gateway: Gateway,
    roots: Sequence[Path],
    patches: Finding,
    behaviour: Callable[[], Finding | None],
    agent: str | None,
    step: Callable[[str], None],
) -> Iterator[Checked]:
    """`roots` are those of openclaw and of its patched plugins."""
    checks: dict[str, Callable[[], Finding | None]] = {
        "patches": lambda: patches,
        "checks": behaviour,
        "gateway": lambda: check_gateway(openclaw, gateway, roots),
        "self-test": lambda: check_self_test(openclaw, openclaw.user_for(gateway)),
        "probe": lambda: check_probe(openclaw, gateway, agent) if agent else _NOT_ASKED,
        "runtimes": lambda: check_runtimes(gateway.state),
        "log": lambda: check_log(gateway.state, gateway.uid, gateway.process.started_at),
    }
    for name, check in checks.items():
        step(f"Checking: {_TITLES[name]}")
        if finding := _made(check):
            evidence = tuple(map(gateway.state.redacted, finding.evidence))
            yield Checked(name, _TITLES[name], replace(finding, evidence=evidence))


def _made(check: Callable[[], Finding | None]) -> Finding | None:
    try:
        return check()
    except PatcherError as error:
        return failed(error.message, next_step=error.hint)
    except OSError as error:
        return failed(str(error), next_step="Run this as the gateway's user, or with sudo.")
