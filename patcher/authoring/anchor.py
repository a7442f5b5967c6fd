"""The selectors of one edit, as sketches of the code that they were drawn from."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from patcher.authoring.homes import Home, matches
from patcher.authoring.landmarks import is_landmark
from patcher.authoring.sketch import Hole, HoleName, Sketch, anonymous
from patcher.authoring.unstable import is_unstable, lasting_name
from patcher.authoring.variables import Variable, hole_name
from patcher.bundlers.numbered_names import original_name
from patcher.patchfile.writing import Table
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES


class Anchor(NamedTuple):
    home: Home
    find: Sketch | None  # None for the definition itself
    names: Mapping[Variable, str] = {}  # the captured variables
    carried: tuple[Node, ...] = ()  # the parts of the match that the code repeats
    has: tuple[Sketch, ...] = ()
    within: tuple[Sketch, ...] = ()
    follows: Sketch | None = None
    precedes: Sketch | None = None

    @property
    def node(self) -> Node:
        node = self.find.root if self.find else self.home.definition
        assert node, "only a definition is selected without a pattern"
        return node

    @property
    def sketches(self) -> list[Sketch]:
        every = (self.find, *self.has, *self.within, self.follows, self.precedes)
        return [sketch for sketch in every if sketch]

    def showing(self, *nodes: Node) -> "Anchor":
        return self._replace(find=self.find and self.find.showing(*nodes))

    def naming(self, variable: Variable) -> "Anchor":
        name = variable.as_parameter(self.home.definition)
        name = name or variable.capture_name(self.names.values())
        return self._replace(names={variable: name, **self.names})

    def spelling(self, reference: Node) -> str | None:
        if name := self.names.get(Variable.of(reference)):
            return name
        if is_unstable(reference):
            return None
        # A pattern's `log` is one variable, so `log` and `log$1` cannot both be it.
        plain = lasting_name(reference)
        shown = (node for sketch in self.sketches for node in sketch.shown)
        others = (n.name for n in shown if n.kind in REFERENCES and n.name != reference.name)
        is_shared = plain != reference.name and plain in map(original_name, others)
        return None if is_shared else plain

    def hole_names(self) -> HoleName:
        """A hole in a part that the code repeats needs a name."""
        named: dict[Hole, str] = {}

        def learn(hole: Hole) -> str:
            if any(part.holds(hole.node) for part in self.carried):
                named[hole] = hole_name(hole, [*self.names.values(), *named.values()])
            return ""

        if self.find and self.carried:
            self.find.text(self.spelling, learn)
        return lambda hole: named.get(hole) or anonymous(hole)

    def table(self) -> Table:
        holes, table = self.hole_names(), dict(self.home.table)
        if self.has:
            table["has"] = [*table.get("has", ()), *(s.text(self.spelling) for s in self.has)]
        if self.find:
            table["find"] = self.find.text(self.spelling, holes)
        if within := [self._with_match(s).text(self.spelling, holes) for s in self.within]:
            table["within"] = within if len(within) > 1 else within[0]
        for key, sketch in (("follows", self.follows), ("precedes", self.precedes)):
            if sketch:
                table[key] = sketch.text(self.spelling)
        return table

    def _with_match(self, outer: Sketch) -> Sketch:
        if self.find is None or self.find.root not in outer.shown:
            return outer
        return Sketch(outer.root, outer.shown | self.find.shown, outer.closed | self.find.closed)

    def rivals(self) -> int | None:
        """How many other places it selects. None if it misses its own."""
        found = [match.node for match in matches(self.table(), self.home)]
        return len(found) - 1 if any(is_same_place(node, self.node) for node in found) else None


def is_same_place(found: Node, wanted: Node) -> bool:
    return (found.start, found.end) == (wanted.start, wanted.end)


def shown_landmarks(sketch: Sketch) -> Iterator[Node]:
    return (node for node in sketch.shown if is_landmark(node))
