"""Which scripts can end up in one program. A package may hold several builds of its code."""

from collections import defaultdict

from patcher.bundle.scripts import Bundle
from patcher.bundlers.chunk_names import QUOTED_PATH


class Builds:
    def __init__(self, bundle: Bundle) -> None:
        self._importers: dict[str | None, set[str]] = defaultdict(set)
        for path in bundle.scripts:
            for specifier in set(QUOTED_PATH.findall(bundle.read(path))):
                self._importers[bundle.target(path, specifier.decode(errors="replace"))].add(path)

    def load_together(self, one: str, other: str) -> bool:
        """Whether some script loads both, at once or later."""
        return bool(self._loaders(one) & self._loaders(other))

    def _loaders(self, path: str) -> set[str]:
        found, pending = {path}, [path]
        while pending:
            pending += (fresh := self._importers[pending.pop()] - found)
            found |= fresh
        return found
