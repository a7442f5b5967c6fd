"""The checklist of `patcher verify`, as text and as JSON."""

import textwrap
from collections import Counter

from patcher.cli.output import print_json, say
from patcher.host.install import Install
from patcher.products.openclaw.verify.checklist import Checked

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "yellow"}
_INDENT = " " * len("skipped  ")


def print_checklist(checks: list[Checked]) -> None:
    for check in checks:
        finding = check.finding
        say((finding.result.ljust(len(_INDENT)), _STYLES[finding.result]), (check.title, "bold"))
        for line in finding.evidence:
            say(_indented(line))
        if finding.next_step:
            say((_indented(f"next: {finding.next_step}"), "bold"))
    counts = Counter[str](check.finding.result for check in checks)
    say("\n", ", ".join(f"{counts[result]} {result}" for result in _STYLES), ".")


def print_document(install: Install, checks: list[Checked], ok: bool) -> None:
    rows = [
        {
            "id": check.id,
            "title": check.title,
            "result": check.finding.result,
            "evidence": check.finding.evidence,
            "next": check.finding.next_step,
        }
        for check in checks
    ]
    print_json({"package": install.as_json(), "ok": ok, "checks": rows})


def _indented(words: str) -> str:
    # Paths and keys stay whole, so that they can be copied.
    return textwrap.fill(
        words,
        width=80,
        initial_indent=_INDENT,
        subsequent_indent=f"{_INDENT}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
