"""Where a build has the definition that a change's name refers to."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from patcher.bundle.copy import Copy, Referent, Surroundings
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundlers.numbered_names import spellings_in
from patcher.engine.link.origins import is_command
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.findings import Paths
from patcher.engine.locate.homes import HomeFinder, NotFound, Sought
from patcher.engine.locate.misses import Drift
from patcher.merge.identity import Finding, judge


class OwnDefinitions:
    def __init__(self, bundle: Bundle, is_own_release: bool) -> None:
        self.sought: dict[Copy, Sought] = {}  # for each base of the patch, with its users
        self._bundle = bundle
        self._is_own_release = is_own_release

    def in_scope(self, around: Surroundings, name: str, here: Neighbourhood) -> str | None:
        """The name by which the file has that very definition already."""
        referent, definition = around.referent(name), around.definition(name)
        found: dict[object, str] = {}
        for spelled in self._spellings(name, referent, here):
            there = here.definition(spelled)
            if definition and there:
                if definition.key == there.key:
                    return spelled
                is_same = self._are_the_same(definition, there)
            else:
                is_same = _refer_alike(referent, here.referent(spelled), definition is None)
            if is_same:
                found.setdefault(there.key if there else spelled, spelled)
        return next(iter(found.values())) if len(found) == 1 else None

    def _spellings(self, name: str, referent: Referent, here: Neighbourhood) -> Iterator[str]:
        """What the file may call it: `log`, `log$1` or `logger_1.log`."""
        bundle, module = self._bundle, here.module
        spellings = [name]
        if referent.name:
            spellings += [referent.name, *spellings_in(module, referent.name)]
        # A minified ES module has its own modules by name, and a bundle has many namespaces to ask.
        if referent.export and not (bundle.is_packed(module.path) and bundle.is_esm(module.path)):
            spellings += [f"{each}.{referent.export}" for each in sorted(bundle.namespaces(module))]
        for spelled in dict.fromkeys(spellings):
            holder = spelled.rpartition(".")[0]
            if (holder and not here.is_namespace(holder)) or here.referent(spelled).is_global:
                continue
            # A bundle's own `exports` is not what it gives out.
            if holder != "exports" or spelled.encode() in module.code:
                yield spelled

    def _are_the_same(self, one: Copy, other: Copy) -> bool:
        is_kept = not one.module.path  # by the patch
        verdict = judge(one, other, is_later=is_kept)
        if verdict.finding is Finding.SAME:
            return True
        # Within one release, a minifier's name holds too.
        is_spelled_alike = (one.spelled_name, one.is_minified) == (
            other.spelled_name,
            other.is_minified,
        )
        return is_kept and self._is_own_release and verdict.likeness == 1 and is_spelled_alike

    def nearest_copy(self, definition: Copy, path: str) -> Copy | None:
        """In this file, in one that it loads, or in another of its build. Raises Drift."""
        steps: list[Callable[[str], bool]] = [
            lambda other: other == path,
            self._bundle.loaded_with(path).__contains__,
            lambda other: self._is_of_its_build(path, other),
        ]
        for is_allowed in steps:
            if definition.module.path and is_allowed(definition.module.path):
                found = [definition]
            else:
                paths = partial(self._holding, path, None if is_allowed is steps[0] else is_allowed)
                found = self._copies_in(definition, paths)
            if usable := self._only_usable(definition, found, path):
                return usable
        return None

    def _holding(
        self, path: str, is_allowed: Callable[[str], bool] | None, needles: list[bytes]
    ) -> list[str]:
        """With no test, just this file, which saves a search of the package."""
        return list(filter(is_allowed, self._bundle.holding(needles))) if is_allowed else [path]

    def _is_of_its_build(self, path: str, other: str) -> bool:
        bundle = self._bundle
        if bundle.builds.load_together(path, other):
            return True
        is_beside = posixpath.dirname(path) == posixpath.dirname(other)
        return is_beside and not (bundle.is_packed(path) or bundle.is_packed(other))

    def _copies_in(self, definition: Copy, paths: Paths) -> list[Copy]:
        finder = CopyFinder(self._bundle, paths)
        if definition.module.path:
            return finder.reachable_copies(definition)
        with suppress(NotFound):
            sought = self.sought.get(definition) or Sought(definition, "")
            return [HomeFinder(self._bundle, paths, finder, self._is_own_release).home_of(sought)]
        return []

    def _only_usable(self, definition: Copy, found: list[Copy], path: str) -> Copy | None:
        loaded_with = self._bundle.loaded_with
        usable = [copy for copy in found if self._can_import(path, copy.module.path)]
        if len({copy.module.path for copy in usable}) > 1:
            usable = [c for c in usable if loaded_with(path) & loaded_with(c.module.path)] or usable
        if len(usable) > 1:
            raise Drift(
                f"`{definition.title}` is ambiguous for {path}: "
                f"it is defined at {usable[0].place} and {usable[1].place}"
            )
        return usable[0] if usable else None

    def _can_import(self, path: str, other: str) -> bool:
        bundle = self._bundle
        if other in bundle.loaded_with(path):
            return True
        is_alike = bundle.is_esm(path) == bundle.is_esm(other)
        return is_alike and not is_command(bundle, other) and path not in bundle.loaded_with(other)


def _refer_alike(ours: Referent, theirs: Referent, has_only_a_name: bool) -> bool:
    """For two names of which one has no code to compare."""
    if ours.specifier and (ours.specifier, ours.export) == (theirs.specifier, theirs.export):
        return True
    is_named_alike = bool(ours.name) and ours.name == theirs.name
    return has_only_a_name and is_named_alike and ours.source in (None, theirs.source)
