"""From files before and after a change to the tables of a patch. `new` and `import` start here."""

from collections.abc import Mapping
from typing import NamedTuple

from patcher.authoring.derive import Inexpressible, derive
from patcher.authoring.differences import changed_stretches
from patcher.authoring.edited_script import change_of
from patcher.bundle.scripts import Bundle
from patcher.engine.place.file_edits import tables_between
from patcher.patchfile.schema import FileTable
from patcher.patchfile.writing import Table
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.tree import Node

Sides = tuple[bytes | None, bytes | None]  # before and after; None for a file that is not there


class Tables(NamedTuple):
    edits: list[Table]
    files: list[FileTable]
    tests: list[Table]
    warnings: list[str]


class _BrokenOriginal(Exception):
    pass


def tables_for(bundle: Bundle, changes: Mapping[str, Sides], exact: bool = False) -> Tables:
    """`bundle` holds the scripts as they were before.

    With `exact`, no edit reaches another file, the code stays as written, and a change that no
    [[edit]] can express becomes a text edit.
    """
    tables = Tables([], [], [], [])
    for path, (before, after) in sorted(changes.items()):
        if before is not None and after is not None and path in bundle.scripts:
            try:
                _add_edits(tables, bundle, bundle.module(path), after, exact)
                continue
            except _BrokenOriginal:
                tables.warnings.append(
                    f"{path} does not parse as shipped, so it is edited as text."
                )
            except (Inexpressible, Unreadable, UnicodeDecodeError, RecursionError) as error:
                if isinstance(error, Inexpressible) and not exact:
                    raise
                if not exact:
                    message = f"The change in {path} cannot be read: {error}."
                    raise Inexpressible(
                        message, "Write this patch by hand: `patcher new ID`."
                    ) from None
        tables.files.extend(tables_between(path, before, after))
    return tables


def _add_edits(tables: Tables, bundle: Bundle, module: Module, after: bytes, exact: bool) -> None:
    stretches = changed_stretches(module, after)
    if any(stretch.old.has_error for stretch in stretches):
        raise _BrokenOriginal
    if broken := next((stretch.new for stretch in stretches if stretch.new.has_error), None):
        place = Module(module.path, after).place(_first_error(broken).start)
        raise Inexpressible(f"The edited code does not parse, at {place}.", "Correct it there.")
    change = change_of(bundle, module, after, exact)
    if change.differences:
        derived = derive(bundle, change, exact)
        # The same edit, made by hand in each copy, is one edit.
        tables.edits.extend(edit for edit in derived.edits if edit not in tables.edits)
        tables.tests.extend(test for test in derived.tests if test not in tables.tests)
        tables.warnings.extend(derived.warnings)


def _first_error(node: Node) -> Node:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node
