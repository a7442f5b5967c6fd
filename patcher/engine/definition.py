"""A patch file as data. Reading one parses no JavaScript, so it is quick."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec

from patcher.errors import PatcherError

MAX_FILE_BYTES = 2**20
VERBS = ("replace", "before", "after", "start", "end")

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Texts = _Text | Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
_ID = re.compile(r"\w[\w.+-]*")


class BadPatch(PatcherError):
    def __init__(self, origin: object, problem: str, hint: str) -> None:
        super().__init__(f"{origin}: {problem}.", hint)


class _Table(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    pass


class SelectorTable(_Table, frozen=True, kw_only=True):
    find: _Texts | None = None
    text: _Text | None = None
    inside: _Text | None = None
    has: _Texts | None = None
    within: _Texts | None = None
    follows: _Text | None = None
    precedes: _Text | None = None
    source: _Text | None = None


class ImportTable(_Table, frozen=True, kw_only=True):
    name: _Text
    has: _Texts | None = None
    source: _Text | None = None
    specifier: _Text | None = msgspec.field(default=None, name="from")


class CodeFile(_Table, frozen=True, kw_only=True):
    file: _Text


class EditTable(SelectorTable, frozen=True, kw_only=True):
    replace: str | CodeFile | None = None
    before: str | CodeFile | None = None
    after: str | CodeFile | None = None
    start: str | CodeFile | None = None
    end: str | CodeFile | None = None
    count: Annotated[int, msgspec.Meta(ge=1)] | None = None
    optional: bool = False
    files: _Texts | None = None
    skip: _Texts | None = None
    imports: tuple[_Text | ImportTable, ...] = ()
    marker: _Text | None = None
    versions: _Text | None = None


class TestTable(_Table, frozen=True, kw_only=True):
    before: str
    after: str | None = None
    version: _Text | None = None


class Definition(_Table, frozen=True, kw_only=True):
    summary: str
    package: _Text
    versions: _Text | None = None
    files: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)] | None = None
    edit: Annotated[tuple[EditTable, ...], msgspec.Meta(min_length=1)]
    fixed_upstream: tuple[SelectorTable, ...] = ()
    test: tuple[TestTable, ...] = ()

    def as_data(self) -> dict[str, Any]:
        """The form in the ledger: code files read in, and no tests."""
        record = msgspec.json.encode(msgspec.structs.replace(self, test=()))
        return msgspec.json.decode(record, type=dict[str, Any])


class PatchFile(msgspec.Struct, frozen=True):
    id: str
    origin: str
    definition: Definition | None
    problem: str = ""
    hint: str = ""

    @classmethod
    def unreadable(cls, name: str, origin: object, error: PatcherError) -> "PatchFile":
        return cls(name, str(origin), None, error.message, error.hint)


def check_id(name: str, origin: object) -> None:
    if not _ID.fullmatch(name):
        raise BadPatch(origin, "that name is not an id", "Use letters, digits, `-`, `_` and `.`.")


def read_patch_file(path: Path) -> PatchFile:
    try:
        check_id(path.stem, path)
        definition = from_toml(_read(path, path), path)
        edits = tuple(_with_code(edit, path) for edit in definition.edit)
        return PatchFile(path.stem, str(path), msgspec.structs.replace(definition, edit=edits))
    except BadPatch as error:
        return PatchFile.unreadable(path.stem, path, error)


def from_toml(text: str, origin: object) -> Definition:
    try:
        return from_data(tomllib.loads(text), origin)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        hint = "Code with quotes or backslashes is easiest between ''' and '''."
        raise BadPatch(origin, f"bad TOML: {error}", hint) from None


def from_data(data: dict[str, Any], origin: object) -> Definition:
    try:
        return msgspec.convert(data, Definition)
    except msgspec.ValidationError as error:
        raise _explained(str(error), origin) from None


def _read(path: Path, origin: Path) -> str:
    what = "it" if path == origin else f"its code file {path}"
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadPatch(origin, f"{what} is over 1 MB", "A hotfix is a few lines: trim it.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BadPatch(origin, f"{what} is not UTF-8", "Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        hint = "Check the path and its permissions. Code files are relative to their patch."
        raise BadPatch(origin, f"{what} cannot be read: {cause}", hint) from None


def _with_code(edit: EditTable, path: Path) -> EditTable:
    files = {verb: code for verb in VERBS if isinstance(code := getattr(edit, verb), CodeFile)}
    read = {verb: _read(path.parent / code.file, path) for verb, code in files.items()}
    return msgspec.structs.replace(edit, **read)


_TABLES: dict[str, type[_Table]] = {
    "": Definition,
    "edit": EditTable,
    "fixed_upstream": SelectorTable,
    "test": TestTable,
    "imports": ImportTable,
}


def _explained(message: str, origin: object) -> BadPatch:
    """msgspec's message, in the words of someone who writes TOML."""
    problem, _, at = message.partition(" - at `$.")
    steps = re.findall(r"(\w+)(?:\[(\d+)\])?", at)
    where = "".join(f"{key} {int(n) + 1}: " if n else f"{key}: " for key, n in steps)
    keys = _TABLES.get(steps[-1][0] if steps else "", CodeFile).__struct_encode_fields__
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key = unknown[1]
        if close := get_close_matches(key, keys, 1):
            hint = f"Did you mean `{close[0]}`?"
        elif key in Definition.__struct_encode_fields__:
            hint = f"`{key}` goes at the top of the file, before the first [[table]]."
        else:
            hint = f"The keys here are {', '.join(keys)}."
        return BadPatch(origin, f"{where}unknown key `{key}`", hint)
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return BadPatch(
            origin, f"{where}`{missing[1]}` is missing", "`patcher new ID` writes a template."
        )
    is_single_bracket = len(steps) == 1 and "got `object`" in problem
    hint = (
        f"Write [[{steps[0][0]}]], in double brackets."
        if is_single_bracket
        else "Correct that value."
    )
    problem = problem.replace(" | null", "").replace("`object`", "a table")
    return BadPatch(origin, where + problem[0].lower() + problem[1:], hint)
