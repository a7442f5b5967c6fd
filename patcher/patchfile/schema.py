"""A patch file as data. Reading one parses no JavaScript, so it is quick."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from patcher.errors import PatcherError
from patcher.host.install import is_inside
from patcher.patchfile.states import State
from patcher.patchfile.toml_errors import explain_toml_error
from patcher.patchfile.versions import in_range, is_range
from patcher.store.ledger import STORE, digest

MAX_FILE_BYTES = 2**20  # a patch is for a person to review, and the ledger holds a copy

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Texts = _Text | Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
_ID = re.compile(r"\w[\w.+-]*")
# The only place where a backport of patcher 0.1 says what it was made on.
_RELEASE_IN_COMMENT = re.compile(r"(?m)^# Merged into \w+, the source of \S+ (\S+)\.$")
PATCH_NAME = re.compile(r"([^.].*?)\.toml(\.txt)?", re.IGNORECASE)  # Notepad adds the .txt


class BadPatch(PatcherError):
    def __init__(self, origin: object, problem: str, hint: str) -> None:
        super().__init__(f"{origin}: {problem}.", hint)


class _Table(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    pass


_T = TypeVar("_T", bound=_Table)


class SelectorTable(_Table, frozen=True, kw_only=True):
    find: _Texts | None = None
    text: _Text | None = None
    inside: _Text | None = None
    has: _Texts | None = None
    most: tuple[_Text, ...] = ()
    within: _Texts | None = None
    follows: _Text | None = None
    precedes: _Text | None = None
    source: _Text | None = None


class ImportTable(_Table, frozen=True, kw_only=True):
    name: _Text
    has: _Texts | None = None
    source: _Text | None = None
    specifier: _Text | None = msgspec.field(default=None, name="from")
    export: _Text | None = None  # its own name; with `from`, also "default" or "*"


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
    once: bool = False
    prefer: tuple[SelectorTable, ...] = ()
    files: _Texts | None = None
    skip: _Texts | None = None
    imports: tuple[_Text | ImportTable, ...] = ()
    marker: _Text | None = None
    digest: _Texts | None = None
    versions: _Text | None = None


class DefineTable(_Table, frozen=True, kw_only=True):
    name: _Text
    code: _Text
    source: _Text | None = None
    imports: tuple[_Text | ImportTable, ...] = ()
    if_missing: bool = False
    state: bool = False


def _check_path(path: str) -> None:
    if not is_inside(path) or path.lower().split("/")[0] in (STORE, ".git"):
        raise ValueError(f"`{path}` is not a path inside the package, such as lib/a.d.ts")


class FileTable(_Table, frozen=True, kw_only=True):
    path: _Text
    find: str | None = None
    replace: str | CodeFile | None = None
    create: str | CodeFile | None = None
    executable: bool = False
    delete: bool = False
    digest: _Text | None = None  # of the file to delete
    count: Annotated[int, msgspec.Meta(ge=1)] | None = None
    optional: bool = False
    versions: _Text | None = None

    def __post_init__(self) -> None:
        _check_path(self.path)
        if [self.replace is not None, self.create is not None, self.delete].count(True) != 1:
            raise ValueError("it needs one of `replace`, `create` and `delete = true`")
        if not self.delete and (self.find is None) != (self.replace is None):
            raise ValueError("`find` and `replace` go together")
        if self.replace is not None and self.find == self.replace:
            raise ValueError("`find` and `replace` are the same")
        if self.versions and not is_range(self.versions):
            raise ValueError(f"`versions` is not a version range: {self.versions}")
        if self.executable and self.create is None:
            raise ValueError("`executable` goes with `create`")
        if self.digest and not self.delete:
            raise ValueError("`digest` goes with `delete = true`")


class CheckTable(_Table, frozen=True, kw_only=True):
    code: _Text | CodeFile
    imports: tuple[_Text | ImportTable, ...] = ()
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30  # seconds, for each copy

    def __post_init__(self) -> None:
        for name in (table if isinstance(table, str) else table.name for table in self.imports):
            if not name.replace("$", "_").isidentifier():
                raise ValueError(f"the import `{name}` is not a name")


class TestTable(_Table, frozen=True, kw_only=True):
    before: str
    after: str | None = None
    version: _Text | None = None


class ImportedTable(_Table, frozen=True, kw_only=True):
    files: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
    digest: _Text

    def __post_init__(self) -> None:
        if not all(map(is_inside, self.files)):
            raise ValueError("`files` are paths inside the package")


class NameTable(_Table, frozen=True, kw_only=True):
    """What a name in a base, or in its change, refers to."""

    name: str | None = None  # the definition's own, if that is another; empty if a minifier made it
    source: _Text | None = None
    specifier: _Text | None = msgspec.field(default=None, name="from")
    export: _Text | None = None
    value: _Text | None = None
    assigned: bool = False
    is_global: bool = msgspec.field(default=False, name="global")
    holds: tuple[str, ...] = ()
    base: _Text | None = None  # the key of its code, if the patch has kept that


class BaseTable(_Table, frozen=True, kw_only=True):
    file: _Text
    source: _Text | None = None
    minified: bool = False  # `code` is laid out from minified code
    member: bool = False  # of a class or an object
    text: bool = False  # `code` is the text of `file`, and is merged by lines
    unbuilt: bool = False  # `code` is from upstream's source, and not from the package
    code: str | None = None  # none for what a change adds
    users: dict[str, str] = {}  # bases that use it, with what each calls it
    names: dict[str, NameTable] = {}

    def __post_init__(self) -> None:
        if self.text:
            _check_path(self.file)


class ChangeTable(_Table, frozen=True, kw_only=True):
    name: _Text  # the key of its base
    after: tuple[_Text, ...] = ()  # for added code: the bases that it follows, the nearest first
    before: tuple[_Text, ...] = ()
    repeats: bool = False  # the module has the added statement once already
    diff: _Text


class LinkTable(_Table, frozen=True, kw_only=True):
    name: _Text
    old: _Text | None = None
    new: _Text | None = None
    after: _Text | None = None  # the import that a new one follows
    acts: bool = False  # loading the module that it adds or drops has effects
    beside: tuple[_Text, ...] = ()  # bases of the same file, which show its other builds
    among: tuple[_Text, ...] = ()  # other exports of the file, which do so too
    only_elsewhere: bool = False  # the file itself has the change through its `export *`


class ChangesTable(_Table, frozen=True, kw_only=True):
    """Changes, with the code that they were made on."""

    change: tuple[ChangeTable, ...] = ()
    link: tuple[LinkTable, ...] = ()
    base: dict[str, BaseTable] = {}

    def __post_init__(self) -> None:
        keys = [key for table in self.change for key in (table.name, *table.after, *table.before)]
        keys += [key for table in self.link for key in (table.name, *table.beside)]
        keys += [key for table in self.base.values() for key in table.users]
        keys += [e.base for table in self.base.values() for e in table.names.values() if e.base]
        if missing := [key for key in keys if key not in self.base]:
            raise ValueError(f"there is no [base] called `{missing[0]}`")
        if len({table.name for table in self.change}) < len(self.change):
            raise ValueError("two [[change]] tables have one `name`")

    @property
    def changes_digest(self) -> str:
        code = [self.base[table.name].code for table in self.change]
        return digest(msgspec.json.encode([self.change, self.link, code], order="sorted"))[:16]


class LoweredTable(ChangesTable, frozen=True, kw_only=True):
    """An edition's changes once more, for builds whose compiler has written out newer syntax."""

    files: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
    of: _Text  # the digest of those changes, since it would lack any later edit of them


class EditionTable(ChangesTable, frozen=True, kw_only=True):
    """What a patch does, as it was made on one release."""

    made_on: _Text | None = None
    edit: tuple[EditTable, ...] = ()
    define: tuple[DefineTable, ...] = ()
    file: tuple[FileTable, ...] = ()
    lowered: tuple[LoweredTable, ...] = ()

    @property
    def paths(self) -> list[str]:
        """The files that it changes as text, adds or deletes."""
        texts = [table.file for table in self.base.values() if table.text]
        return [*(table.path for table in self.file), *texts]


class PatchTable(EditionTable, frozen=True, kw_only=True):
    summary: str
    package: _Text
    versions: _Text | None = None
    files: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)] | None = None
    imported: ImportedTable | None = None
    skip: _Texts | None = None
    disabled: bool = False  # by `patcher disable --project`, so that it travels with the repository
    earlier: tuple[EditionTable, ...] = ()  # for the releases that it fitted before a rebase
    fixed_in: _Text | None = None
    fixed_upstream: tuple[SelectorTable, ...] = ()
    check: tuple[CheckTable, ...] = ()
    test: tuple[TestTable, ...] = ()

    def is_for(self, package: str) -> bool:
        return self.package.casefold() == package.casefold()

    def excludes(self, package: str, version: str) -> str | None:
        """Why this patch is not for that release."""
        if not self.is_for(package):
            return f"it is for the package {self.package}"
        if not in_range(version, self.versions, package):
            return f"it is for versions {self.versions}"
        tables: list[EditTable | FileTable] = [*self.edit, *self.file]
        has_others = self.change or self.link or self.earlier
        if not has_others and not any(in_range(version, t.versions, package) for t in tables):
            return f"none of its edits is for version {version}"
        return None

    @property
    def fingerprint(self) -> str:
        """Of what it does. Its summary, tests, comments and layout do not count."""
        content = msgspec.structs.replace(
            self, summary="", test=(), disabled=False, package=self.package.casefold()
        )
        return digest(msgspec.json.encode(content, order="sorted"))[:16]

    def code_files(self) -> list[str]:
        """The files beside the patch that it reads its code from."""
        tables: list[_Table] = [*self.edit, *self.file, *self.check]
        return [code.file for table in tables for code in _code_files(table).values()]

    def as_data(self) -> dict[str, Any]:
        """The form in the ledger: code files read in, and no tests."""
        record = msgspec.json.encode(msgspec.structs.replace(self, test=()))
        return msgspec.json.decode(record, type=dict[str, Any])


class PatchFile(msgspec.Struct, frozen=True):
    id: str
    origin: str
    table: PatchTable | None
    problem: str = ""
    hint: str = ""
    left_out: tuple[State, str] | None = None  # the state and reason of one that is to come out
    from_project: bool = False  # it lies in a project's own folder of patches

    def is_for(self, package: str) -> bool:
        """A file that cannot be read may be for any package."""
        return self.table is None or self.table.is_for(package)

    @property
    def paths(self) -> list[str]:
        """The files that it changes as text, adds or deletes."""
        editions = (self.table, *self.table.earlier) if self.table else ()
        return [path for edition in editions for path in edition.paths]

    @property
    def globs(self) -> list[str]:
        """All that it says about where to look."""
        if self.table is None:
            return []
        lists = [self.table.files, *(edit.files for edit in self.table.edit), self.paths]
        return [g for globs in lists for g in ([globs] if isinstance(globs, str) else globs or ())]

    @classmethod
    def unreadable(cls, name: str, origin: object, error: PatcherError) -> "PatchFile":
        return cls(name, str(origin), None, error.message, error.hint)


def check_id(name: str, origin: object) -> None:
    if not _ID.fullmatch(name):
        raise BadPatch(origin, "that name is not an id", "Use letters, digits, `-`, `_` and `.`.")


def patch_id(path: Path) -> str:
    return named[1] if (named := PATCH_NAME.fullmatch(path.name)) else path.stem


def read_patch_file(path: Path) -> PatchFile:
    name = patch_id(path)
    try:
        check_id(name, path)
        found = from_toml(_read(path, path), path)
        kinds = ("edit", "file", "check")
        read = {key: tuple(_with_code(t, path) for t in getattr(found, key)) for key in kinds}
        return PatchFile(name, str(path), msgspec.structs.replace(found, **read))
    except BadPatch as error:
        return PatchFile.unreadable(name, path, error)


def from_toml(text: str, origin: object) -> PatchTable:
    try:
        data = _as_typed(tomllib.loads(text))
        if release := _RELEASE_IN_COMMENT.search(text):
            data.setdefault("made_on", release[1])
        return from_data(data, origin)
    except (RecursionError, ValueError) as error:
        raise BadPatch(origin, *explain_toml_error(text, str(error))) from None


def _as_typed(value: Any) -> Any:
    """Between double quotes, TOML reads a regex's `\\b` as a backspace. No code means that."""
    if isinstance(value, dict):
        return {key: _as_typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_typed(item) for item in value]
    return value.replace("\b", r"\b") if isinstance(value, str) else value


def from_data(data: dict[str, Any], origin: object) -> PatchTable:
    try:
        found = msgspec.convert(data, PatchTable)
    except msgspec.ValidationError as error:
        raise _explained(str(error), origin) from None
    if not (found.edit or found.file or found.change or found.link):
        raise BadPatch(origin, "`edit` is missing", "`patcher new ID` writes a template.")
    named = re.fullmatch(r"\s*(@?[^@\s]+)\s*(?:@\s*(\S.*?))?\s*", found.package)
    if not named:
        raise BadPatch(origin, f"`{found.package}` is no package's name", "Write it as npm does.")
    if named[2] and found.versions:
        problem = "both `package` and `versions` name versions"
        raise BadPatch(origin, problem, f'Write package = "{named[1]}".')
    return msgspec.structs.replace(found, package=named[1], versions=named[2] or found.versions)


def _read(path: Path, origin: Path, exactly: bool = False) -> str:
    what = "it" if path == origin else f"its code file {path}"
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadPatch(origin, f"{what} is over 1 MB", "A hotfix is a few lines: trim it.")
        text = path.read_bytes().decode() if exactly else path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        is_wide = error.object.startswith((b"\xff\xfe", b"\xfe\xff"))
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "it is UTF-16" if is_wide else f"see line {line}"
        raise BadPatch(origin, f"{what} is not UTF-8: {cause}", "Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        cause = str(error.strerror if isinstance(error, OSError) else error)
        hint = "Check the path and its permissions. Code files are relative to their patch."
        raise BadPatch(origin, f"{what} cannot be read: {cause}", hint) from None
    if "\0" in text[:2]:
        raise BadPatch(origin, f"{what} is not UTF-8: it is UTF-16", "Save it as UTF-8.")
    return text


def _code_files(table: _Table) -> dict[str, CodeFile]:
    values = msgspec.structs.asdict(table)
    return {key: value for key, value in values.items() if isinstance(value, CodeFile)}


def _with_code(table: _T, path: Path) -> _T:
    files = _code_files(table).items()
    read = {key: _read(path.parent / code.file, path, key == "create") for key, code in files}
    return msgspec.structs.replace(table, **read)


_TABLES: dict[str, type[_Table]] = {
    "": PatchTable,
    "change": ChangeTable,
    "link": LinkTable,
    "base": BaseTable,
    "names": NameTable,
    "lowered": LoweredTable,
    "earlier": EditionTable,
    "edit": EditTable,
    "define": DefineTable,
    "file": FileTable,
    "fixed_upstream": SelectorTable,
    "check": CheckTable,
    "prefer": SelectorTable,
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
        elif key in PatchTable.__struct_encode_fields__:
            hint = f"`{key}` goes at the top of the file, before the first [[table]]."
        else:
            hint = f"The keys here are {', '.join(keys)}."
        return BadPatch(origin, f"{where}unknown key `{key}`", hint)
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return BadPatch(
            origin, f"{where}`{missing[1]}` is missing", "`patcher new ID` writes a template."
        )
    hint = "Correct that value."
    if len(steps) == 1 and "got `object`" in problem:
        hint = f"Write [[{steps[0][0]}]], in double brackets."
    elif re.match(r"Expected `[^`]*str[^`]*`, got `(int|float|bool|date)", problem):
        hint = f'Add quotes, also around a number or `true`: {steps[-1][0]} = "...".'
    elif re.match(r"Expected `array[^`]*`, got `str`", problem):
        hint = f'Write a list: {steps[-1][0]} = ["..."].'
    problem = problem.replace(" | null", "").replace("`object`", "a table")
    return BadPatch(origin, where + problem[0].lower() + problem[1:], hint)
