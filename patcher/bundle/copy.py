"""A definition at one place, and the forms in which it is compared and merged."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Protocol

from patcher.bundle.forms import AS_WRITTEN, NORMAL, READABLE, Form
from patcher.bundle.units import (
    MEMBER_KINDS,
    comments_above,
    defined_name,
    parse_unit,
    read_definition,
    statement_to_read,
    whole_statement_of,
)
from patcher.bundlers import mangling
from patcher.bundlers.build_stamps import is_build_stamp
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.dynamic_imports import as_load
from patcher.bundlers.folded_constants import with_folded_constants
from patcher.bundlers.mangling import could_be_mangled
from patcher.bundlers.module_references import ModuleReferences
from patcher.bundlers.normal_form import normal_form, readable_form
from patcher.bundlers.numbered_names import original_name, stem
from patcher.bundlers.source_labels import source_at
from patcher.splices import Splice, spliced
from patcher.syntax.edit.evaluation import is_statement
from patcher.syntax.edit.precedence import cannot_start_statement
from patcher.syntax.normal.distinct_names import with_distinct_names
from patcher.syntax.normal.indentation import indentation_at, reindented
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.reading import Reader
from patcher.syntax.normal.terms import (
    BLOCK,
    KEY,
    NAME,
    NUMBER,
    STRING,
    Comment,
    Reach,
    Term,
    Variable,
    rewritten,
)
from patcher.syntax.parse.literals import cooked, key_name, number_text, number_value, text_spans
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import FUNCTION_DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.globals import GLOBALS
from patcher.syntax.scope.named import value_of

Word = tuple[str, bytes]

# What a build leaves as it is, unlike the names of variables and the shape of statements.
_LASTING_KINDS = (KEY, STRING, NUMBER, "text", "raw", "regex")

_SLOW_TO_SEARCH = 2**18  # bytes of a file, from which finding a declaration takes a while
_MOST_ROUGH_NODES = 3_000  # its first few hundred lines say what a definition is


@dataclass(frozen=True)
class Referent:
    """What a name from outside a definition refers to."""

    name: str = ""  # as its author called it; empty if that is lost
    source: str | None = None
    specifier: str | None = None  # if it is imported
    export: str | None = None  # from there; "*" for the whole module
    value: str | None = None  # the code of a constant that a build may fold
    is_assigned: bool = False
    is_global: bool = False


class Surroundings(Protocol):
    """The code around a definition: a package's, or what a patch has kept of it."""

    def is_namespace(self, name: str) -> bool:
        """Whether `name.a` is another module's export `a`."""

    def referent(self, name: str) -> Referent: ...

    def definition(self, name: str) -> "Copy | None": ...

    def words(self, name: str) -> Collection[bytes]:
        """Some of what its definition holds."""


class Copy:
    """`node` is a definition, or failing that a module-level statement or a step of one."""

    def __init__(
        self, module: Module, node: Node, around: Surroundings, is_minified: bool | None = None
    ) -> None:
        self.module = module
        self.node = node
        self.around = around
        self.key = module.path, node.start, node.end
        self.is_minified = mangling.is_minified(node) if is_minified is None else is_minified
        self._forms: dict[Form, Term] = {}

    @property
    def place(self) -> str:
        return self.module.place(self.node.start)

    @cached_property
    def name_node(self) -> Node | None:
        return defined_name(self.node)

    @cached_property
    def spelled_name(self) -> str:
        name = self.name_node
        return (key_name(name) or name.text).decode(errors="replace") if name else ""

    @cached_property
    def name(self) -> str:
        """As its author called it, or empty."""
        name, spelled = self.name_node, self.spelled_name
        is_variable = name is not None and (name.kind == "identifier" or spelled[0] == "#")
        if spelled in ("default", "exports") or (is_variable and self.has_mangled(spelled)):
            return ""
        return original_name(spelled)

    @property
    def title(self) -> str:
        return self.name or self.spelled_name or "the statement"

    @cached_property
    def source(self) -> str | None:
        return source_at(self.module, self.node.start)

    @property
    def is_member(self) -> bool:
        return self.node.kind in MEMBER_KINDS

    @property
    def keyword(self) -> str:
        """That of a variable's declaration."""
        declaration = self.node.parent if self.node.kind == "variable_declarator" else None
        return declaration.children[0].name if declaration else ""

    def has_mangled(self, name: str) -> bool:
        return self.is_minified and could_be_mangled(name) and name not in GLOBALS

    @cached_property
    def extent(self) -> Node:
        """Its whole statement, if that holds nothing else."""
        return whole_statement_of(self.node)

    @cached_property
    def start(self) -> int:
        """Where its text starts, with the comments above it."""
        comments = self.leading_comments
        return comments[0].start if comments else self.extent.start

    @cached_property
    def leading_comments(self) -> tuple[Comment, ...]:
        return () if self.is_minified else comments_above(self.extent)

    def text(self, splices: Iterable[Splice] = ()) -> bytes:
        """As code that parses alone, with no indentation and with line feeds."""
        code, extent = self.module.code, self.extent
        text = spliced(code, splices, self.start, extent.end).replace(b"\r\n", b"\n")
        text = reindented(text, indentation_at(code, self.start), b"")
        if (
            self.name_node
            and self.name_node.field == "left"
            and self.name_node.kind == "identifier"
        ):  # in a lazy module
            at = self.node.start - self.start
            return text[:at] + b"var " + text[at:] + b";" * (extent is self.node)
        if (
            extent.kind in (*FUNCTIONS, "class")
            and not self.name_node
            and extent.kind not in FUNCTION_DECLARATIONS
            and not self.is_member
        ):
            return b"export default (%s);" % text
        if extent.kind == "variable_declarator":
            return b"%s %s;" % (self.keyword.encode(), text)
        if self.is_member or is_statement(extent):
            return text
        return b"(%s);" % text if cannot_start_statement(text) else text + b";"

    def laid_out(self) -> bytes:
        """Its text, and for minified code as a person would have written that."""
        return lay_out(self.text(), self.is_member) if self.is_minified else self.text()

    @cached_property
    def written(self) -> Term:
        """Raises Unreadable."""
        root = read_definition(self.node)
        root.comments = self.leading_comments
        return rewritten(root, ModuleReferences(self.around.is_namespace).rule)

    @cached_property
    def outer(self) -> dict[str, Variable]:
        """The variables from outside it, by name."""
        variables = self.written.variables
        return {v.name: v for v in variables if v.reach in (Reach.OUTER, Reach.PATH)}

    def form(self, form: Form) -> Term:
        if form not in self._forms:
            self._forms[form] = self.in_form(self.written, form)
        return self._forms[form]

    def in_form(self, root: Term, form: Form) -> Term:
        """For any code that stands in its place."""
        if form == AS_WRITTEN:
            return root
        if form == READABLE:
            return readable_form(root)
        if form.namespaces:
            root = rewritten(root, ModuleReferences(form.namespaces.__contains__).rule)
        values = {name: self.around.referent(name).value for name in form.constants}
        return normal_form(with_folded_constants(rewritten(root, as_load), values), self._is_fixed)

    def as_statement(self) -> "Copy":
        """With what it assigns to as a part of its code."""
        whole = Copy(self.module, self.node, self.around, self.is_minified)
        root = Term(BLOCK, [Reader(self.node).term(statement_to_read(self.node))])
        whole.written = rewritten(root, ModuleReferences(self.around.is_namespace).rule)
        return whole

    def changed(self, splices: Iterable[Splice], around: Surroundings | None = None) -> "Copy":
        """Itself with these splices. Raises Unreadable."""
        return copy_of_text(
            self.text(splices), around or self.around, self.is_member, self.is_minified
        )

    def _is_fixed(self, variable: Variable) -> bool:
        return not self.around.referent(variable.name).is_assigned

    @cached_property
    def words(self) -> Counter[Word]:
        if len(self.module.code) < _SLOW_TO_SEARCH or NORMAL in self._forms:
            return words_in(self.form(NORMAL))
        # Knowing which outer variables stay fixed only moves words, so none is looked up.
        return words_in(normal_form(rewritten(self.written, as_load), lambda _: False))

    @cached_property
    def rough_words(self) -> frozenset[bytes]:
        """Its strings and property names, read off its tree. That is quicker than `words`."""
        found = set()
        root = (self.name_node and value_of(self.node)) or self.node
        for node in islice(root.walk(), _MOST_ROUGH_NODES):
            if node.kind in ("property_identifier", "regex_pattern") or "shorthand" in node.kind:
                found.add(node.text)
            elif node.kind in ("string", "template_string"):
                found.update(cooked(node.code[start:end]) for start, end in text_spans(node))
            elif (number := number_value(node)) is not None and number > 1:  # `!0` is no number
                found.add(number_text(number))
        return frozenset(word for word in found if word and not is_build_stamp(word))

    def lasting_name(self, variable: Variable) -> str:
        """What another build is likely to call this variable too, or nothing."""
        if variable.reach is Reach.PATH:
            return chunk_stem(variable.name)
        name = variable.name.rpartition(".")[2]
        # A bundler calls a default export after its file, and its users call it what they like.
        is_default = name == "default" or stem(name).endswith("_default")
        is_lost = is_default or self.has_mangled(name.removesuffix(":"))
        return "" if is_lost else name if name in GLOBALS else stem(name)


def words_in(root: Term) -> Counter[Word]:
    found: Counter[Word] = Counter()
    for term in root.walk():
        if term.kind in _LASTING_KINDS and term.text and not is_build_stamp(term.text):
            found[STRING if term.kind in ("text", "raw") else term.kind, term.text] += 1
        elif term.variable and term.variable.name in GLOBALS and term.variable.reach is Reach.OUTER:
            found[NAME, term.variable.name.encode()] += 1
    return found


def copy_of_text(
    text: bytes, around: Surroundings, is_member: bool = False, is_minified: bool = False
) -> Copy:
    """For what `Copy.text` gave. Raises Unreadable."""
    node = parse_unit(text, is_member)
    return Copy(Module("", node.code), node, around, is_minified)


def lay_out(text: bytes, is_member: bool = False) -> bytes:
    node = parse_unit(text, is_member)
    readable = with_distinct_names(readable_form(Reader(node).term(statement_to_read(node))))
    printer, statement = Printer(), whole_statement_of(node)
    body = printer.statements(readable.children if readable.kind == BLOCK else [readable])
    exported = statement.code[statement.start : statement_to_read(node).start]
    return b" ".join(
        [*exported.split(), body + b";" * (statement.get("value") is not None and not is_member)]
    )
