"""A patch, compiled, and checked as far as it can be without a package."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple, TypeVar, get_args

from msgspec.structs import asdict, replace

from patcher.bundle.clues import PARAMETER, Clue, Most, words_of
from patcher.bundle.selector import Selector
from patcher.engine.actions import Action, Verb
from patcher.engine.link.defines import Define, compile_define
from patcher.engine.link.origins import compile_imports
from patcher.errors import PatcherError
from patcher.patchfile.bases import Bases
from patcher.patchfile.diffs import BadDiff
from patcher.patchfile.schema import (
    BadPatch,
    ChangesTable,
    EditTable,
    ImportTable,
    PatchFile,
    PatchTable,
    SelectorTable,
)
from patcher.patchfile.versions import in_range, is_range
from patcher.syntax.edit.code import Code
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import BadSnippet
from patcher.syntax.scope.globals import GLOBALS

_NAME = re.compile(r"#?(?!\d)[\w$]+")
_T = TypeVar("_T")


class Edit(NamedTuple):
    number: int
    selector: Selector
    action: Action
    imports: tuple[ImportTable, ...]
    table: EditTable
    prefer: tuple[Selector, ...] = ()
    is_on_own_release: bool = False  # the one that it was written for

    @property
    def text(self) -> bytes:
        """What it puts into a string."""
        return str(getattr(self.table, self.action.verb)).encode() if self.selector.text else b""

    @property
    def is_for_one_definition(self) -> bool:
        return self.table.once or bool(self.selector.has)

    @property
    def needs_no_names(self) -> bool:
        """Whether it matches, and means the same, whatever a minifier calls the variables."""
        selector = self.selector
        if selector != Selector(selector.find) or not self.action.code.free <= GLOBALS:
            return False
        return all(pattern.is_nameless_expression for pattern in selector.find)


class Patch(NamedTuple):
    id: str
    table: PatchTable
    edits: tuple[Edit, ...]
    evidence: tuple[Selector, ...]
    defines: tuple[Define, ...] = ()
    earlier: tuple["Patch", ...] = ()

    def edits_for(self, version: str | None) -> list[Edit]:
        package = self.table.package
        return [
            edit
            for edit in self.edits
            if version is None or in_range(version, edit.table.versions, package)
        ]


def listed(value: str | Sequence[str] | None) -> tuple[str, ...]:
    """Many keys take one text or a list of them."""
    return (value,) if isinstance(value, str) else tuple(value or ())


def compile_file(file: PatchFile) -> Patch:
    if file.table is None:
        raise PatcherError(file.problem, file.hint)
    return compile_patch(file.id, file.table, file.origin)


def compile_patch(name: str, table: PatchTable, origin: str) -> Patch:
    _check_range(table.versions, origin)
    _check_range(table.fixed_in, origin, "fixed_in")
    edits = (_edit(n, table, f"{origin}: edit {n}") for n, table in enumerate(table.edit, 1))
    evidence = (
        compile_selector(table, f"{origin}: fixed_upstream {n}")
        for n, table in enumerate(table.fixed_upstream, 1)
    )
    tables = enumerate(table.define, 1)
    defines = (compile_define(table, f"{origin}: define {n}") for n, table in tables)
    _check_changes(table, origin)
    for n, lowered in enumerate(table.lowered, 1):
        _check_changes(lowered, f"{origin}: lowered {n}")
    earlier = (
        compile_patch(name, replace(table, earlier=(), **asdict(edition)), f"{origin}: earlier {n}")
        for n, edition in enumerate(table.earlier, 1)
    )
    return Patch(name, table, tuple(edits), tuple(evidence), tuple(defines), tuple(earlier))


def _check_changes(table: ChangesTable, origin: str) -> None:
    bases = Bases(table)
    for key in table.base:
        try:
            bases.texts(key)
            for copy in () if table.base[key].text else (bases.base(key), bases.mine(key)):
                _ = copy and copy.written
        except (BadDiff, Unreadable) as error:
            hint = "Undo that change to the patch's file, and make it with `patcher edit`."
            raise BadPatch(f"{origin}: change {key}", str(error), hint) from None


def compile_selector(table: SelectorTable, where: str) -> Selector:
    if not (table.find or table.text or table.inside or table.has or table.most):
        raise BadPatch(where, "it selects nothing", "Give it `find`, `text`, `inside` or `has`.")
    if table.find and table.text:
        raise BadPatch(where, "it has `find` and `text`", "For code around a text, use `within`.")
    if table.inside and not _NAME.fullmatch(table.inside):
        problem = f"`inside` takes a name, and `{table.inside}` is not one"
        raise BadPatch(where, problem, "For a pattern around the match, use `within`.")

    def each(key: str, compiler: Callable[[str], _T]) -> tuple[_T, ...]:
        return tuple(_parsed(compiler, text, where, key) for text in listed(getattr(table, key)))

    most = each("most", Clue)
    if not all(clue.words and not clue.captures for clue in most):
        hint = "Give each a string or a property. Captures go in `has`."
        raise BadPatch(where, "a clue in `most` captures, or has no word to look for", hint)
    if table.has and not (table.inside or most) and not words_of(each("has", Clue)):
        hint = "Add a string, a property name or a global that the definition holds."
        raise BadPatch(where, "`has` holds no word to look for", hint)
    return Selector(
        find=each("find", Pattern),
        inside=table.inside,
        within=each("within", Pattern),
        source=table.source,
        has=(*([Most(most)] if most else []), *each("has", Clue)),
        follows=next(iter(each("follows", Pattern)), None),
        precedes=next(iter(each("precedes", Pattern)), None),
        text=table.text.encode() if table.text else None,
    )


def _edit(number: int, table: EditTable, where: str) -> Edit:
    _check_range(table.versions, where)
    selector = compile_selector(table, where)
    verb = _verb(table, where)
    for key in ("start", "end", "marker", "digest"):
        if getattr(table, key) is not None and not selector.picks_definitions:
            hint = "Pick the function with `inside` or `has`."
            raise BadPatch(where, f"`{key}` needs `inside`", hint)
    if table.prefer and not table.once:
        raise BadPatch(where, "`prefer` needs `once`", "Add once = true.")
    # What is put into a string is text, and no code.
    code = _parsed(Code, "" if table.text else str(getattr(table, verb)), where, verb)
    if not (getattr(table, verb) if table.text else code.text) and verb != "replace":
        raise BadPatch(where, f"`{verb}` is empty", "Give it the code to add.")
    _check_captures(code, selector, f"{where}: `{verb}`")
    imports = compile_imports(table.imports, where)
    prefer = (compile_selector(_over(table, more), f"{where}: `prefer`") for more in table.prefer)
    return Edit(number, selector, Action(verb, code), imports, table, tuple(prefer))


def _verb(table: EditTable, where: str) -> Verb:
    verbs: list[Verb] = [verb for verb in get_args(Verb) if getattr(table, verb) is not None]
    if len(verbs) != 1:
        problem = f"it has {' and '.join(verbs) or 'no action'}"
        raise BadPatch(where, problem, "Give each edit one of replace, before, after, start, end.")
    if table.text and verbs[0] in ("start", "end"):
        raise BadPatch(where, f"it has `text` and `{verbs[0]}`", "Use replace, before or after.")
    return verbs[0]


def _over(table: SelectorTable, more: SelectorTable) -> SelectorTable:
    keys = SelectorTable.__struct_fields__
    return SelectorTable(**{key: getattr(more, key) or getattr(table, key) for key in keys})


def _parsed(compiler: Callable[[str], _T], text: str, where: str, key: str) -> _T:
    try:
        return compiler(text)
    except BadSnippet as error:
        hint = "Write whole code, with $A for one node and $$$A for several."
        raise BadPatch(where, f"`{key}` {error}", hint) from None


def _check_captures(code: Code, selector: Selector, where: str) -> None:
    beside = (*selector.within, *selector.has, selector.follows, selector.precedes)
    around = {"MATCH"}.union(*(pattern.captures for pattern in beside if pattern))
    if selector.picks_definitions:
        around |= set(filter(PARAMETER.fullmatch, code.captures))
    for bound in [around | pattern.captures for pattern in selector.find] or [around]:
        for name in sorted(code.captures - bound):
            close = get_close_matches(name, bound, 1)
            known = ", ".join(f"${other}" for other in sorted(bound))
            hint = f"Did you mean ${close[0]}?" if close else f"Capture it, or use one of {known}."
            raise BadPatch(where, f"${name} is unbound: not every `find` captures it", hint)


def _check_range(versions: str | None, where: str, key: str = "versions") -> None:
    if versions is not None and not is_range(versions):
        hint = 'Write a range as npm does: ">=1.2.0 <2.0.0 || 3.x".'
        raise BadPatch(where, f"`{key}` is not a version range: {versions}", hint)
