"""A patch, compiled, and checked as far as it can be without a package."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple, TypeVar, get_args

import nodesemver

from patcher.engine.definition import (
    BadPatch,
    Definition,
    EditTable,
    ImportTable,
    PatchFile,
    SelectorTable,
)
from patcher.errors import PatcherError
from patcher.syntax.actions import Action, Verb
from patcher.syntax.code import Code
from patcher.syntax.pattern import Pattern
from patcher.syntax.selector import Selector
from patcher.syntax.snippet import BadSnippet

_NAME = re.compile(r"#?(?!\d)[\w$]+")
_T = TypeVar("_T")


class Edit(NamedTuple):
    number: int
    selector: Selector
    action: Action
    imports: tuple[ImportTable, ...]
    table: EditTable


class Patch(NamedTuple):
    id: str
    definition: Definition
    edits: tuple[Edit, ...]
    evidence: tuple[Selector, ...]

    def excludes(self, package: str, version: str) -> str | None:
        """Why this patch is not for that release."""
        wanted = self.definition
        if wanted.package != package:
            return f"it is for the package {wanted.package}"
        if not in_range(version, wanted.versions):
            return f"it is for versions {wanted.versions}"
        return None if self.edits_for(version) else f"none of its edits is for version {version}"

    def edits_for(self, version: str | None) -> list[Edit]:
        return [e for e in self.edits if version is None or in_range(version, e.table.versions)]


def in_range(version: str, versions: str | None) -> bool:
    """As for npm, a version such as "dev" is in no range."""
    return versions is None or bool(
        nodesemver.parse(version, loose=True)
        and nodesemver.satisfies(version, versions, loose=True, include_prerelease=True)
    )


def compile_file(file: PatchFile) -> Patch:
    if file.definition is None:
        raise PatcherError(file.problem, file.hint)
    return compile_patch(file.id, file.definition, file.origin)


def compile_patch(name: str, definition: Definition, origin: str) -> Patch:
    _check_range(definition.versions, origin)
    edits = (_edit(n, table, f"{origin}: edit {n}") for n, table in enumerate(definition.edit, 1))
    evidence = (
        compile_selector(table, f"{origin}: fixed_upstream {n}")
        for n, table in enumerate(definition.fixed_upstream, 1)
    )
    return Patch(name, definition, tuple(edits), tuple(evidence))


def compile_selector(table: SelectorTable, where: str) -> Selector:
    if table.find is None and table.inside is None:
        raise BadPatch(where, "it selects nothing", "Give it `find`, `inside` or both.")
    if table.inside and not _NAME.fullmatch(table.inside):
        problem = f"`inside` takes a name, and `{table.inside}` is not one"
        raise BadPatch(where, problem, "For a pattern around the match, use `within`.")
    texts = (table.find,) if isinstance(table.find, str) else table.find or ()
    find = tuple(_parsed(Pattern, text, where, "find") for text in texts)
    within = _parsed(Pattern, str(table.within), where, "within") if table.within else None
    return Selector(find, table.inside, within, table.source)


def _edit(number: int, table: EditTable, where: str) -> Edit:
    _check_range(table.versions, where)
    selector = compile_selector(table, where)
    verbs: list[Verb] = [verb for verb in get_args(Verb) if getattr(table, verb) is not None]
    if len(verbs) != 1:
        problem = f"it has {' and '.join(verbs) or 'no action'}"
        raise BadPatch(where, problem, "Give each edit one of replace, before, after, start, end.")
    verb = verbs[0]
    for key in ("start", "end", "marker"):
        if getattr(table, key) is not None and table.inside is None:
            raise BadPatch(where, f"`{key}` needs `inside`", "Name the function with `inside`.")
    code = _parsed(Code, str(getattr(table, verb)), where, verb)
    if not code.text and verb != "replace":
        raise BadPatch(where, f"`{verb}` is empty", "Give it the code to add.")
    _check_captures(code, selector, f"{where}: `{verb}`")
    imports = tuple(ImportTable(name=i) if isinstance(i, str) else i for i in table.imports)
    for wanted in imports:
        if not _NAME.fullmatch(wanted.name) or (wanted.source and wanted.specifier):
            hint = "An import is a name, with `source` or `from` but not both."
            raise BadPatch(where, f"the import `{wanted.name}` is malformed", hint)
    return Edit(number, selector, Action(verb, code), imports, table)


def _parsed(compiler: Callable[[str], _T], text: str, where: str, key: str) -> _T:
    try:
        return compiler(text)
    except BadSnippet as error:
        hint = "Write whole code, with $A for one node and $$$A for several."
        raise BadPatch(where, f"`{key}` {error}", hint) from None


def _check_captures(code: Code, selector: Selector, where: str) -> None:
    around = {"MATCH", *(selector.within.captures if selector.within else ())}
    for bound in [around | pattern.captures for pattern in selector.find] or [around]:
        for name in sorted(code.captures - bound):
            close = get_close_matches(name, bound, 1)
            known = ", ".join(f"${other}" for other in sorted(bound))
            hint = f"Did you mean ${close[0]}?" if close else f"Capture it, or use one of {known}."
            raise BadPatch(where, f"${name} is unbound: not every `find` captures it", hint)


def _check_range(versions: str | None, where: str) -> None:
    if versions is not None and nodesemver.valid_range(versions, loose=False) is None:
        hint = 'Write a range as npm does: ">=1.2.0 <2.0.0 || 3.x".'
        raise BadPatch(where, f"`versions` is not a version range: {versions}", hint)
