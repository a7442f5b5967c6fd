"""Running a patch's `[[test]]` cases. A case is a fragment, so its names need not resolve."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from patcher.bundle.scripts import Bundle
from patcher.bundlers.mangling import BUILT
from patcher.engine.compiling import Edit, Patch
from patcher.engine.locate.misses import Drift, explain_package
from patcher.engine.place.edits_fit import fit
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts
from patcher.merge.merging import merge
from patcher.patchfile.bases import Bases
from patcher.patchfile.schema import TestTable
from patcher.splices import spliced
from patcher.syntax.match.matcher import match_run
from patcher.syntax.match.pattern import repeated_names, shape_of
from patcher.syntax.normal.sameness import same_code
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import BadSnippet, Form, readings
from patcher.syntax.parse.tree import Node, parse


class Verdict(NamedTuple):
    number: int
    failure: str | None = None
    expected: str | None = None
    actual: str | None = None


def run_cases(patch: Patch) -> Iterator[Verdict]:
    """Its `[[test]]` tables, and then each `[[change]]` on its own base."""
    bases = Bases(patch.table)
    keys = [
        key
        for key in bases.changes
        if not bases.table(key).text and bases.base(key) and bases.mine(key)
    ]
    yield from _written_cases(patch)
    for number, key in enumerate(keys, len(patch.table.test) + 1):
        yield Verdict(number, _fault_of(bases.change(key)))


def _fault_of(change: Change) -> str | None:
    try:
        merge(change, change.base, attrgetter("name"), is_strict=False)
        again = merge(change, change.mine, attrgetter("name"), is_strict=False)
    except Conflicts as conflicts:
        return conflicts.found[0].reason
    return "a second application changes it again" if again.splices else None


def _written_cases(patch: Patch) -> Iterator[Verdict]:
    """They are about its patterns, which a rebase may have made an earlier edition."""
    patterns = next((edition for edition in (patch, *patch.earlier) if edition.edits), patch)
    for number, case in enumerate(patch.table.test, 1):
        try:
            yield _verdict(number, case, patterns.edits_for(case.version))
        except (Drift, Unreadable) as error:
            yield Verdict(number, str(error))


def _verdict(number: int, case: TestTable, edits: list[Edit]) -> Verdict:
    if parse(case.before.encode()).has_error:
        return Verdict(number, "`before` does not parse as a JavaScript file")
    once = edited(case.before, edits)
    if case.after is None:
        if once == case.before:
            return Verdict(number)
        return Verdict(number, "it matches, and with no `after` it must not", None, once)
    if not is_expected(once, case.after):
        if once == case.before and edits:
            why = explain_package(edits[0].selector, _bundle(case.before, edits), None)
            return Verdict(number, f"nothing changes. Edit {edits[0].number}: {why}")
        return Verdict(number, "the result is not `after`", case.after, once)
    if (twice := edited(once, edits)) != once:
        return Verdict(number, "a second application changes it again", once, twice)
    return Verdict(number)


def _bundle(code: str, edits: list[Edit]) -> Bundle:
    """A fragment with no `//#region` stands for the source file that the patch names."""
    source = next((edit.selector.source for edit in edits if edit.selector.source), "test")
    return Bundle.of({f"{source.rpartition('.')[0] or source}.js": code.encode()})


def edited(code: str, edits: list[Edit]) -> str:
    """The fragment after whichever of these edits match in it."""
    bundle = _bundle(code, edits)
    optional = (
        edit._replace(table=replace(edit.table, optional=True, files=None, digest=None))
        for edit in edits
    )
    found = fit(None, list(optional), bundle, {})
    return spliced(code.encode(), found.splices.get(bundle.scripts[0], ())).decode()


def is_expected(actual: str, expected: str) -> bool:
    """Layout and imports do not count, and `$$$` stands for any run of code."""
    result = parse(actual.encode())
    found = _without_imports(result.parts)
    wanted = _without_imports(parse(expected.encode()).parts)
    if same_code(found, wanted):
        return not result.has_error
    if "$$$" not in expected:
        return False
    try:
        wanted = _without_imports(readings(expected).get(Form.STATEMENTS, []))
    except BadSnippet:
        return False
    return match_run(BUILT, [*map(shape_of, wanted)], found, {}, repeated_names(wanted)) is not None


def _without_imports(statements: Iterable[Node]) -> list[Node]:
    return [node for node in statements if node.kind not in ("import_statement", "empty_statement")]
