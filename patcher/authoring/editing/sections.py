"""One piece of a file as the editor shows it, and the splices for what is saved."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from operator import attrgetter

from patcher.authoring.deriving.draft import lasting_text
from patcher.authoring.hand_edits import as_saved_like
from patcher.bundle.copy import Copy, copy_of_text
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, whole_statement_of
from patcher.bundlers.wrappers import is_module_body
from patcher.engine.locate.misses import Drift
from patcher.engine.place.whole_units import insertion_splices, removal_splices
from patcher.merge.change import Change
from patcher.merge.conflicts import Conflicts
from patcher.merge.merging import merge
from patcher.merge.sequences import differences
from patcher.merge.text import lines_of
from patcher.splices import Splice, spliced
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.linking import place_for_import
from patcher.syntax.edit.rewrite import line_break
from patcher.syntax.normal.indentation import indentation_at, reindented
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node, parse
from patcher.syntax.parse.typed import gains_syntax_error

_JAVASCRIPT = (".js", ".mjs", ".cjs")


class BadSection(Exception):
    def __init__(self, problem: str, line: int) -> None:
        """`line` counts from the start of the section."""
        super().__init__(problem)
        self.line = line


@dataclass
class Section:
    """Whole lines of a file, or all of it, as they are."""

    path: str
    content: bytes  # of the whole file
    start: int
    end: int
    title: str
    notes: list[str] = field(default_factory=list)
    marked_line: int | None = None  # of `text`, where the place that was given is
    conflict: bytes | None = None  # to open in place of `text`

    @cached_property
    def text(self) -> bytes:
        return self.content[self.start : self.end]

    @property
    def is_whole_file(self) -> bool:
        return self.end - self.start == len(self.content)

    def holds(self, other: "Section") -> bool:
        return self.path == other.path and self.start <= other.start and other.end <= self.end

    def splices(self, saved: bytes) -> list[Splice]:
        """Raises BadSection."""
        saved = as_saved_like(saved, self.text or line_break(self.content), self.path)
        if self.text and not self.text.endswith(b"\n"):  # an editor ends the last line
            saved = saved.removesuffix(b"\n").removesuffix(b"\r")
        splices = [Splice(self.start, self.end, 0, saved)]
        if self.is_whole_file:
            self._check_file(saved)
        elif self.path.endswith(_JAVASCRIPT) and not parse(self.text).has_error:
            _check_parses(self.text, saved, Form.STATEMENTS)
        return splices

    def _check_file(self, saved: bytes) -> None:
        if self.path.endswith(_JAVASCRIPT) and not parse(self.content).has_error:
            _check_parses(self.content, saved, Form.STATEMENTS)
        elif self.path.endswith(".json") and _json_error(self.content) is None:
            if error := _json_error(saved):
                raise BadSection(f"it is not JSON: {error.msg}", error.lineno)
        elif gains_syntax_error(self.path, self.content, saved):
            problem = "the code no longer parses, at this edit or a later one"
            raise BadSection(problem, changed_lines(self.content, saved)[0])


@dataclass(kw_only=True)
class Definition(Section):
    """Without its indentation, and laid out if it is minified."""

    copy: Copy
    bundle: Bundle

    @classmethod
    def of(cls, copy: Copy, bundle: Bundle) -> "Definition":
        module = copy.module
        title = f"{copy.title} in {module.path}{', laid out' * copy.is_minified}"
        span = copy.start, copy.extent.end
        return cls(module.path, module.code, *span, title, copy=copy, bundle=bundle)

    @cached_property
    def text(self) -> bytes:
        return lasting_text(self.copy) + b"\n"

    @property
    def is_whole_file(self) -> bool:
        return False

    def splices(self, saved: bytes) -> list[Splice]:
        copy, saved = self.copy, as_saved_like(saved, b"\n", self.path)
        if copy.is_member:
            saved = saved.strip().removesuffix(b",")
            is_property = copy.node.parent is not None and copy.node.parent.kind == "object"
            _check_parses(self.text, saved, Form.PROPERTIES if is_property else Form.MEMBERS)
            imports: list[Node] = []
        else:
            _check_parses(self.text, saved, Form.STATEMENTS)
            imports = [node for node in parse(saved).parts if node.kind == "import_statement"]
        code = spliced(saved, (Splice(n.start, n.end, 0, b"") for n in imports)).strip()
        try:
            return [*self._for_imports(imports), *self._for_code(code)]
        except Conflicts as conflicts:
            problem = f"the change does not fit {self.path}: {conflicts.found[0].reason}"
        except (Drift, Unreadable) as error:
            problem = f"the change does not fit {self.path}: {error}"
        raise BadSection(problem, changed_lines(self.text, saved)[0])

    def _for_imports(self, imports: Sequence[Node]) -> list[Splice]:
        if not imports:
            return []
        if not self.bundle.is_esm(self.path):
            raise Drift("it is a CommonJS file, so write `require` in place of `import`")
        at, follows = place_for_import(self.bundle.links(self.path), is_esm=True)
        newline = line_break(self.content)
        text = newline.join(node.text.removesuffix(b";") + b";" for node in imports)
        return [Splice(at, at, -1, newline + text if follows else text + newline)]

    def _for_code(self, code: bytes) -> list[Splice]:
        copy = self.copy
        if not code:
            return removal_splices([copy.node])
        indentation = indentation_at(self.content, self.start)
        own = self.content[self.start : self.end]
        is_as_in_file = reindented(self.text[:-1], b"", indentation) == own.replace(b"\r\n", b"\n")
        if is_as_in_file and not copy.is_minified:
            text = reindented(code, b"", indentation).replace(b"\n", line_break(self.content))
            return [Splice(self.start, self.end, 0, text)]
        before, itself, after = (b"", code, b"") if copy.is_member else self._split(code)
        anchor = self._outermost()
        return [
            *(insertion_splices(anchor, before, is_after=False) if before else ()),
            *(self._merged(itself) if itself else removal_splices([copy.node])),
            *(insertion_splices(anchor, after, is_after=True) if after else ()),
        ]

    def _split(self, code: bytes) -> tuple[bytes, bytes, bytes]:
        """What was added above it, the statement that is still itself, and what was added below."""
        statements = [node for node in parse(code).parts if node.kind != "empty_statement"]
        if len(statements) > 1 and self.copy.name_node:
            statements = [n for n in statements if self._name_in(n) == self._shown.spelled_name]
        if not statements and self.copy.name_node:
            raise Drift(f"{self.copy.title} is gone from it. To delete that, leave nothing else")
        if not statements:
            return b"", b"", b""
        words = self.text.split()
        node = max(
            statements, key=lambda n: SequenceMatcher(None, words, n.text.split()).quick_ratio()
        )
        earlier = [each.end for each in parse(code).parts if each.end <= node.start]
        start = max(earlier, default=0)  # the comments above it are its own
        return code[:start].strip(), code[start : node.end].strip(), code[node.end :].strip()

    def _name_in(self, statement: Node) -> str | None:
        try:
            return self._read(statement.text).spelled_name
        except Unreadable:
            return None

    @cached_property
    def _shown(self) -> Copy:
        return self._read(self.text)

    def _read(self, text: bytes) -> Copy:
        copy = self.copy
        return copy_of_text(text.strip(), copy.around, copy.is_member, copy.is_minified)

    def _merged(self, text: bytes) -> Sequence[Splice]:
        """The change from what was shown to what was saved, in the file's own bytes."""
        shown, saved = self._shown, self._read(text)
        if (shown.extent.kind == "export_statement") != (saved.extent.kind == "export_statement"):
            raise Drift("`export` cannot be changed here. Add an `export { ... }` below it")
        if shown.spelled_name != saved.spelled_name:
            raise Drift(f"{shown.title} cannot be renamed here")
        return merge(Change(shown, saved), self.copy, attrgetter("name"), is_strict=True).splices

    def _outermost(self) -> Copy:
        """The unit beside which new statements go."""
        if is_statement(self.copy.extent):
            return self.copy
        around = (node for node in self.copy.node.lineage() if is_unit(node))
        node = next((n for n in around if _is_module_level(n)), self.copy.node)
        return copy_at(self.bundle, self.copy.module, node)


def _is_module_level(unit: Node) -> bool:
    statement = next(n for n in whole_statement_of(unit).lineage() if is_statement(n))
    return is_module_body(statement.parent)


def changed_lines(old: bytes, new: bytes) -> list[int]:
    """Those of `new`. There is at least one."""
    gaps = differences(*([line.strip() for line in lines_of(side)] for side in (old, new)))
    spans = (range(gap.other_start, max(gap.other_end, gap.other_start + 1)) for gap in gaps)
    return [index + 1 for span in spans for index in span] or [1]


def _check_parses(old: bytes, new: bytes, form: Form) -> None:
    opening, closing, _ = form.value
    node: Node = parse(opening + new + closing)
    if not node.has_error:
        return
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    # The parser may give up on much more than the fault, which is likely in a line that changed.
    first, last = (node.code.count(b"\n", 0, at) + 1 for at in (node.start, node.end))
    changed = changed_lines(old, new)
    near = min(changed, key=lambda line: max(first - line, line - last, 0))
    raise BadSection("the code does not parse", first if first in changed else near)


def _json_error(text: bytes) -> json.JSONDecodeError | None:
    try:
        json.loads(text.decode("utf-8-sig", errors="replace"))
    except json.JSONDecodeError as error:
        return error
    return None


def whole_file(path: str, content: bytes) -> Section:
    return Section(path, content, 0, len(content), path)


def lines_around(path: str, content: bytes, start: int, end: int) -> Section:
    first = content.rfind(b"\n", 0, start) + 1
    last = content.find(b"\n", max(end - 1, start)) + 1 or len(content)
    line = content.count(b"\n", 0, first) + 1
    return Section(path, content, first, last, f"{path}:{line}")


def without_nested(sections: Sequence[Section]) -> list[Section]:
    """No two share a byte. Of two that do, the one that holds the other stays, or the first."""
    kept: list[Section] = []
    for section in sorted(sections, key=lambda each: each.start - each.end):
        others = (each for each in kept if each.path == section.path)
        holder = next((o for o in others if o.start < section.end and section.start < o.end), None)
        if holder:
            holder.notes += [note for note in section.notes if note not in holder.notes]
        else:
            kept.append(section)
    return [section for section in sections if any(section is each for each in kept)]
