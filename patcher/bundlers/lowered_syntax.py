"""Compilers write newer syntax out for an older target.

options?.limit ?? 3
(_a = options === null || options === void 0 ? void 0 : options.limit) != null ? _a : 3
"""

import re
from collections import Counter
from collections.abc import Callable

from patcher.syntax.normal.logic import if_present
from patcher.syntax.normal.terms import Term, same
from patcher.syntax.parse.tree import Node

_SHORTEST_ES5 = 2_000  # bytes
# At the start of a statement, and so seldom in a comment or a string.
_ES2015 = re.compile(
    rb"(?m)(?:^[ \t]*|[;{}])(?:export )?(?:(?:const|let)(?: [\w$]+ ?[=;,]| ?[{\[])|class \w)"
)
_EXPORT = re.compile(rb"(?m)(?:^[ \t]*|[;{}])export\b")
_HELPER = re.compile(
    r"__(?:assign|awaiter|extends|generator|read|rest|spreadArray|values)"
    r"|_(?:asyncToGenerator|callSuper|classCallCheck|classPrivate\w+|createClass|createSuper"
    r"|createForOfIteratorHelper|defineProperty|extends|inherits|objectSpread"
    r"|objectWithoutProperties|slicedToArray|toConsumableArray|typeof|wrapNativeSuper)(?:Loose)?"
)
_NEWER_KINDS = {
    *("arrow_function", "lexical_declaration", "template_string", "class", "class_declaration"),
    *("spread_element", "rest_pattern", "object_pattern", "array_pattern", "assignment_pattern"),
    *("shorthand_property_identifier", "computed_property_name", "optional_chain"),
    *("await_expression", "yield_expression", "generator_function"),
    *("'async'", "'of'", "'??'", "'**'", "'??='", "'||='", "'&&='"),
}


def raising_rule(root: Term) -> Callable[[Term], Term]:
    """A rule that gives `?.` and `??` back, where a temporary variable has stood in for them."""
    mentions = Counter(root.variables)

    def rule(term: Term) -> Term:
        if term.kind != "?:" or term.children[0].kind != "==":
            return term
        test, missing, present = term.children
        tested, null = test.children
        if tested.kind != "assign" or tested.text != b"=" or not null.is_word(b"null"):
            return term
        name, value = tested.children
        variable = name.variable
        # Beside its declaration, it is set once, tested up to twice, and read once.
        if not variable or variable.keyword != "var" or mentions[variable] > 4:
            return term
        raised = if_present(value, name, present, missing)
        if missing.is_word(b"undefined"):
            raised = _method_call(value, name, present) or raised
        if raised is None or variable in set(raised.variables):
            return term
        return raised.in_place_of(term)

    return rule


def _method_call(method: Term, name: Term, chain: Term) -> Term | None:
    """`this.close?.(a)`, from `_a.call(this, a)` where `name` has been given that method."""
    if chain.kind not in (".", "[]", "call") or method.kind not in (".", "[]"):
        return None
    head, rest = chain.children
    is_call = chain.kind == "call" and head.kind == "." and head.children[1].text == b"call"
    if not (is_call and same(head.children[0], name)):
        inner = _method_call(method, name, head)
        return inner and Term(chain.kind, [inner, rest], chain.text)
    holder = method.children[0]
    if holder.children or not rest.children or not same(holder, rest.children[0]):
        return None
    return Term("call", [method, Term("arguments", rest.children[1:])], b"?")


def is_compilers_helper(name: str) -> bool:
    return bool(_HELPER.fullmatch(name))


def has_es2015(code: bytes) -> bool:
    """Beside imports and exports, which a build may leave for a bundler."""
    return bool(_ES2015.search(code))


def is_for_es5(code: bytes) -> bool:
    """Whether a script shows none of ES2015. A short one may lack that by chance."""
    return len(code) >= _SHORTEST_ES5 and not (has_es2015(code) or _EXPORT.search(code))


def newer_syntax(root: Node) -> set[str]:
    """What it has that an ES5 engine cannot parse."""
    return {node.kind.strip("'") for node in root.walk() if _is_newer(node)}


def _is_newer(node: Node) -> bool:
    if node.kind == "catch_clause":
        return node.get("parameter") is None
    if node.kind == "method_definition":
        return not (node.has("get") or node.has("set"))
    return node.kind in _NEWER_KINDS
