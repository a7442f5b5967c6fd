"""What a search for a definition's copies has found, and why."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.users import Use

Paths = Callable[[list[bytes]], list[str]]  # those that may be changed, of the files with a needle


def among(paths: Paths, allowed: Container[str]) -> Paths:
    return lambda needles: [path for path in paths(needles) if path in allowed]


class Folded(NamedTuple):
    """A user's copy that has the definition's code or value in place of its name."""

    use: Use
    copy: Copy


@dataclass
class Copies:
    found: dict[tuple[str, int, int], Copy] = field(default_factory=dict)
    folded: list[Folded] = field(default_factory=list)

    def paths(self) -> set[str]:
        return {path for path, _, _ in self.found}

    def beside(self, other: Copy) -> list[Copy]:
        """Those in its file."""
        return [copy for copy in self.found.values() if copy.module is other.module]


class Explanations(dict[str, None]):
    """The lines that `--explain` prints, each once."""

    def add(self, one: Copy, other: Copy, is_taken: bool, reason: str) -> None:
        verb = "takes" if is_taken else "leaves"
        self[f"for {one.title}, {verb} {other.title} at {other.place}: {reason}"] = None
