"""The changes of one edited script, added to a draft."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any

from patcher.authoring.deriving.draft import Draft, lasting_text
from patcher.authoring.deriving.links import LinkEdit
from patcher.authoring.deriving.pairing import paired
from patcher.authoring.deriving.parts import Parts, changed_pieces, parts_in, units_beside
from patcher.bundle.copy import Copy, lay_out
from patcher.bundle.forms import AS_WRITTEN
from patcher.bundle.overlay import Borrowed, Overlay
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import LONG_HOLDER, defined_name, statement_to_read, unit_around
from patcher.bundlers.commonjs import is_bookkeeping
from patcher.bundlers.mangling import could_be_mangled
from patcher.bundlers.source_labels import source_at
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.place.whole_units import is_timeless
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts
from patcher.merge.laying import laid
from patcher.merge.merging import merge_without_text
from patcher.merge.sequences import differences
from patcher.merge.text import lines_of
from patcher.merge.writing import Grain, Writer
from patcher.splices import Splice, splices_between
from patcher.syntax.normal.comment_places import PRAGMA
from patcher.syntax.normal.distinct_names import renamed, with_distinct_names
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.normal.terms import BLOCK, Reach, Variable
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node

_LOOK_FOR_NEIGHBOUR = 40  # units, in each direction, for one whose time of running matters


class ScriptEdit:
    """Raises Unreadable if either side does not parse, or the edit is one of a wrapper."""

    def __init__(self, draft: Draft, path: str, keeps_layout: bool) -> None:
        """With `keeps_layout`, a change of comments or spacing alone is a change too."""
        self._draft = draft
        self._keeps_layout = keeps_layout
        self._old, self._new = draft.old.module(path), draft.new.module(path)
        runs = changed_pieces(self._old, self._new)
        old = [parts_in(self._old, pieces) for pieces, _ in runs]
        new = [parts_in(self._new, pieces) for _, pieces in runs]
        self._pairing = paired(_units(draft.old, self._old, old), _units(draft.new, self._new, new))
        self._links = LinkEdit(draft, path, _links(old), _links(new))
        self._renamed = self._pairing.renamed | self._links.renamed | _renamed_wrappers(old, new)
        if not is_same_shell(_shell(old, {}), _shell(new, self._renamed)):
            raise Unreadable("the edit changes a bundler's wrapper")
        self._changed = [(o, n) for n, o in self._pairing.pairs.items() if self._differs(o, n)]
        self._check_readable()

    def _check_readable(self) -> None:
        """Before anything is added to the draft, so that the file can still be taken as text."""
        for copy in chain(*self._changed, self._pairing.added, self._pairing.deleted):
            _ = copy.written
        for added in (copy for copy in self._pairing.added if copy.written.kind == BLOCK):
            if not any(chain(self._staying(added, True), self._staying(added, False))):
                raise Unreadable("it adds a statement that has no other code to go beside")

    @property
    def changes_code(self) -> bool:
        is_pragma = any(_pragmas(old) != _pragmas(new) for old, new in self._changed)
        has_edits = any(not self._is_same_code(old, new) for old, new in self._changed)
        return bool(
            is_pragma
            or has_edits
            or self._pairing.added
            or self._pairing.deleted
            or self._links.has_changes
        )

    def _differs(self, old: Copy, new: Copy) -> bool:
        if old.text() == new.text() and not self._renamed:
            return False
        if self._keeps_layout and not self._renamed:
            return True
        return not self._is_same_code(old, new) or _comments(old) != _comments(new)

    def _is_same_code(self, old: Copy, new: Copy) -> bool:
        if old.keyword != new.keyword and "const" in (old.keyword, new.keyword):
            return False
        if not self._renamed and not old.is_minified:
            return same_code([old.node], [new.node])
        mine = self._with_old_names(old, new)[0]
        return Change(old, mine).edit(AS_WRITTEN).is_all_same

    def add_to_draft(self) -> None:
        draft = self._draft
        repointed = [] if self._keeps_layout else self._links.users_of_repointed()
        changed = {old.key: (old, new) for old, new in (*repointed, *self._changed)}
        for old, new in sorted(changed.values(), key=lambda pair: pair[0].key):
            for one, other in [(old, new)] if self._renamed else narrowed(draft, old, new):
                mine, aliases = self._with_old_names(one, other)
                draft.change(one, other, self._texts(one, mine), aliases)
        for old in self._pairing.deleted:
            # A build that was made anew has its own `init_x()` and `__name(x)` steps.
            is_noise = self._renamed and is_bookkeeping(old.node) and b"export" not in old.node.text
            if self._keeps_layout or not is_noise:
                draft.change(old, None, (lasting_text(old), b""))
        for new in self._pairing.added:
            mine, aliases = self._with_old_names(None, new)
            text = without_export(mine) if mine.name_node else mine.text()
            text = lay_out(text) if new.is_minified else text
            draft.add(new, text, aliases, **self._neighbours(new))

    def add_links_to_draft(self) -> None:
        """After the code of every script, since one may export what another has gained."""
        self._links.add_to_draft(self._renamed)

    def _texts(self, old: Copy, mine: Copy) -> tuple[bytes, bytes]:
        base = lasting_text(old)
        exported = old.module.code[old.extent.start : statement_to_read(old.node).start]
        if mine.name_node and old.name_node:  # what it exports is for a [[link]]
            mine = mine.changed(
                [Splice(mine.extent.start, statement_to_read(mine.node).start, 0, exported)]
            )
        if old.is_minified:
            mine.is_minified = True
            return base, lasting_text(mine) if base != old.text() else mine.text()
        return base, mine.text() if self._keeps_layout else without_noise(old, mine)

    def _old_names(self) -> dict[str, str]:
        """For each outer name that the patch must spell otherwise than the edited file does."""
        names = dict(self._renamed)
        # What is new, or was not paired, may have a name that the original gives something else.
        names |= {name: f"{name}$new" for name in {*names.values()} - names.keys()}
        if not self._keeps_layout:
            names |= {name: f"{name}$1" for name in self._links.repointed}
        return names

    def _with_old_names(self, old: Copy | None, new: Copy) -> tuple[Copy, dict[str, str]]:
        """With what it then calls each outer name that it has changed."""
        names = self._old_names()
        variables, aliases = {}, {}
        for variable in set(new.written.variables):
            root, dot, rest = variable.name.partition(".")
            if variable.reach in (Reach.OUTER, Reach.SELF) and root in names:
                variables[variable] = Variable(names[root] + dot + rest, variable.reach)
                aliases[variables[variable].name] = variable.name
        if old and old.is_minified and new.is_minified:
            variables |= _locals_as_in(old, new)
        heads = []
        if (own := new.name_node) and own.kind == "identifier" and own.name in names:
            heads.append(Splice(own.start, own.end, 0, names[own.name].encode()))
        if not variables and not heads:
            return new, {}
        around = Overlay(
            new.around, {name: Borrowed(new.around, was) for name, was in aliases.items()}
        )
        tree = with_distinct_names(renamed(new.written, variables))
        splices = Writer(new, [new.written], Grain.EXPRESSION, is_normal=False).unit_splices(
            new.written, tree
        )
        if splices is None:
            raise Unreadable(f"the names at {new.place} cannot be written back")
        return new.changed(
            [*splices, *(h for h in heads if not any(map(h.overlaps, splices)))], around
        ), aliases

    def _neighbours(self, new: Copy) -> dict[str, Any]:
        """On each side, the nearest unit that stays, and the nearest that does something."""
        found: dict[str, Any] = {}
        is_timed = not is_timeless(new)
        for side, is_before in (("after", True), ("before", False)):
            near = list(
                islice(self._staying(new, is_before), _LOOK_FOR_NEIGHBOUR if is_timed else 1)
            )
            timed = [
                copy
                for copy in near
                if is_timed and not is_timeless(copy) and not is_bookkeeping(copy.node)
            ]
            chosen = dict.fromkeys([*near[:1], *timed[:1]])
            if chosen and (is_timed or not found):
                found[side] = tuple(self._draft.keep(copy) for copy in chosen)
        return found | {"repeats": new.written.kind == BLOCK and new.node.text in self._old.code}

    def _staying(self, new: Copy, is_before: bool) -> Iterator[Copy]:
        """The old form of each unit on that side, within its source file and its wrapper."""
        olds = {copy.node.start: old for copy, old in self._pairing.pairs.items()}
        added = {copy.node.start for copy in self._pairing.added}
        for node in units_beside(
            self._new, new.node.start if is_before else new.node.end, is_before
        ):
            if source_at(self._new, node.start) != new.source or _body_of(node) != _body_of(
                new.node
            ):
                return
            if node.start not in added:
                yield olds.get(node.start) or old_form(self._draft, self._new, node)


def _locals_as_in(old: Copy, new: Copy) -> dict[Variable, Variable]:
    """A minifier that has run again deals out its names anew."""
    return {
        now: Variable(was.name, now.reach, now.keyword)
        for was, now in laid(old, new, AS_WRITTEN).across.variables.items()
        if was.reach is Reach.LOCAL and was.name != now.name
    }


def _units(bundle: Bundle, module: Module, runs: list[Parts]) -> list[list[Copy]]:
    return [[copy_at(bundle, module, unit) for unit in run.units] for run in runs]


def _links(runs: list[Parts]) -> list[Node]:
    return [link for run in runs for link in run.links]


def _renamed_wrappers(old: list[Parts], new: list[Parts]) -> dict[str, str]:
    """They go by their order, since an edit that adds or drops one is not taken as code."""
    was, now = ([name for run in side for name in run.wrappers] for side in (old, new))
    pairs = zip(now, was, strict=False)
    return {a: b for a, b in pairs if a != b and could_be_mangled(a) and could_be_mangled(b)}


def _shell(runs: list[Parts], renamed: Mapping[str, str]) -> list[str]:
    tokens = (token.decode() for run in runs for token in run.shell)
    return [renamed.get(token, token) for token in tokens]


def narrowed(
    draft: Draft, old: Copy, new: Copy, long_holder: int = LONG_HOLDER
) -> list[tuple[Copy, Copy]]:
    """In a long class, the methods that have changed stand for themselves."""
    splices = sorted(splices_between(old.node.text, new.node.text))
    inner: dict[Node, Node] = {}
    shift = new.node.start
    for splice in splices:
        one = unit_around(old.node.at(old.node.start + splice.start), long_holder)
        other = unit_around(new.node.at(shift + splice.start), long_holder)
        end = shift + splice.start + len(splice.text)
        shift += len(splice.text) - (splice.end - splice.start)
        is_inside = (
            one.start < old.node.start + splice.start
            and old.node.start + splice.end < one.end
            and end < other.end
        )
        names = [name.text if (name := defined_name(unit)) else None for unit in (one, other)]
        if one is old.node or other is new.node or not is_inside or names[0] != names[1]:
            return [(old, new)]
        inner[one] = other
    found = [
        (copy_at(draft.old, old.module, a), copy_at(draft.new, new.module, b))
        for a, b in inner.items()
    ]
    return found if found and _comments(old)[:1] == _comments(new)[:1] else [(old, new)]


def old_form(draft: Draft, new: Module, node: Node) -> Copy:
    """For a unit in a piece that has not changed."""
    old, (start, end) = draft.old.module(new.path), new.piece_at(node.start)
    piece = new.code[start:end]
    earlier = sum(
        1
        for a, b in pairwise(new.cuts)
        if a < start and b - a == len(piece) and new.code[a:b] == piece
    )
    starts = [a for a, b in pairwise(old.cuts) if b - a == len(piece) and old.code[a:b] == piece]
    at = starts[min(earlier, len(starts) - 1)] + node.start - start
    around = old.tree_at(at).at(at).lineage()
    return copy_at(
        draft.old, old, next(n for n in around if n.kind == node.kind and n.text == node.text)
    )


def _body_of(unit: Node) -> int:
    return next(node.start if node.parent else 0 for node in unit.lineage() if is_module_body(node))


def is_same_shell(old: list[str], new: list[str]) -> bool:
    """A wrapper's parameters may be mangled anew."""
    return len(old) == len(new) and all(
        a == b or (a.isidentifier() and max(len(a), len(b)) <= 2)
        for a, b in zip(old, new, strict=True)
    )


def _comments(copy: Copy) -> list[list[bytes]]:
    inner = [
        b" ".join(c.text.split())
        for term in copy.written.children
        for each in term.walk()
        for c in each.comments
    ]
    return [[b" ".join(c.text.split()) for c in copy.leading_comments], inner]


def _pragmas(copy: Copy) -> list[bytes]:
    return [comment for side in _comments(copy) for comment in side if PRAGMA.match(comment)]


def without_export(copy: Copy) -> bytes:
    return copy.text([Splice(copy.extent.start, statement_to_read(copy.node).start, 0, b"")])


def without_noise(old: Copy, mine: Copy) -> bytes:
    """Mine's text, but for what a formatter has done to the lines that were not edited."""
    base, text = old.text(), mine.text()
    with suppress(Conflicts, Unreadable):
        quiet = old.text(merge_without_text(Change(old, mine)))
        if old.keyword == mine.keyword and _changed_lines(base, text) > 2 * _changed_lines(
            base, quiet
        ):
            return quiet
    return text


def _changed_lines(old: bytes, new: bytes) -> int:
    return sum(
        gap.end - gap.start + gap.other_end - gap.other_start
        for gap in differences(lines_of(old), lines_of(new))
    )
