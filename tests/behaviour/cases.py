"""Which cases a seed stands for.

A seed gives an endless row of drawings, each with a program, a build and a kind of edit. Each
drawing is three cases, one for each route. Options only choose from that row, so a case keeps its
id, and its place in the cache, whichever way it was asked for.
"""

import itertools
import random
import re
from dataclasses import dataclass
from pathlib import Path

from tests.behaviour.builds import BUILDS
from tests.behaviour.sources import PROGRAMS, has_classes

ROUTES = ("new", "import", "backport")
KINDS = sorted(path.stem for path in Path(__file__).parent.glob("toolchain/edits/*.cjs"))
_WITH_CLASSES = [program for program in PROGRAMS if has_classes(program)]


@dataclass(frozen=True)
class Drawing:
    seed: int
    number: int

    @property
    def id(self):
        return f"{self.seed}-{self.number}"

    @property
    def build(self):
        return self._dealt(list(BUILDS))

    @property
    def kind(self):
        return self._dealt(KINDS)

    @property
    def program(self):
        programs = _WITH_CLASSES if self.kind == "class-field" else PROGRAMS
        return random.Random(f"{self.id} program").choice(programs)

    def _dealt(self, cards):
        """From a shuffled deck, so that a short run has each card about equally often."""
        deal, position = divmod(self.number, len(cards))
        return random.Random(f"{self.seed} {deal} {cards}").sample(cards, len(cards))[position]


@dataclass(frozen=True)
class Case:
    drawing: Drawing
    route: str

    @property
    def id(self):
        return f"{self.drawing.id}-{self.route}"


def case_named(name):
    if not (found := re.fullmatch(rf"(\d+)-(\d+)-({'|'.join(ROUTES)})", name)):
        raise ValueError(f"{name} is not the id of a case, such as 1-17-new")
    return Case(Drawing(int(found[1]), int(found[2])), found[3])


def choose_cases(seeds, count, routes=ROUTES, builds=BUILDS, kinds=KINDS):
    """The first `count` cases of each seed that have one of these routes, builds and kinds."""
    for chosen, known in ((routes, ROUTES), (builds, BUILDS), (kinds, KINDS)):
        if not chosen or not set(chosen) <= set(known):
            raise ValueError(f"Choose from {', '.join(known)}")
    cases = []
    for seed in seeds:
        row = (Drawing(seed, number) for number in itertools.count())
        wanted = (each for each in row if each.build in builds and each.kind in kinds)
        cases += itertools.islice((Case(each, route) for each in wanted for route in routes), count)
    return cases
