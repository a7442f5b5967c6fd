"""From a syntax tree to terms, with each name tied to its variable. Nothing is rewritten."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest

from patcher.syntax.normal.comment_places import CommentPlaces
from patcher.syntax.normal.sameness import ends_a_chain
from patcher.syntax.normal.terms import (
    BLOCK,
    FUNCTION,
    KEY,
    NAME,
    NUMBER,
    STRING,
    WORD,
    Reach,
    Term,
    Variable,
    absent,
    mention,
)
from patcher.syntax.parse.literals import (
    cooked,
    key_name,
    number_text,
    number_value,
    string_value,
    text_spans,
)
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.snippet import Form, read
from patcher.syntax.parse.tree import DECLARATIONS, FUNCTION_DECLARATIONS, FUNCTIONS, Node
from patcher.syntax.scope.bindings import scope_names

_SCOPES = FUNCTIONS | {"class", "catch_clause", "for_statement", "for_in_statement"}
_SCOPES |= {"statement_block", "switch_body"}
_WORDS = (b"undefined", b"NaN", b"Infinity")
# These have the same children as terms and as nodes.
_PLAIN_KINDS = {
    "arguments": "arguments",
    "formal_parameters": "parameters",
    "object": "object",
    "object_pattern": "object",
    "class_body": "members",
    "switch_body": "cases",
    "spread_element": "spread",
    "rest_pattern": "spread",
    "assignment_pattern": "default",
    "computed_property_name": "computed",
    "sequence_expression": ",",
    "ternary_expression": "?:",
    "await_expression": "await",
    "expression_statement": "expression",
    "throw_statement": "throw",
    "switch_statement": "switch",
    "class_static_block": "static",
}
_LEAF_KINDS = {
    **dict.fromkeys(("true", "false", "null"), WORD),
    **dict.fromkeys(("this", "super", "import", "meta_property"), "keyword"),
    "debugger_statement": "debugger",
}


class Reader:
    """Reads one definition. A name that it does not declare is an outer variable."""

    def __init__(self, around: Node) -> None:
        self.outer: dict[str, Variable] = {}
        self._scopes: list[dict[str, Variable]] = [{}]
        self._comments = CommentPlaces(around)

    def own_name(self, *names: str) -> None:
        """The definition goes by these names. The last is the one that holds inside it."""
        variable = Variable(names[-1], Reach.SELF)
        self._scopes[0] |= dict.fromkeys(names, variable)

    def term(self, node: Node) -> Term:
        comments = self._comments.take(node)
        if node.kind in _PLAIN_KINDS:
            with self._scope(node):
                term = Term(_PLAIN_KINDS[node.kind], self._terms(node.parts), node=node)
        elif node.kind in _LEAF_KINDS:
            term = Term(_LEAF_KINDS[node.kind], text=node.text.rstrip(b"; "), node=node)
        elif rule := _RULES.get(node.kind):
            term = rule(self, node)
        else:
            raise Unreadable(f"it has {_described(node)}, which patcher cannot merge as code")
        term.comments = (*comments, *term.comments)
        return term

    def _terms(self, nodes: Iterable[Node]) -> list[Term]:
        return [self.term(node) for node in nodes if node.kind != "empty_statement"]

    def _optional(self, node: Node | None) -> Term:
        return self.term(node) if node and node.kind != "empty_statement" else absent()

    @contextmanager
    def _scope(self, node: Node) -> Iterator[None]:
        names: dict[str, Variable] = {}
        for name, keyword in scope_names(node) if node.kind in _SCOPES else ():
            parameter = self._scopes[-1].get(name.name) if keyword == "var" else None
            is_parameter = parameter is not None and parameter.keyword == "parameter"
            variable = Variable(name.name, Reach.LOCAL, keyword)
            names.setdefault(name.name, parameter if parameter and is_parameter else variable)
        self._scopes.append(names)
        yield
        self._scopes.pop()

    def _variable(self, name: str) -> Variable:
        for scope in reversed(self._scopes):
            if found := scope.get(name):
                return found
        return self.outer.setdefault(name, Variable(name, Reach.OUTER))

    def _name(self, node: Node) -> Term:
        variable = self._variable(node.name)
        if node.text in _WORDS and variable.reach is Reach.OUTER:
            return Term(WORD, text=node.text, node=node)
        return Term(NAME, node=node, variable=variable)

    def _label(self, node: Node) -> Term:
        return Term(NAME, node=node, variable=self._variable(f"{node.name}:"))

    def _number(self, node: Node) -> Term:
        if (value := number_value(node)) is None:
            return Term("bigint", text=node.text, node=node)
        return Term(NUMBER, text=number_text(value), node=node)

    def _regex(self, node: Node) -> Term:
        source, _, flags = node.text.rpartition(b"/")
        return Term("regex", text=source + b"/" + bytes(sorted(flags)), node=node)

    def _string(self, node: Node) -> Term:
        if (value := string_value(node)) is not None:
            return Term(STRING, text=value, node=node)
        is_tagged = node.field == "arguments"
        values = [part.parts[0] for part in node.parts if part.kind == "template_substitution"]
        parts = []
        for (start, end), inner in zip_longest(text_spans(node), values):
            if raw := node.code[start:end]:
                text = raw.replace(b"\r\n", b"\n") if is_tagged else cooked(raw)
                parts.append(Term("raw" if is_tagged else "text", text=text))
            parts += [self.term(inner)] if inner else []
        return Term("template", parts, node=node)

    def _parenthesized(self, node: Node) -> Term:
        inner = self.term(node.parts[0])
        return Term("()", [inner], node=node) if ends_a_chain(node) else inner

    def _key(self, node: Node) -> Term:
        name = None if node.kind == "private_property_identifier" else key_name(node)
        if name is None:
            return self.term(node)
        key = Term(KEY, text=name, node=node)
        key.comments = self._comments.take(node)
        return key

    def _member(self, node: Node) -> Term:
        holder, key = self.term(node.parts[0]), node.parts[-1]
        optional = b"?" if node.get("optional_chain") else b""
        if node.kind == "member_expression":
            return Term(".", [holder, self._key(key)], optional, node)
        return Term("[]", [holder, self.term(key)], optional, node)

    def _call(self, node: Node) -> Term:
        callee, given = self.term(node.parts[0]), node.get("arguments")
        arguments = self.term(given) if given else Term("arguments")
        kind = "new" if node.kind == "new_expression" else "call"
        optional = b"?" if node.get("optional_chain") else b""
        return Term(
            kind if arguments.kind == "arguments" else "tag", [callee, arguments], optional, node
        )

    def _array(self, node: Node) -> Term:
        items = (child for child in node.children if not child.is_token or child.kind == "','")
        return Term(
            "array", (Term("elision") if n.is_token else self.term(n) for n in items), node=node
        )

    def _pair(self, node: Node) -> Term:
        return Term("pair", [self._key(node.parts[0]), self.term(node.parts[-1])], node=node)

    def _shorthand(self, node: Node) -> Term:
        """Its key and its value share their bytes, so neither has any of its own."""
        name = node.parts[0] if node.children else node
        value = mention(self._variable(name.name))
        if node.children:
            value = Term("default", [value, self.term(node.parts[-1])])
        return Term("pair", [Term(KEY, text=name.text), value], node=node)

    def _operation(self, node: Node) -> Term:
        sign = next(child for child in node.children if child.is_token).text
        parts = self._terms(node.parts)
        if node.kind == "binary_expression":
            return Term(sign.decode(), parts, node=node)
        if node.kind == "unary_expression":
            return Term(
                "!" if sign == b"!" else "unary", parts, b"" if sign == b"!" else sign, node
            )
        if node.kind == "update_expression":
            return Term("update", parts, sign + (b"x" if node.children[0].is_token else b""), node)
        return Term("assign", parts, sign, node)

    def _yield(self, node: Node) -> Term:
        value = self._optional(next(iter(node.parts), None))
        return Term("yield", [value], b"*" * node.has("*"), node)

    def function(self, node: Node) -> Term:
        """The definition's own function or class, without its name."""
        with self._scope(node):
            self._forget(_own_name(node))
            return self._bare_function(node)

    def _forget(self, name: str) -> None:
        """A definition's inner name, as in `var X = class _X {}`, is its own name too."""
        if (found := self._scopes[-1].get(name)) and found.keyword == "const":
            del self._scopes[-1][name]

    def _bare_function(self, node: Node) -> Term:
        if node.kind in ("class", "class_declaration"):
            return self._bare_class(node)
        listed, body = node.get("parameters"), node.parts[-1]
        parameters = self.term(listed) if listed else Term("parameters", [self.term(node.parts[0])])
        block = self.term(body)
        if body.kind != "statement_block":
            block = Term(BLOCK, [Term("return", [block])])
        marks = b"async" * node.has("async") + b"*" * node.has("*")
        spelling = "arrow" if node.kind == "arrow_function" else "function"
        return Term(FUNCTION, [parameters, block], marks, spelling=spelling)

    def _bare_class(self, node: Node) -> Term:
        heritage = next((part for part in node.parts if part.kind == "class_heritage"), None)
        parent, body = self._optional(heritage and heritage.parts[0]), node.parts[-1]
        keys = (member.get("name") or member.get("property") for member in body.parts)
        private = (key.name for key in keys if key and key.kind == "private_property_identifier")
        self._scopes.append({name: Variable(name, Reach.LOCAL, "private") for name in private})
        members = self.term(body)
        self._scopes.pop()
        return Term("class", [parent, members])

    def _function_value(self, node: Node) -> Term:
        with self._scope(node):
            name, bare = node.get("name"), self._bare_function(node)
            if name:
                return Term("named", [self._name(name), bare], node=node)
        bare.node, bare.is_verbatim = node, True
        return bare

    def _declared_function(self, node: Node) -> Term:
        name = self._name(node.parts[0])
        with self._scope(node):
            kind = "declared class" if node.kind == "class_declaration" else "hoisted"
            return Term(kind, [name, self._bare_function(node)], node=node)

    def _method(self, node: Node) -> Term:
        key = self._key(node.get("name") or node)
        with self._scope(node):
            return Term("method", [key, self._bare_function(node)], method_marks(node), node)

    def _field(self, node: Node) -> Term:
        parts = [self._key(node.parts[0]), self._optional(node.get("value"))]
        return Term("field", parts, b"static" * node.has("static"), node)

    def _block(self, node: Node) -> Term:
        if node.kind != "statement_block":
            return Term(BLOCK, self._terms([node]))
        with self._scope(node):
            return Term(BLOCK, self._terms(node.parts), node=node)

    def _body(self, node: Node) -> Term:
        return self.term(node) if node.kind == "statement_block" else self._block(node)

    def _declaration(self, node: Node) -> Term:
        keyword = " ".join(child.name for child in node.children if child.is_token)
        # `using` does more than bind, so it is no mere spelling.
        text = keyword.encode() if "using" in keyword else b""
        return Term("declaration", self._terms(node.parts), text, node, keyword)

    def _declarator(self, node: Node) -> Term:
        parts = [self.term(node.parts[0]), self._optional(node.get("value"))]
        return Term("declarator", parts, node=node)

    def _if(self, node: Node) -> Term:
        test, yes, *rest = node.parts
        parts = [self.term(test), self._body(yes)]
        return Term(
            "if", [*parts, self._body(rest[0].parts[0]) if rest else Term(BLOCK)], node=node
        )

    def _for(self, node: Node) -> Term:
        with self._scope(node):
            head = [self._clause(node.get(f)) for f in ("initializer", "condition", "increment")]
            return Term("for", [*head, self._body(node.parts[-1])], node=node)

    def _clause(self, node: Node | None) -> Term:
        term = self._optional(node)
        if term.kind == "declaration":
            term.is_verbatim = False  # its bytes hold the head's semicolon
        return term

    def _for_each(self, node: Node) -> Term:
        with self._scope(node):
            target, *_, values, body = node.parts
            first = self.term(target)
            if keywords := [child.name for child in node.children if child.field == "kind"]:
                text = " ".join(keywords).encode() if "using" in keywords else b""
                declared = Term("declarator", [first, absent()])
                first = Term("declaration", [declared], text, spelling=" ".join(keywords))
            is_awaited = node.children[1].text == b"await"
            marks = b"await " * is_awaited + (b"of" if node.has("of") else b"in")
            return Term("each", [first, self.term(values), self._body(body)], marks, node)

    def _do(self, node: Node) -> Term:
        return Term("do", [self._body(node.parts[0]), self.term(node.parts[1])], node=node)

    def _jump(self, node: Node) -> Term:
        value = self._optional(next(iter(node.parts), None))
        return Term(node.kind.removesuffix("_statement"), [value], node=node)

    def _labeled(self, node: Node) -> Term:
        name = f"{node.parts[0].name}:"
        self._scopes.append({name: Variable(name, Reach.LOCAL, "label")})
        parts = [self._label(node.parts[0]), self._body(node.parts[1])]
        self._scopes.pop()
        return Term("label", parts, node=node)

    def _case(self, node: Node) -> Term:
        test = self._optional(node.get("value"))
        body = self._terms(part for part in node.parts if part.field == "body")
        return Term("case", [test, Term(BLOCK, body)], node=node)

    def _try(self, node: Node) -> Term:
        finalizer = node.get("finalizer")
        parts = [node.parts[0], node.get("handler"), finalizer and finalizer.parts[0]]
        return Term("try", [self._optional(part) for part in parts], node=node)

    def _catch(self, node: Node) -> Term:
        with self._scope(node):
            parts = [self._optional(node.get("parameter")), self.term(node.parts[-1])]
            return Term("catch", parts, node=node)


def method_marks(method: Node) -> bytes:
    words = (word for child in method.children if child.is_token for word in child.text.split())
    return b" ".join(word for word in words if word in (b"static", b"get", b"set"))


def _own_name(node: Node) -> str:
    name = node.get("name")
    return name.name if name else ""


def _described(node: Node) -> str:
    if node.kind.startswith("jsx"):
        return "JSX"
    return "a syntax error" if node.has_error else f"a {node.kind.replace('_', ' ')}"


_RULES: dict[str, Callable[[Reader, Node], Term]] = {
    **dict.fromkeys(("identifier", "undefined", "private_property_identifier"), Reader._name),
    "statement_identifier": Reader._label,
    "number": Reader._number,
    "regex": Reader._regex,
    **dict.fromkeys(("string", "template_string"), Reader._string),
    "parenthesized_expression": Reader._parenthesized,
    "property_identifier": Reader._key,
    **dict.fromkeys(("member_expression", "subscript_expression"), Reader._member),
    **dict.fromkeys(("call_expression", "new_expression"), Reader._call),
    **dict.fromkeys(("array", "array_pattern"), Reader._array),
    **dict.fromkeys(("pair", "pair_pattern"), Reader._pair),
    "shorthand_property_identifier": Reader._shorthand,
    "shorthand_property_identifier_pattern": Reader._shorthand,
    "object_assignment_pattern": Reader._shorthand,
    **{
        f"{kind}_expression": Reader._operation
        for kind in ("binary", "unary", "update", "assignment", "augmented_assignment")
    },
    "yield_expression": Reader._yield,
    **dict.fromkeys(FUNCTIONS | {"class"}, Reader._function_value),
    **dict.fromkeys(FUNCTION_DECLARATIONS | {"class_declaration"}, Reader._declared_function),
    "method_definition": Reader._method,
    "field_definition": Reader._field,
    "statement_block": Reader._block,
    **dict.fromkeys(DECLARATIONS | {"using_declaration"}, Reader._declaration),
    "variable_declarator": Reader._declarator,
    "if_statement": Reader._if,
    **dict.fromkeys(("for_statement", "while_statement"), Reader._for),
    "for_in_statement": Reader._for_each,
    "do_statement": Reader._do,
    **dict.fromkeys(("return_statement", "break_statement", "continue_statement"), Reader._jump),
    "labeled_statement": Reader._labeled,
    **dict.fromkeys(("switch_case", "switch_default"), Reader._case),
    "try_statement": Reader._try,
    "catch_clause": Reader._catch,
}


def parse_expression(code: str) -> Node:
    if not (nodes := read(code.encode(), Form.EXPRESSION)):
        raise Unreadable(f"`{code}` is no expression")
    return nodes[0]
