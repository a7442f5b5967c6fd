"""Code as a tree of terms: what it says, without its layout, quotes, braces and parentheses.

A term remembers where it came from, so that code which a merge leaves alone keeps its bytes.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from patcher.syntax.parse.tree import Node

# Terms are walked by recursion, and a chain of `else if` or of `+` nests as deep as it is long.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 8_000))

NAME, KEY, STRING, NUMBER, WORD = "name", "key", "string", "number", "word"
FUNCTION, BLOCK = "function", "block"
LITERALS = (STRING, NUMBER, WORD)
JUMPS = ("return", "throw", "break", "continue")
LOOPS = ("for", "each", "do")
# These have any number of children, and every other kind has a fixed number.
LISTS = frozenset(
    [BLOCK, "arguments", "array", "object", "parameters", "members", "cases", "declaration"]
) | {",", "template"}


class Reach(Enum):
    LOCAL = auto()  # declared in the definition; labels and `#private` names too
    OUTER = auto()  # declared around it, imported, or a global
    SELF = auto()  # the definition's own name
    PATH = auto()  # a string that names another script of the package


class Variable:
    """One binding. Two mentions mean the same binding if they have the same object."""

    __slots__ = ("keyword", "name", "reach")

    def __init__(self, name: str, reach: Reach, keyword: str = "") -> None:
        self.name = name
        self.reach = reach
        self.keyword = keyword

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Comment(NamedTuple):
    text: bytes
    start: int  # in its own file
    is_after: bool  # it follows the term, on the same line


class Term:
    """Never changed once it is in a tree."""

    __slots__ = (
        "children",
        "comments",
        "is_verbatim",
        "kind",
        "node",
        "origin",
        "spelling",
        "text",
        "variable",
    )

    def __init__(
        self,
        kind: str,
        children: Iterable["Term"] = (),
        text: bytes = b"",
        node: Node | None = None,
        spelling: str = "",
        variable: Variable | None = None,
    ) -> None:
        self.kind = kind
        self.children = tuple(children)
        self.text = text
        self.spelling = spelling  # what a build may change without a word, as `const` to `var`
        self.variable = variable
        self.node = node  # where it came from
        self.is_verbatim = node is not None  # the node's bytes can stand for it
        self.origin: Term | None = None  # the term that a merge made this one from
        self.comments: tuple[Comment, ...] = ()

    def respelled(self, children: Iterable["Term"]) -> "Term":
        """The same code, with children that mean what its own do."""
        parts = tuple(children)
        if len(parts) == len(self.children) and all(map(_is, parts, self.children)):
            return self
        return self._copy(parts)

    def edited(self, children: Iterable["Term"] | None = None) -> "Term":
        """Other code that was made from this. The caller may still set its label."""
        term = self._copy(self.children if children is None else tuple(children))
        term.is_verbatim, term.origin = False, self.origin or self
        return term

    def in_place_of(self, old: "Term") -> "Term":
        """This term as the meaning of the bytes that `old` came from."""
        term = self._copy(self.children)
        term.node, term.is_verbatim = old.node, old.is_verbatim
        term.comments = old.comments or self.comments
        return term

    def _copy(self, children: tuple["Term", ...]) -> "Term":
        term = Term(self.kind, children, self.text, self.node, self.spelling, self.variable)
        term.is_verbatim, term.comments = self.is_verbatim, self.comments
        return term

    def walk(self, enter: Callable[["Term"], bool] | None = None) -> Iterator["Term"]:
        """This term and those under it, in source order."""
        stack = [self]
        while stack:
            yield (term := stack.pop())
            if term.children and (enter is None or enter(term)):
                stack += reversed(term.children)

    def own_code(self) -> Iterator["Term"]:
        """The terms that run as part of the function around this one."""
        return self.walk(lambda term: term.kind not in (FUNCTION, "members"))

    @property
    def variables(self) -> Iterator[Variable]:
        """One for each mention."""
        return (term.variable for term in self.walk() if term.variable)

    @property
    def is_absent(self) -> bool:
        return self.kind == "absent"

    def is_word(self, word: bytes) -> bool:
        return self.kind == WORD and self.text == word

    def __repr__(self) -> str:
        label = self.variable.name if self.variable else self.text.decode(errors="replace")
        return f"({' '.join(filter(None, [self.kind, label, *map(repr, self.children)]))})"


def _is(one: Term, other: Term) -> bool:
    return one is other


def absent() -> Term:
    """What stands for an optional part that is not there."""
    return Term("absent")


def word(text: bytes) -> Term:
    return Term(WORD, text=text)


def mention(variable: Variable) -> Term:
    return Term(NAME, variable=variable)


def same(one: Term, other: Term) -> bool:
    """Whether two terms of one tree are the same code, with the same variables."""
    if one is other:
        return True
    label = one.kind, one.text, one.spelling, one.variable
    return label == (other.kind, other.text, other.spelling, other.variable) and all_same(
        one.children, other.children
    )


def all_same(
    ones: "tuple[Term, ...] | list[Term]", others: "tuple[Term, ...] | list[Term]"
) -> bool:
    return len(ones) == len(others) and all(map(same, ones, others))


def rewritten(term: Term, rule: Callable[[Term], Term]) -> Term:
    """With a rule that keeps the meaning applied to each term, from the leaves up."""
    if term.children:
        term = term.respelled([rewritten(child, rule) for child in term.children])
    return rule(term)


def substituted(term: Term, new: Callable[[Term], Term | None]) -> Term:
    """With each outermost term for which `new` gives another replaced by that."""
    if (found := new(term)) is not None:
        return found
    children = [substituted(child, new) for child in term.children]
    return term if all(map(_is, children, term.children)) else term.edited(children)


def targets(pattern: Term) -> Iterator[Term]:
    """The names that a parameter list, a destructuring or a plain target binds or assigns."""
    if pattern.kind == NAME:
        yield pattern
    elif pattern.kind in ("object", "array", "parameters", "declaration", "spread"):
        for child in pattern.children:
            yield from targets(child)
    elif pattern.kind in ("pair", "default", "declarator"):
        yield from targets(pattern.children[pattern.kind == "pair"])


def assigned_in(root: Term) -> Iterator[Variable]:
    """Once for each assignment. A declaration is none."""
    for term in root.walk():
        is_loop = term.kind == "each" and term.children[0].kind != "declaration"
        if is_loop or term.kind in ("assign", "update"):
            yield from (name.variable for name in targets(term.children[0]) if name.variable)


def with_parts(term: Term, new: Callable[[Term], Term | None]) -> Term:
    """Like `substituted`, for a rewrite that moves code: the bytes around it no longer say all."""
    if (found := new(term)) is not None:
        return found
    changed = term.respelled([with_parts(child, new) for child in term.children])
    if changed is not term:
        changed.is_verbatim = False
    return changed


def with_part(term: Term, old: Term, new: Term) -> Term:
    return term if old is new else with_parts(term, lambda part: new if part is old else None)


def duplicate(term: Term) -> Term:
    """The same code for a second place, where it has no bytes of its own."""
    children = map(duplicate, term.children)
    return Term(term.kind, children, term.text, None, term.spelling, term.variable)


def with_comments(steps: list[Term], comments: tuple[Comment, ...]) -> list[Term]:
    """The statements that another has become, with its comments on the first."""
    if not steps or not comments:
        return steps
    first = steps[0]._copy(steps[0].children)
    first.comments = tuple(dict.fromkeys([*comments, *first.comments]))
    return [first, *steps[1:]]


def path_to(root: Term, wanted: Term) -> list[Term]:
    """From `root` down to `wanted`, or nothing if that is not there."""
    if root is wanted:
        return [root]
    paths = (path_to(child, wanted) for child in root.children)
    return next(([root, *path] for path in paths if path), [])
