"""The scratch file: sections go into it, the user edits it, and edited files come out."""

import codecs
import os
import re
import shlex
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from patcher.authoring.deriving.files import Files
from patcher.authoring.editing.sections import BadSection, Definition, Section, changed_lines
from patcher.errors import Exit, PatcherError, explained
from patcher.host.programs import run_editor
from patcher.host.records import remove_empty_folders
from patcher.host.users import state_folder
from patcher.merge.text import lines_of
from patcher.splices import Splice, spliced

_OURS = "// patcher: "
_OUR_LINE = re.compile(rb"\s*// patcher: (?:\[(\d+)\])?")
_MARKER = re.compile(rb"(?:<{7}|\|{7}|>{7})(?: .*)?\s*|={7}\s*")
_QUOTED_NAME = re.compile(r"`([\w$]+)`")
_USUAL_EDITORS = ("editor", "nano", "vi")
_RETURN_AT_ONCE = ("code", "codium", "cursor", "subl", "zed")  # and leave their window open
_TAKE_A_LINE = (*_USUAL_EDITORS, "vim", "nvim", "emacs", "micro")  # as `+12`
_PLACE_NOTE = "The place that you gave is in line {} of this file."
_T = TypeVar("_T")


@dataclass(frozen=True)
class Editor:
    command: str | None
    clears_terminal: Callable[[], None]
    # Shows an error, and says whether the user wants to go back to their text.
    asks_again: Callable[[PatcherError], bool]
    keeps_stdout_clean: bool = False
    resumed: Path | None = None  # text that an earlier run has kept


def editor_command(is_terminal: bool) -> str | None:
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if os.path.basename(chosen) in _RETURN_AT_ONCE:
        return f"{chosen} --wait"
    return chosen or next(filter(shutil.which, _USUAL_EDITORS if is_terminal else ()), None)


class _Saved(NamedTuple):
    section: Section
    text: bytes
    lines: list[int]  # the number in the scratch file of each of its lines

    def line(self, own: int) -> int:
        return self.lines[min(own, len(self.lines)) - 1] if self.lines else 1


class Scratch:
    def __init__(self, name: str, sections: Sequence[Section], intro: Sequence[str]) -> None:
        self._sections = sections
        # One whole file opens as it is, since it may be in a language that has no comments.
        self._is_bare = len(sections) == 1 and sections[0].is_whole_file
        self._headings = [_ours(f"[{n}] {each.title}") for n, each in enumerate(sections, 1)]
        self._intro = [_ours(line) for line in intro]
        endings = {".js" if isinstance(s, Definition) else Path(s.path).suffix for s in sections}
        self._name = name + (endings.pop() if len(endings) == 1 else ".txt")

    def opening(self) -> bytes:
        if self._is_bare:
            return _opened(self._sections[0])
        parts = [b"".join(self._intro)]
        for heading, section in zip(self._headings, self._sections, strict=True):
            text = _opened(section).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            notes = b"".join(map(_ours, section.notes))
            if section.marked_line:
                line = b"".join([*parts, heading, notes]).count(b"\n") + 1 + section.marked_line
                notes += _ours(_PLACE_NOTE.format(line))
            parts.append(heading + notes + text + b"\n" * (text[-1:] not in b"\n"))
        return b"".join(parts)

    def edit(self, editor: Editor, attempt: Callable[[Files], _T], again: str) -> _T | None:
        """What `attempt` makes of the edited files, or None if nothing was changed.

        Text that fails is kept. `again` is the command that led here.
        """
        if not editor.command:
            raise PatcherError("No editor is set.", "Name one in $VISUAL or $EDITOR.")
        opening = self.opening()
        text = editor.resumed.read_bytes() if editor.resumed else opening
        folder = state_folder(os.geteuid()) / "edits"
        folder.mkdir(parents=True, exist_ok=True)
        file = Path(tempfile.mkdtemp(dir=folder, prefix=""), self._name)
        file.write_bytes(text)
        try:
            result = self._until_it_fits(file, editor, attempt)
        except (PatcherError, OSError, KeyboardInterrupt) as raised:
            if not file.exists() or file.read_bytes() == opening:
                shutil.rmtree(file.parent)
                raise
            raise _with_way_back(raised, file, again) from None
        except Exception as bug:
            bug.add_note(f"Your text is kept in {file}.")
            raise
        shutil.rmtree(file.parent)
        if result and editor.resumed and editor.resumed.resolve().parent.parent == folder.resolve():
            editor.resumed.unlink()
            remove_empty_folders(editor.resumed.resolve().parent, folder.resolve())
        return result

    def _until_it_fits(
        self, file: Path, editor: Editor, attempt: Callable[[Files], _T]
    ) -> _T | None:
        assert editor.command
        line = _first_line_to_see(file.read_bytes())
        while True:
            editor.clears_terminal()
            if status := run_editor(
                _at_line(editor.command, line), file, editor.keeps_stdout_clean
            ):
                message = f"The editor, {editor.command}, ended with status {status}."
                is_conflict = any(section.conflict for section in self._sections)
                raise PatcherError(
                    f"{message} Nothing was written.",
                    "Check $VISUAL and $EDITOR, if you did not mean to stop.",
                    Exit.DRIFTED if is_conflict else Exit.USAGE,
                )
            text = file.read_bytes()
            if text == self.opening() or not text.strip():
                return None
            try:
                return self._attempt(file, text, attempt)
            except PatcherError as error:
                if not editor.asks_again(error):
                    raise
                line = error.line if isinstance(error, _ErrorAt) else None

    def _attempt(self, file: Path, text: bytes, attempt: Callable[[Files], _T]) -> _T | None:
        saved = [each for each in self._split(text) if _is_changed(each)]
        if not saved:
            return None
        splices: dict[str, list[Splice]] = defaultdict(list)
        for each in saved:
            try:
                _check_resolved(each)
                splices[each.section.path] += each.section.splices(each.text)
            except BadSection as error:
                is_marker = isinstance(error, _MarkerLeft)
                fault = (
                    PatcherError(
                        str(error), "Keep what should stay, with no markers.", Exit.DRIFTED
                    )
                    if is_marker
                    else PatcherError(str(error), "Correct it.")
                )
                raise _ErrorAt(fault, file, text, each.line(error.line)) from None
        contents = {each.section.path: each.section.content for each in saved}
        for path, own in splices.items():
            if any(one.overlaps(other) for one, other in pairwise(sorted(own))):
                raise PatcherError(f"Two edits of {path} overlap.", "Make one at a time.")
        try:
            return attempt({path: spliced(contents[path], splices[path]) for path in splices})
        except PatcherError as error:
            if line := _likely_line(error.message, saved):
                raise _ErrorAt(error, file, text, line) from None
            raise

    def _split(self, text: bytes) -> list[_Saved]:
        if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise PatcherError("The file was saved as UTF-16.", "Save it as UTF-8.")
        if self._is_bare:
            return [_Saved(self._sections[0], text, [*range(1, len(lines_of(text)) + 1)])]
        own = {line.strip() for each in self._sections for line in lines_of(each.text)}
        found: dict[int, list[tuple[int, bytes]]] = {0: []}
        index = 0
        for number, line in enumerate(lines_of(text.removeprefix(codecs.BOM_UTF8)), 1):
            ours = None if line.strip() in own else _OUR_LINE.match(line)
            if not ours:
                found[index].append((number, line))
            elif ours[1] and 0 < int(ours[1]) <= len(self._sections):
                found.setdefault(index := int(ours[1]) - 1, [])
        if lost := [heading for at, heading in enumerate(self._headings) if at not in found]:
            raise PatcherError(
                "A line that says which code follows is gone.",
                f"Put it back above that code:\n  {lost[0].decode().strip()}",
            )
        return [
            _Saved(section, b"".join(line for _, line in found[at]), [n for n, _ in found[at]])
            for at, section in enumerate(self._sections)
        ]


class _ErrorAt(PatcherError):
    def __init__(self, error: PatcherError, file: Path, text: bytes, line: int) -> None:
        quoted = b"".join(lines_of(text)[line - 1 : line]).strip().decode(errors="replace")
        problem = f"{file.name}, line {line}: {error.message.rstrip('.')}."
        super().__init__(f"{problem}\n  {line} | {quoted[:200]}", error.hint, error.code)
        self.line = line


class _MarkerLeft(BadSection):
    pass


def _ours(line: str) -> bytes:
    """A file's name or a note must not end the comment."""
    return (_OURS + " ".join(line.split()) + "\n").encode(errors="replace")


def _opened(section: Section) -> bytes:
    return section.text if section.conflict is None else section.conflict


def _is_changed(saved: _Saved) -> bool:
    def plain(text: bytes) -> bytes:
        return text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").removesuffix(b"\n")

    return saved.section.conflict is not None or plain(saved.text) != plain(saved.section.text)


def _check_resolved(saved: _Saved) -> None:
    if saved.section.conflict is not None:
        own = {line.strip() for line in lines_of(saved.section.text)}  # as under a heading
        for number, line in enumerate(lines_of(saved.text), 1):
            if _MARKER.fullmatch(line) and line.strip() not in own:
                raise _MarkerLeft("a conflict's marker is left", number)


def _likely_line(message: str, saved: Sequence[_Saved]) -> int | None:
    """The first changed line with a name that an error quotes."""
    for name in _QUOTED_NAME.findall(message):
        word = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()))
        for each in saved:
            lines = lines_of(each.text)
            for number in changed_lines(each.section.text, each.text):
                if number <= len(lines) and word.search(lines[number - 1]):
                    return each.line(number)
    return None


def _first_line_to_see(text: bytes) -> int | None:
    if found := re.search(rb"^<{7} ", text, re.MULTILINE):
        return text.count(b"\n", 0, found.start()) + 1
    found = re.search(_PLACE_NOTE.format(r"(\d+)").encode(), text)
    return int(found[1]) if found else None


def _at_line(command: str, line: int | None) -> str:
    """Any other command may be a script that takes only the file."""
    is_known = os.path.basename(command) in _TAKE_A_LINE
    return f"{command} +{line}" if line and is_known else command


def _with_way_back(
    raised: PatcherError | OSError | KeyboardInterrupt, file: Path, again: str
) -> PatcherError:
    if isinstance(raised, KeyboardInterrupt):
        raised = PatcherError("Interrupted.", "Nothing was written.", Exit.INTERRUPTED)
    error = explained(raised)
    resume = f"{again} --resume {shlex.quote(str(file))}"
    hint = f"{error.hint}\nYour text is kept. To go back to it:\n  {resume}"
    return PatcherError(error.message, hint, error.code)
