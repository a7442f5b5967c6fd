"""Parsing the changed statements again, to see that they are the tree that was meant."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from patcher.splices import Splice, spliced
from patcher.syntax.edit.change import MatchChange
from patcher.syntax.edit.intended import Intended
from patcher.syntax.edit.precedence import lacks_semicolon
from patcher.syntax.edit.siblings import Slot
from patcher.syntax.normal.plain_form import same_statements
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node, parse

Written = tuple[MatchChange, Sequence[Splice]]


class Miswritten(NamedTuple):
    change: MatchChange
    text: bytes


class _Run(NamedTuple):
    """Statements that follow each other, and that parse alike when taken out of their block."""

    start: int
    end: int
    statements: list[Node]
    changes: list[Written]


def miswritten(written: Sequence[Written], final: Sequence[Splice]) -> Miswritten | None:
    """`written` has each change with its own splices, and `final` the sorted splices of all."""
    for run in _merged([_run_around(each) for each in written]):
        first = bisect_left(final, run.start, key=attrgetter("start"))
        last = bisect_left(final, run.end + 1, key=attrgetter("start"))
        text = spliced(run.statements[0].code, final[first:last], run.start, run.end)
        tree = parse(text)
        in_order = sorted(run.changes, key=lambda each: (each[1][-1].start, each[1][-1].rank))
        intended = Intended([change for change, _ in in_order])
        meant = [result for statement in run.statements for result in intended.of(statement)]
        is_broken = tree.has_error and not any(old.has_error for old in run.statements)
        if is_broken or not same_statements(meant, tree.children):
            return Miswritten(run.changes[0][0], text)
    return None


def _run_around(written: Written) -> _Run:
    change, splices = written
    statement = next(
        node
        for node in change.slot.node.lineage()
        if node.parent and node.parent.kind in ("program", "statement_block") and not node.is_token
    )
    start, end = min(s.start for s in splices), max(s.end for s in splices)
    run = [statement]
    if start <= statement.start or end >= statement.end:
        # Without a semicolon between them, a neighbour could run into the new text.
        before, after = Slot(statement, Form.STATEMENTS).beside()
        run = [*filter(lacks_semicolon, before[-1:]), statement, *after[:1]]
    return _Run(min(start, run[0].start), max(end, run[-1].end), run, [written])


def _merged(runs: list[_Run]) -> Iterator[_Run]:
    merged: list[_Run] = []
    for run in sorted(runs, key=lambda run: (run.start, -run.end)):
        if not merged or run.start > merged[-1].end:
            merged.append(run)
            continue
        last = merged[-1]
        last.statements.extend([s for s in run.statements if s.start >= last.statements[-1].end])
        last.changes.extend(run.changes)
        merged[-1] = last._replace(end=max(last.end, run.end))
    return iter(merged)
