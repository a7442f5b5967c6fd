"""Which scripts can end up in one program. A package may hold several builds of its code."""

from collections import defaultdict
from collections.abc import Callable, Iterable


class Builds:
    def __init__(self, loaded_by: Callable[[str], Iterable[str]], scripts: Iterable[str]) -> None:
        self._importers: dict[str, set[str]] = defaultdict(set)
        for path in scripts:
            for loaded in loaded_by(path):
                self._importers[loaded].add(path)

    def load_together(self, one: str, other: str) -> bool:
        """Whether some script loads both, at once or later."""
        return bool(self._loaders(one) & self._loaders(other))

    def _loaders(self, path: str) -> set[str]:
        found, pending = {path}, [path]
        while pending:
            pending += (fresh := self._importers[pending.pop()] - found)
            found |= fresh
        return found
