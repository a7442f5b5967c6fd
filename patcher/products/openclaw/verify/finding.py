"""What one check found."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    result: Literal["passed", "failed", "skipped"]
    evidence: tuple[str, ...]
    next_step: str | None = None


def passed(*evidence: str) -> Finding:
    return Finding("passed", evidence)


def skipped(*evidence: str) -> Finding:
    return Finding("skipped", evidence)


def failed(*evidence: str, next_step: str) -> Finding:
    return Finding("failed", evidence, next_step)


def clock(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d %H:%M:%S")


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."
