"""The surroundings of code that has been changed: mostly those of the place where it stands."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from patcher.bundle.copy import Copy, Referent, Surroundings


class Borrowed(NamedTuple):
    """A name that came with the change, and what it was called where it came from."""

    around: Surroundings
    name: str
    definition: Copy | None = None  # in this release, if that has been found


class Overlay:
    def __init__(
        self,
        under: Surroundings,
        borrowed: Mapping[str, Borrowed] | None = None,
        values: Mapping[str, str | None] | None = None,
    ) -> None:
        """`values` are those that the change gives to constants."""
        self._under = under
        self.borrowed = borrowed or {}
        self._values = values or {}

    def is_namespace(self, name: str) -> bool:
        is_holder = any(other.startswith(f"{name}.") for other in self.borrowed)
        return is_holder or self._under.is_namespace(name)

    def _source(self, name: str) -> Borrowed:
        return self.borrowed.get(name) or Borrowed(self._under, name)

    def referent(self, name: str) -> Referent:
        source = self._source(name)
        found = source.around.referent(source.name)
        return replace(found, value=self._values[name]) if name in self._values else found

    def definition(self, name: str) -> Copy | None:
        source = self._source(name)
        return source.definition or source.around.definition(source.name)

    def words(self, name: str) -> Collection[bytes]:
        source = self._source(name)
        return source.around.words(source.name)
