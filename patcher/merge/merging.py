"""The merge: a change, carried onto one copy of its definition, written and checked."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from msgspec.structs import replace

from patcher.bundle.copy import Copy
from patcher.bundle.forms import AS_WRITTEN, NORMAL, READABLE, Form
from patcher.bundlers.lowered_syntax import is_for_es5, newer_syntax
from patcher.bundlers.module_references import ModuleReferences
from patcher.bundlers.step_machines import has_step_machine, step_numbers
from patcher.merge.carrying import ADDED_ELSEWHERE, Carried, Carrier
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflict, Conflicts, conflict_of_texts
from patcher.merge.correspondence import Correspondence
from patcher.merge.laying import Laid, laid, laid_normal, mean_the_same, shared_names
from patcher.merge.meaning import faults_in
from patcher.merge.rebuilding import can_be_rebuilt
from patcher.merge.text import line_regions, merged_text, word_splices
from patcher.merge.writing import Grain, Writer
from patcher.splices import Splice
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.normal.distinct_names import (
    OutOfScope,
    declared_twice,
    is_same_program,
    renamed,
    with_distinct_names,
)
from patcher.syntax.normal.indentation import indentation_at, reindented
from patcher.syntax.normal.reading import Reader, parse_expression
from patcher.syntax.normal.terms import (
    Reach,
    Term,
    Variable,
    duplicate,
    mention,
    rewritten,
    substituted,
)
from patcher.syntax.parse.module import Unreadable

# Gives the code for an outer variable of mine that theirs does not use. Raises Conflicts or Drift.
Spell = Callable[[Variable], str]


@dataclass(frozen=True)
class Merged:
    splices: tuple[Splice, ...]
    is_present: bool  # theirs has the change already
    has_changed: bool  # theirs is other code than the base, and not just spelled otherwise
    is_rebuilt: bool = False  # it is mine as a whole, so nothing is inlined in it


def merge(change: Change, theirs: Copy, spell: Spell, is_strict: bool) -> Merged:
    """`is_strict` says that theirs is another build of the base's own release. Raises Conflicts."""
    try:
        return _Merge(change, theirs, spell, is_strict).merged()
    except RecursionError:
        raise Unreadable(f"the code at {theirs.place} is nested too deep to merge") from None


def rebuild(change: Change, theirs: Copy, spell: Spell) -> Merged:
    """Mine as a whole, with theirs' own names, in place of what was built from the base.

    Raises Conflicts.
    """
    return _Merge(change, theirs, spell, is_strict=True).rebuilt()


def merge_without_text(change: Change) -> list[Splice]:
    """The change as splices of its own base, in which only the code that it changes is new."""
    as_tree = _Merge(change, change.base, lambda variable: variable.name, is_strict=False)
    as_tree.tries_lines = False
    return list(as_tree.merged().splices)


class _Merge:
    tries_lines = True

    def __init__(self, change: Change, theirs: Copy, spell: Spell, is_strict: bool) -> None:
        self._change = change
        self._theirs = theirs
        self._spell = cache(spell)
        self._is_strict = is_strict

    def merged(self) -> Merged:
        self._check_not_added_with_values()
        failure = None
        for each, is_strict in self._ways(self._change):
            try:
                merged = self._by(each, is_strict)
            except Conflicts as conflicts:
                failure = failure or conflicts
                continue
            # The normal form does not show a rename, say. Only another build can do without that.
            if merged.splices or merged.is_present or self._is_strict or not failure:
                return merged
        if self._is_undone_cleanly():
            return Merged((), True, True)
        with suppress(Conflicts):
            return self.rebuilt()
        assert failure
        raise failure

    def _check_not_added_with_values(self) -> None:
        """Upstream's own `charge(25)` is a new `charge(FEE)`, once a build has folded it."""
        change, mine = self._change, self._change.mine
        if self._is_strict or change.base.node.text == self._theirs.node.text:
            return
        constants = frozenset(name for name in mine.outer if mine.around.referent(name).value)
        if not constants or change.base.written.kind != self._theirs.written.kind:
            return
        way = laid(change.base, self._theirs, Form(NORMAL.name, constants), NORMAL)
        try:
            self._carried(change, way, is_strict=False)
        except Conflicts as conflicts:  # any other conflict may come of the folding
            if twice := [each for each in conflicts.found if each.reason == ADDED_ELSEWHERE]:
                raise Conflicts(twice) from None

    def rebuilt(self) -> Merged:
        base, mine, theirs = self._change.base, self._change.mine, self._theirs
        if not can_be_rebuilt(self._change, theirs):
            raise Conflicts([self._whole_conflict("its build has done more than move code")])
        names, way = shared_names(base, theirs, mine.outer), laid(base, theirs, AS_WRITTEN)
        known = {
            variable: theirs.outer[names[name]]
            for name, variable in mine.outer.items()
            if name in names
        }
        root = self._linked(renamed(mine.written, known), way.across)
        if theirs.written.node:  # it has its name inside
            root = theirs.written.edited(root.children)
        splices, _ = self._written(self._checked_names(root, way), way)
        return Merged((*splices, *keyword_splices(self._change, theirs)), False, False, True)

    def _ways(self, change: Change) -> Iterator[tuple[Laid, bool]]:
        """As written first, to keep the author's layout. The normal form is for other builds."""
        base, theirs = change.base, self._theirs
        if base.written.kind != theirs.written.kind:
            reason = "one is a definition, and the other a statement"
            raise Conflicts([self._whole_conflict(reason)])
        if not (base.is_minified or theirs.is_minified or change.new_values):
            yield laid(base, theirs, AS_WRITTEN), self._is_strict
        is_same_tool = base.is_minified and theirs.is_minified
        if is_same_tool and not change.new_values:
            readable = laid(base, theirs, READABLE)
            # Code that has changed may have gained or lost a variable to the minifier.
            if readable.across.is_all_same:
                yield readable, self._is_strict
        if is_same_tool and not self._is_strict:
            yield laid(base, theirs, NORMAL), False
        else:
            yield laid_normal(base, theirs), True
        if change.is_in_place and theirs.is_minified:
            yield laid(base, theirs, AS_WRITTEN), True

    def _whole_conflict(self, reason: str) -> Conflict:
        change, theirs = self._change, self._theirs
        return conflict_of_texts(
            reason, change.base.text(), change.mine.text(), theirs.laid_out(), theirs.node.start
        )

    def _carried(self, change: Change, way: Laid, is_strict: bool) -> Carried:
        def from_mine() -> Correspondence:
            return laid(change.mine, self._theirs, way.form, way.their_form).across

        return Carrier(change.edit(way.form), way.across, from_mine, is_strict).carried()

    def _is_undone_cleanly(self) -> bool:
        """Upstream may have made the change, and others so near to it that no edit fits."""
        back = self._change.reversed()
        for way, is_strict in self._ways(back):
            with suppress(Conflicts):
                carried = self._carried(back, way, is_strict)
                return carried.written > 0 and not carried.present and self._has_lost_the_same(way)
        return False

    def _has_lost_the_same(self, way: Laid) -> bool:
        """To undo a deletion is to add code, which also fits where nothing was deleted."""
        across = laid(self._change.base, self._theirs, way.form, way.their_form).across
        edit = self._change.edit(way.form)
        base, mine = (
            {term: (term.kind, term.text, label[-1]) for term, label in side.items()}
            for side in edit.labels  # less their spelling, which `across` does not see
        )
        lost = Counter(base.values()) - Counter(mine.values())
        gone = Counter(across.labels[0].values()) - Counter(across.labels[1].values())
        return all(across.labels[0][term] in gone for term in base if base[term] in lost)

    def _by(self, way: Laid, is_strict: bool) -> Merged:
        change, theirs, across = self._change, self._theirs, way.across
        self._check_folded_values(way)
        self._check_step_numbers()
        carried = self._carried(change, way, is_strict)
        self._check_referents(carried.taken, across)
        is_same = across.is_all_same or laid_normal(change.base, theirs).across.is_all_same
        if carried.present and not carried.written:
            return Merged((), True, True)
        expected = self._checked_names(self._linked(carried.root, across), way)
        splices, result = self._written(expected, way)
        if is_same and not across.is_all_same and not _is_mine(change, result):
            raise Conflicts([self._whole_conflict("the result would not be the same code as ours")])
        return Merged((*splices, *keyword_splices(change, theirs)), False, not is_same)

    def _check_folded_values(self, way: Laid) -> None:
        """Each use of a constant that changes is still there by name, or is there as its value."""
        across = way.across
        for variable, names in across.ours.mentions.items():
            is_changed = variable.reach is Reach.OUTER and variable.name in self._change.new_values
            if is_changed and any(name not in across.links for name in names):
                raise Conflicts(
                    [self._whole_conflict(f"the value of `{variable.name}` is folded into it")]
                )

    def _check_step_numbers(self) -> None:
        """A jump that only theirs has would lead to another step, once mine has renumbered them."""
        copies = (self._change.base, self._change.mine, self._theirs)
        if has_step_machine(self._theirs.node.text):
            base, mine, theirs = (step_numbers(copy.form(NORMAL)) for copy in copies)
            if base != mine and theirs not in (base, mine):
                raise Conflicts([self._whole_conflict("its compiled steps are numbered otherwise")])

    def _check_referents(self, taken: set[Variable], across: Correspondence) -> None:
        base, theirs = self._change.base, self._theirs
        for ours in sorted(taken & across.variables.keys(), key=lambda variable: variable.name):
            other = across.variables[ours]
            is_sure = ours.name == other.name and base.lasting_name(ours)
            if not is_sure and mean_the_same(base, ours, theirs, other) is False:
                reason = f"its `{other.name}` is something else than `{ours.name}`"
                raise Conflicts([self._whole_conflict(reason)])

    def _linked(self, root: Term, across: Correspondence) -> Term:
        """With theirs' own code for each outer name that only mine has."""
        theirs, known = self._theirs, across.theirs
        references = ModuleReferences(theirs.around.is_namespace)

        def read_code(code: str) -> Term:
            node = parse_expression(code)
            return duplicate(rewritten(Reader(node).term(node), references.rule))

        def new(term: Term) -> Term | None:
            if term.kind == "load" and (term.origin or term) not in known.size:
                return substituted(read_code(term.spelling), new)
            variable = term.variable
            if not variable or variable.reach is Reach.LOCAL or variable in known.mentions:
                return None
            if (
                variable.reach is Reach.SELF
                and theirs.name_node
                and theirs.name_node.kind == "identifier"
            ):
                return mention(Variable(theirs.spelled_name, Reach.SELF))
            code = self._spell(variable)
            found = (
                mention(Variable(code, Reach.PATH))
                if variable.reach is Reach.PATH
                else read_code(code)
            )
            if term.origin and found.variable and found.variable.name == variable.name:
                return None  # as mine has it, bytes and all
            found.comments, found.spelling = (
                term.comments,
                term.spelling * bool(found.variable and "." in code),
            )
            return found

        return substituted(root, new)

    def _checked_names(self, root: Term, way: Laid) -> Term:
        theirs, mine = way.across.theirs, self._change.edit(way.form).theirs
        if faults := faults_in(root) - faults_in(theirs.root) - faults_in(mine.root):
            raise Conflicts(map(self._whole_conflict, sorted(faults)))
        if way.form == AS_WRITTEN and (twice := declared_twice(root)):
            raise Conflicts([self._whole_conflict(f"both have added a variable `{twice.name}`")])
        try:
            return with_distinct_names(root, keep=theirs.mentions)
        except OutOfScope as error:
            reason = f"`{error.variable.name}` would not be declared where it is used"
            raise Conflicts([self._whole_conflict(reason)]) from None

    def _written(self, expected: Term, way: Laid) -> tuple[list[Splice], Copy]:
        """The first proposal that reads back as the merged tree."""
        theirs = self._theirs
        wanted = theirs.in_form(expected, way.their_form)
        for splices in self._proposals(expected, way):
            with suppress(Unreadable):
                result = theirs.changed(splices)
                found = result.form(way.their_form)
                is_right = is_same_program(wanted, found) and not _lost_locals(
                    theirs, wanted, result
                )
                if is_right and not _is_needlessly_new(self._change, theirs, result):
                    newline = line_break(theirs.module.code)
                    return [
                        replace(s, text=s.text.replace(b"\n", newline)) for s in splices
                    ], result
        raise Conflicts([self._whole_conflict("the change cannot be written into it")])

    def _proposals(self, expected: Term, way: Laid) -> Iterator[list[Splice]]:
        old = way.across.theirs.root
        if (
            way.form == AS_WRITTEN
            and self.tries_lines
            and (by_lines := text_splices(self._change, self._theirs)) is not None
        ):
            yield by_lines
        if expected is old:
            yield []
        roots = (old, self._change.edit(way.form).theirs.root)
        for grain in Grain:
            writer = Writer(self._theirs, roots, grain, is_normal=way.form != AS_WRITTEN)
            with suppress(Unreadable):
                splices = writer.unit_splices(old, expected)
                if splices is not None and not any(
                    a.overlaps(b) for a, b in pairwise(sorted(splices))
                ):
                    yield splices


def _lost_locals(theirs: Copy, wanted: Term, result: Copy) -> set[str]:
    """The normal form has no dead code, which may still name a local that is now gone."""
    names = {v.name for v in theirs.written.variables if v.reach is Reach.LOCAL}
    meant = {v.name for v in wanted.variables if v.reach is not Reach.LOCAL}
    return (names & result.outer.keys()) - theirs.outer.keys() - meant


def _is_needlessly_new(change: Change, theirs: Copy, result: Copy) -> bool:
    """The normal form has syntax, such as `?.`, that neither the change nor an ES5 build has."""
    if not is_for_es5(theirs.module.code):
        return False
    return bool(
        newer_syntax(result.node) - newer_syntax(theirs.node) - newer_syntax(change.mine.node)
    )


def _is_mine(change: Change, result: Copy) -> bool:
    return laid_normal(change.mine, result).across.is_all_same


def text_splices(change: Change, theirs: Copy) -> list[Splice] | None:
    """What a merge of the lines gives. Where that is right, it has the author's very bytes."""
    code, text = theirs.module.code, theirs.text()
    merged = merged_text(
        line_regions(change.base.text() + b"\n", change.mine.text() + b"\n", text + b"\n"),
        text + b"\n",
    )
    own = code[theirs.start : theirs.extent.end]
    indentation = indentation_at(code, theirs.start)
    # In `var a = function a() {}`, the old name's bytes would stay, and declare something else.
    is_redeclared = change.base.node.kind != change.mine.node.kind and change.mine.written.node
    if (
        merged is None
        or is_redeclared
        or reindented(text, b"", indentation) != own.replace(b"\r\n", b"\n")
    ):
        return None
    new = reindented(merged[:-1], b"", indentation).replace(b"\n", line_break(own))
    splices = word_splices(own, new, theirs.start)
    return [replace(splice, text=splice.text.replace(b"\r\n", b"\n")) for splice in splices]


def keyword_splices(change: Change, theirs: Copy) -> list[Splice]:
    """A constant that the change makes a variable must be one in every copy."""
    declaration = theirs.node.parent
    is_freed = change.base.keyword == "const" != change.mine.keyword and change.mine.keyword
    if not is_freed or theirs.keyword != "const" or declaration is None:
        return []
    return [Splice(declaration.children[0].start, declaration.children[0].end, 0, b"let")]
