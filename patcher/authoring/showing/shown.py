"""The definitions that a target names, each as text to read, with its copies."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby, pairwise
from operator import attrgetter

import msgspec

from patcher.authoring.deriving.parts import parts_in
from patcher.authoring.search import FoundCode, search
from patcher.authoring.showing.names import counterparts, with_names
from patcher.authoring.showing.positions import Positions, with_splices
from patcher.authoring.showing.targets import NoTarget, Target, named_in, no_such_name, unit_at
from patcher.authoring.workplace import Workplace
from patcher.bundle.copy import Copy, copy_of_text
from patcher.bundle.forms import NORMAL
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Selector
from patcher.bundle.surroundings import copy_at
from patcher.engine.locate.copies import CopyFinder
from patcher.engine.locate.misses import explain_package
from patcher.errors import PatcherError
from patcher.merge.laying import laid
from patcher.store.ledger import Edits, all_of
from patcher.store.store import Condition, Store
from patcher.syntax.normal.distinct_names import OutOfScope
from patcher.syntax.parse.module import Unreadable

_MOST_SHOWN = 5  # definitions; the others are only listed, since each takes a search for copies
_MOST_LISTED = 200  # matches; with more, the selector needs narrowing anyway
_LONGEST_PACKED_FILE = 300_000  # bytes, which are some 15,000 lines once they are laid out


class Place(msgspec.Struct, frozen=True):
    file: str
    line: int
    column: int
    minified: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Shown(Place, frozen=True, kw_only=True):
    name: str | None = None
    source: str | None = None
    is_file: bool = False  # and not one definition of it
    code: str
    first_line: int = 1  # that of the file at which `code` starts, with the comments above it
    marked_line: int | None = None  # the line of `code` that the target's place is in
    names_from: Place | None = None  # the readable copy whose names `code` has
    patches: tuple[str, ...] = ()  # those that have changed it
    copies: tuple[Place, ...] = ()


class Showing(msgspec.Struct, frozen=True):
    definitions: list[Shown]
    others: list[Place] = []  # that the target names too


class Reader:
    """Of the files as they are now, with the patches that are in place."""

    def __init__(self, place: Workplace, store: Store, pristine: Bundle) -> None:
        self._place = place
        self._store = store
        self._bundle = pristine.with_files({p: store.content(p) for p in store.ledger.files})
        self._positions = cache(lambda path: Positions(self._bundle.read(path)))

    def is_file(self, target: Target) -> bool:
        return target.file_in(self._place.install, self._bundle.sizes) is not None

    def target(self, target: Target) -> Showing:
        bundle, install = self._bundle, self._place.install
        if target.is_name and (found := named_in(bundle, target.text)):
            return self._showing((copy, None) for copy in found)
        if not (path := target.file_in(install, bundle.sizes)):
            if target.is_name:
                raise no_such_name(target.text, install, self._place)
            raise target.no_such_file(install, bundle.sizes)
        content = bundle.read(path) if path in bundle.sizes else self._store.current(path)
        offset = None if target.line is None else target.offset_in(path, content)
        if offset is not None and path in bundle.scripts:
            with suppress(Unreadable):
                if (copy := unit_at(bundle, path, offset)) and not copy.node.has_error:
                    return self._showing([(copy, offset)])
        text = file_text(bundle, path, content)
        marked = target.line if text == content else None
        code = text.decode(errors="replace").removesuffix("\n")
        shown = Shown(path, 1, 1, text != content, is_file=True, code=code, marked_line=marked)
        return Showing([shown])

    def matches(self, selector: Selector) -> Showing:
        hits = search(selector, self._bundle, keeps_files=True)[:_MOST_LISTED]
        units = [(unit_at(self._bundle, hit.file, hit.offset), hit.offset) for hit in hits]
        found = [(copy, offset) for copy, offset in units if copy]
        if not found:
            miss = "only imports match" if hits else explain_package(selector, self._bundle, None)
            raise NoTarget(f"There is nothing to show: {miss}", "Try fewer selectors.")
        return self._showing(sorted(found, key=lambda pair: pair[0].is_minified))

    def _showing(self, found: Iterable[tuple[Copy, int | None]]) -> Showing:
        showing, seen = Showing([]), set()
        for copy, offset in found:
            if copy.key in seen:
                continue
            seen.add(copy.key)
            if len(showing.definitions) >= _MOST_SHOWN:
                showing.others.append(self._place_of(copy))
                continue
            copies = copies_of(copy, self._bundle)
            seen |= {each.key for each in copies}
            showing.definitions.append(self._shown(copy, offset, copies))
        return showing

    def _shown(self, copy: Copy, offset: int | None, copies: Sequence[Copy]) -> Shown:
        text, twin = readable_text(copy), None
        marked = None if offset is None else line_of(copy, offset, text)
        if copy.is_minified and (readable := [each for each in copies if not each.is_minified]):
            with suppress(Unreadable, OutOfScope):
                named = with_names(copy, counterparts(copy, readable[0]), readable[0])
                text, twin = named.laid_out(), readable[0]
                marked = None if offset is None else line_of(copy, offset, text)
        return Shown(
            *msgspec.structs.astuple(self._place_of(copy)),
            name=(twin or copy).name or copy.spelled_name or None,
            source=(twin or copy).source,
            code=text.decode(errors="replace"),
            first_line=self._positions(copy.module.path).of(copy.start)[0],
            marked_line=marked,
            names_from=self._place_of(twin) if twin else None,
            patches=self._patches_in(copy),
            copies=tuple(map(self._place_of, copies)),
        )

    def _place_of(self, copy: Copy) -> Place:
        path = copy.module.path
        return Place(path, *self._positions(path).of(copy.node.start), copy.is_minified)

    def _patches_in(self, copy: Copy) -> tuple[str, ...]:
        edits = edits_in_force(self._store, copy.module.path)
        everyone = {splice for splices in edits.values() for splice in splices}

        def is_inside(start: int, length: int) -> bool:
            return start < copy.node.end and copy.node.start < start + max(length, 1)

        return tuple(
            name
            for name, splices in edits.items()
            if any(
                is_inside(with_splices(s.start, {e for e in everyone if e < s}), len(s.text))
                for s in splices
            )
        )


def edits_in_force(store: Store, path: str) -> Edits:
    """Those that make the file on disk of the one that patches see."""
    is_intact = store.conditions.get(path) is Condition.INTACT
    return store.ledger.files[path].splices if is_intact else {}


def places_on_disk(
    hits: Sequence[FoundCode], pristine: Bundle, store: Store
) -> list[tuple[int, Place]]:
    """For each, its column in the unpatched file, and the place that `show` takes."""
    found = []
    for path, group in groupby(hits, key=attrgetter("file")):
        splices = list(all_of(edits_in_force(store, path)))
        before = Positions(pristine.read(path))
        now = Positions(store.current(path)) if splices else before
        for hit in group:
            column = before.of(hit.offset)[1]
            found.append((column, Place(path, *now.of(with_splices(hit.offset, splices)))))
    return found


def copies_of(copy: Copy, bundle: Bundle, only_readable: bool = False) -> list[Copy]:
    """The readable ones first."""

    def paths(needles: list[bytes]) -> list[str]:
        held = bundle.holding(needles)
        return [path for path in held if not (only_readable and bundle.is_packed(path))]

    with suppress(Unreadable):
        found = CopyFinder(bundle, paths).reachable_copies(copy)
        return sorted(found, key=lambda each: (each.is_minified, each.key))
    return []


def readable_text(copy: Copy) -> bytes:
    with suppress(Unreadable, OutOfScope):
        return copy.laid_out()
    return copy.text()


def line_of(copy: Copy, offset: int, text: bytes) -> int | None:
    """The line of `text`, which is the copy laid out, that has the code at this offset."""
    if not copy.is_minified:
        return copy.module.code.count(b"\n", copy.start, max(offset, copy.start)) + 1
    with suppress(Unreadable):
        other = copy_of_text(text, copy.around, copy.is_member, is_minified=True)
        links = laid(copy, other, NORMAL).across.links
        pairs = [(a.node, b.node) for a, b in links.items() if a.node and b.node]
        around = [pair for pair in pairs if pair[0].start <= offset < pair[0].end]
        if around:
            node = min(around, key=lambda pair: pair[0].end - pair[0].start)[1]
            return node.code.count(b"\n", 0, node.start) + 1
    return None


def units_in(bundle: Bundle, path: str) -> list[Copy] | None:
    """Those of a minified script. None for a file that can be read as it is."""
    if path not in bundle.scripts or not bundle.is_packed(path):
        return None
    if bundle.sizes[path] > _LONGEST_PACKED_FILE:
        message = f"{path} is {bundle.sizes[path]:,} bytes of minified code."
        raise PatcherError(message, "Give a name in it, or a place. `patcher find` finds both.")
    module = bundle.module(path)
    with suppress(Unreadable):
        return [copy_at(bundle, module, u) for u in parts_in(module, pairwise(module.cuts)).units]
    return None


def check_is_text(path: str, content: bytes) -> None:
    if b"\0" in content[:8_000]:  # as git tells
        raise PatcherError(f"{path} is not text.", "Name a script, or another text file.")


def file_text(bundle: Bundle, path: str, content: bytes) -> bytes:
    check_is_text(path, content)
    units = units_in(bundle, path)
    return b"\n\n".join(map(readable_text, units)) if units else content
