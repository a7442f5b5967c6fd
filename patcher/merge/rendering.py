"""Code that a change adds whole, with the names that it must have in another file."""

from collections.abc import Callable

from patcher.bundle.copy import Copy
from patcher.bundle.units import statement_to_read
from patcher.bundlers.lowered_syntax import newer_syntax
from patcher.splices import Splice
from patcher.syntax.edit.precedence import lacks_semicolon
from patcher.syntax.normal.distinct_names import with_distinct_names
from patcher.syntax.normal.indentation import dedented_comment
from patcher.syntax.normal.printing import Printer
from patcher.syntax.normal.reading import Reader, parse_expression
from patcher.syntax.normal.terms import (
    BLOCK,
    Reach,
    Term,
    Variable,
    duplicate,
    mention,
    substituted,
)
from patcher.syntax.parse.tree import parse


def rendered(
    copy: Copy,
    name: str,
    spell: Callable[[Variable], str],
    is_packed: bool,
    is_statement: bool = False,
) -> bytes:
    """As a statement that exports nothing. A definition is called `name`.

    With `is_statement`, one such as `Pool.prototype.close = ...` keeps what it assigns to.
    """
    if is_statement and copy.written.kind == "definition":
        copy = copy.as_statement()
    # What it assigns to, as in `exports.close = ...`, is not there to be found.
    target = copy.name_node.parent.name if copy.name_node and copy.name_node.parent else ""
    outer = {v: v.name if v.name == target else spell(v) for v in copy.outer.values()}
    is_as_written = all(variable.name == code for variable, code in outer.items())
    if is_as_written and _is_declared_as(copy, name) and not is_packed:
        text = copy.text([Splice(copy.extent.start, statement_to_read(copy.node).start, 0, b"")])
        return text + b";" * lacks_semicolon(parse(text).parts[-1])

    def new(term: Term) -> Term | None:
        variable = term.variable
        if variable is None or variable.reach is Reach.LOCAL:
            return None
        if variable.reach is not Reach.OUTER:
            return mention(Variable(outer.get(variable, name), variable.reach))
        node = parse_expression(outer[variable])
        return duplicate(Reader(node).term(node))

    root = with_distinct_names(substituted(copy.written, new))
    keyword = copy.keyword or ("const" if newer_syntax(copy.node) else "var")  # for ES5
    return _printed(root, name, keyword, is_packed)


def _is_declared_as(copy: Copy, name: str) -> bool:
    own = copy.name_node
    is_variable = own is not None and own.kind == "identifier" and own.name == name
    return is_variable or copy.written.kind != "definition"


def _printed(root: Term, name: str, keyword: str, is_packed: bool) -> bytes:
    printer = Printer(is_packed)
    if root.kind == BLOCK:
        return printer.statements(root.children)
    [value] = root.children
    comments = (
        b"" if is_packed else b"".join(dedented_comment(c.text) + b"\n" for c in root.comments)
    )
    if root.spelling.startswith("declared"):
        return comments + printer.function(value, name.encode())
    declarator = Term("declarator", [mention(Variable(name, Reach.SELF)), value])
    return comments + printer.text(Term("declaration", [declarator], spelling=keyword))
