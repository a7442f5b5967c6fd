"""Two versions of a definition laid side by side: term to term, and variable to variable."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from patcher.merge.sequences import Pair
from patcher.syntax.normal.terms import Term, Variable

Token = tuple[object, ...]


class Version:
    """One tree of terms, with the way up from each."""

    def __init__(self, root: Term, lasting_name: Callable[[Variable], str]) -> None:
        self.root = root
        self.lasting_name = lasting_name
        self.terms = list(root.walk())
        self.parent = {child: term for term in self.terms for child in term.children}
        self.index = {child: at for term in self.terms for at, child in enumerate(term.children)}
        self.size: dict[Term, int] = {}
        for term in reversed(self.terms):
            self.size[term] = 1 + sum(self.size[child] for child in term.children)
        self.mentions: dict[Variable, list[Term]] = defaultdict(list)
        for term in self.terms:
            if term.variable:
                self.mentions[term.variable].append(term)

    def lineage(self, term: Term) -> Iterator[Term]:
        """This term, then each one around it."""
        yield term
        while term in self.parent:
            yield (term := self.parent[term])


class Correspondence:
    """A link is exact if all under its two terms is the same code, and approximate otherwise."""

    def __init__(
        self,
        ours: Version,
        theirs: Version,
        variables: Mapping[Variable, Variable],
        tokens: tuple[Callable[[Term], Token], Callable[[Term], Token]],
    ) -> None:
        self.ours = ours
        self.theirs = theirs
        self.variables = variables
        self.links: dict[Term, Term] = {}
        self.backs: dict[Term, Term] = {}
        self.moved: set[Term] = set()  # ours, linked to a term that stands elsewhere
        self.labels: tuple[dict[Term, Token], dict[Term, Token]] = ({}, {})
        self.shapes: tuple[dict[Term, int], dict[Term, int]] = ({}, {})
        numbers: dict[object, int] = {}
        for side, version in enumerate((ours, theirs)):
            labels, shapes = self.labels[side], self.shapes[side]
            for term in reversed(version.terms):
                labels[term] = tokens[side](term)
                shape = (labels[term], *[shapes[child] for child in term.children])
                shapes[term] = numbers.setdefault(shape, len(numbers))

    def link(self, one: Term, other: Term) -> None:
        """It takes the place of any link that either has."""
        if one in self.links:
            del self.backs[self.links.pop(one)]
        if other in self.backs:
            del self.links[self.backs.pop(other)]
        self.links[one], self.backs[other] = other, one

    def is_same(self, one: Term, other: Term) -> bool:
        return self.shapes[0][one] == self.shapes[1][other]

    def has_same_label(self, one: Term, other: Term) -> bool:
        return self.labels[0][one] == self.labels[1][other]

    def is_exact(self, one: Term) -> bool:
        return one in self.links and self.is_same(one, self.links[one])

    @property
    def is_all_same(self) -> bool:
        return self.is_same(self.ours.root, self.theirs.root)

    def in_place(self, one: Term) -> list[Pair]:
        """The indexes of the children of `one` that are linked to its counterpart's, in order."""
        other, index = self.links[one], self.theirs.index
        linked = ((at, child) for at, child in enumerate(one.children) if child in self.links)
        return [
            (at, index[self.links[child]])
            for at, child in linked
            if child not in self.moved and self.theirs.parent.get(self.links[child]) is other
        ]
