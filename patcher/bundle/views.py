"""A definition written out in a form that an edit fits, and the way back to the file's bytes.

Only the statements that an edit touches keep their new form.
"""

from collections.abc import Collection, Iterator
from itertools import count

from patcher.bundlers.folding import Span, Style, unfolded
from patcher.splices import Splice, spliced
from patcher.syntax.edit.siblings import is_braceless, list_form
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.snippet import Form
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import lookup, references


class View:
    """A definition, and the file that holds it. With no `base`, they are the real ones."""

    def __init__(self, module: Module, node: Node) -> None:
        self.module = module
        self.node = node
        self.base: View | None = None
        self._spans: list[Span] = []
        self._shift = 0

    @property
    def real(self) -> "View":
        return self.base.real if self.base else self

    def unfolded(self, style: Style) -> "View":
        return self._rewritten(*unfolded(self.node, style))

    def renamed(self, names: Collection[str]) -> "View":
        """With a name of its own for each local that is called one of these, so none is hidden."""
        node = self.node
        numbers = (n for n in count(1) if b"$%d" % n not in node.text)
        suffixes: dict[Node, int] = {}
        splices = []
        for use in (use for use in references(node) if use.name in names):
            binding = lookup(use.name, use)
            if binding and node.holds(binding.node) and binding.node.parent is not node:
                key = "" if use.kind == "identifier" else f"{use.name}:"
                text = f"{key}{use.name}${suffixes.setdefault(binding.node, next(numbers))}"
                splices.append(Splice(use.start, use.end, 0, text.encode()))
        return self._spliced(splices)

    def outlined(self, value: Node) -> "View":
        """With this value in a variable, which is set just before the value's statement."""
        statement = next(node for node in value.lineage() if list_form(node) is Form.STATEMENTS)
        name = next(b"v$%d" % n for n in count(1) if b"v$%d" % n not in self.node.text)
        braces = is_braceless(statement)
        opening = b"{" * braces + b"let %s=(%s);" % (name, value.text)
        return self._spliced(
            [
                Splice(statement.start, statement.start, 0, opening),
                Splice(value.start, value.end, 0, b" %s " % name),
                Splice(statement.end, statement.end, 0, b"}" * braces),
            ]
        )

    def _spliced(self, splices: list[Splice]) -> "View":
        node = self.node
        new = spliced(node.code, splices, node.start, node.end)
        return self._rewritten(new, [Span(node.start, node.end, 0, len(new))])

    def _rewritten(self, text: bytes, spans: list[Span]) -> "View":
        old, (start, end) = self.node, self.module.piece_at(self.node.start)
        at = old.start - start
        module = Module(
            self.module.path, old.code[start : old.start] + text + old.code[old.end : end]
        )
        around = module.tree_at(at).at(at).lineage()
        node = next((node for node in around if (node.kind, node.start) == (old.kind, at)), None)
        if node is None or node.has_error:
            raise Unreadable(f"the parser cannot follow {self.module.place(old.start)} unfolded")
        view = View(module, node)
        view.base, view._shift = self, start
        view._spans = [span._replace(start=span.start + at, end=span.end + at) for span in spans]
        view._spans.sort(key=lambda span: (span.start, -span.end))
        return view

    def offset(self, at: int) -> int:
        """Where in the real file this is, or the statement that it came from."""
        return self.base.offset(self._old(at)) if self.base else at

    def place(self, node: Node) -> str:
        return self.real.module.place(self.offset(node.start))

    def _old(self, at: int) -> int:
        shift = self._shift
        for span in _outermost(self._spans):
            if span.start <= at < span.end:
                return span.old_start
            if span.end <= at:
                shift = span.old_end - span.end
        return at + shift

    def in_file(self, splices: list[Splice]) -> list[Splice]:
        if self.base is None:
            return splices
        touched = [
            span
            for span in self._spans
            if any(s.start <= span.end and span.start <= s.end for s in splices)
        ]
        stretches = [(s.start, s.end) for s in splices] + [(s.start, s.end) for s in touched]
        refolded = [
            Splice(span.start, span.end, 0, self.base.module.code[span.old_start : span.old_end])
            for span in _outermost([span for span in self._spans if span not in touched])
        ]
        mapped = []
        for start, end in _merged(stretches):
            inside = [s for s in (*splices, *refolded) if start <= s.start and s.end <= end]
            text = spliced(self.module.code, inside, start, end)
            mapped.append(Splice(self._old(start), self._old(end), min(inside).rank, text))
        return self.base.in_file(mapped)


def _outermost(spans: list[Span]) -> Iterator[Span]:
    end = -1
    for span in spans:
        if span.start >= end:
            end = span.end
            yield span


def _merged(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
