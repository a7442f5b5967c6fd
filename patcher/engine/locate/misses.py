"""Why a selector found nothing, with the nearest code that almost matched."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import islice

from patcher.bundle.clues import needles_of
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Match, Selector
from patcher.bundlers.source_labels import source_at
from patcher.engine.locate.nearest import dense_spots, excerpt, nearest_code, nearest_name
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node

# A hint is worth a moment: so many files are ranked by their words, and the best are compared.
_FILES_TO_RANK, _FILES_TO_COMPARE = 1_000, 4

SKIP_ADVICE = re.compile(r'name it in the patch: skip = "(.*)"')


class Drift(Exception):
    """A patch does not fit this package."""

    def __init__(self, reason: str, explanations: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.explanations = tuple(explanations)  # why each candidate was taken or left


def unreachable(one: Copy, host: Copy, how: str) -> Drift:
    return Drift(
        f"{one.title} has a copy in {host.title} at {host.place}, which {how}\n"
        f"{skip_advice(host.module.path)}"
    )


def skip_advice(path: str) -> str:
    return f'To leave that file as it is, name it in the patch: skip = "{path}"'


def quoted(code: str, width: int = 70) -> str:
    text = " ".join(code.split())
    return f"`{text if len(text) <= width else text[: width - 1] + '…'}`"


def described(selector: Selector) -> str:
    parts = [" or ".join(quoted(pattern.text) for pattern in selector.find)] * bool(selector.find)
    if selector.text:
        parts.append(f"the text {quoted(selector.text.decode())}")
    if selector.picks_definitions:
        parts.append(f"inside {_definition(selector)}" if parts else _definition(selector))
    return " ".join(parts)


def _definition(selector: Selector) -> str:
    clues = " and ".join(quoted(clue.text, 40) for clue in selector.has)
    return selector.inside or f"the definition that has {clues}"


def explain_copy(selector: Selector, module: Module, copy: Node) -> str:
    where = f"the copy of {_definition(selector)} at {module.place(copy.start)}"
    if selector.within and (
        found := next(selector._replace(within=()).matches_in(module, copy), None)
    ):
        return _not_enclosed(selector, module, found, f" in {where}")
    found = next(_anywhere(selector).matches_in(module, copy, Spelling.ANY), None)
    if found and (selector.follows or selector.precedes):
        return _not_beside(module, found, f" in {where}")
    if selector.text:
        return f"no string holds the text {quoted(selector.text.decode())} in {where}"
    return f"`find` has no match in {where}{_nearest(selector, [(module, copy)])}"


def explain_package(selector: Selector, bundle: Bundle, globs: Sequence[str] | None) -> str:
    def first(loose: Selector) -> tuple[Module, Match] | None:
        modules = map(bundle.module, bundle.holding(loose.needles, globs))
        return next(((m, found) for m in modules for found in loose.matches(m)), None)

    if not bundle.holding([b""], globs):
        return f"`files` selects no script: {', '.join(globs)}" if globs else "there is no script"
    if selector.source and (hit := first(selector._replace(source=None))):
        module, found = hit
        actual = source_at(module, found.node.start) or module.path
        place = module.place(found.node.start)
        return f"`source` has no match in {selector.source}\nnearest: {place}, from {actual}"
    if selector.has and not first(Selector(has=selector.has, inside=selector.inside)):
        return _explain_clues(selector, first)
    if selector.picks_definitions:
        if hit := first(Selector(inside=selector.inside, has=selector.has)):
            return explain_copy(selector, hit[0], hit[1].node)
        return (
            f"`inside` finds no definition of {selector.inside}{_renamed(selector, bundle, globs)}"
        )
    if selector.within and (hit := first(selector._replace(within=()))):
        return _not_enclosed(selector, *hit, "")
    if (selector.follows or selector.precedes) and (hit := first(_anywhere(selector))):
        return _not_beside(*hit, "")
    if selector.text:
        return f"no string holds {described(selector)}"
    for text in filter(None, (string_value(pattern.nodes[0]) for pattern in selector.find)):
        if hit := first(Selector(text=text)):
            return (
                f"`find` has no match for {described(selector)}\n{hit[0].place(hit[1].node.start)} "
                "has it inside a longer string or a template, which `text` selects"
            )
    scopes = ((module, None) for module in _likely_modules(selector, bundle, globs))
    return f"`find` has no match for {described(selector)}{_nearest(selector, scopes)}"


def _explain_clues(
    selector: Selector, first: Callable[[Selector], tuple[Module, Match] | None]
) -> str:
    named = Selector(inside=selector.inside)
    for clue in selector.has:
        if (needles_of([clue]) or selector.inside) and not first(named._replace(has=(clue,))):
            return f"no definition of {named.inside or 'any name'} has {quoted(clue.text)}"
    return f"no one definition has all of {', '.join(quoted(c.text, 40) for c in selector.has)}"


def _anywhere(selector: Selector) -> Selector:
    return selector._replace(follows=None, precedes=None)


def _not_beside(module: Module, found: Match, where: str) -> str:
    nearest = f"{module.place(found.node.start)}: {excerpt(found.node)}"
    return f"no match has the neighbours in `follows` and `precedes`{where}\nnearest: {nearest}"


def _not_enclosed(selector: Selector, module: Module, found: Match, where: str) -> str:
    nearest = f"{module.place(found.node.start)}: {excerpt(found.node)}"
    return f"`within` encloses no match of {described(selector)}{where}\nnearest: {nearest}"


def _nearest(selector: Selector, scopes: Iterable[tuple[Module, Node | None]]) -> str:
    places = list(scopes)
    misses = [miss for pattern in selector.find if (miss := nearest_code(pattern, places))]
    return f"\nnearest: {max(misses).place}: {max(misses).excerpt}" if misses else ""


def _likely_modules(
    selector: Selector, bundle: Bundle, globs: Sequence[str] | None
) -> Iterator[Module]:
    """The files in which the pattern's words stand closest together."""

    def density(path: str) -> int:
        module = Module(path, bundle.read(path))
        spots = (dense_spots(module, pattern, 0, len(module.code)) for pattern in selector.find)
        return max((best[0][0] for best in spots if best), default=0)

    words = [word for pattern in selector.find for word in pattern.words[:3]]
    bundle.index(words)
    rarest = sorted(filter(None, (bundle.holding([word], globs) for word in words)), key=len)
    paths = sorted(
        {path for holders in rarest[:2] for path in holders}, key=bundle.sizes.__getitem__
    )
    return map(bundle.module, nlargest(_FILES_TO_COMPARE, paths[:_FILES_TO_RANK], key=density))


def _renamed(selector: Selector, bundle: Bundle, globs: Sequence[str] | None) -> str:
    name = selector.inside or ""
    half = max(len(name) // 2, 3)
    holders = bundle.holding([name[:half].encode(), name[-half:].encode()], globs)
    close = nearest_name(name, map(bundle.read, islice(holders, 200)))
    if close is None:
        return ""
    other = Selector(inside=close)
    for module in map(bundle.module, bundle.holding(other.needles, globs)):
        for copy in other.copies(module):
            return f"\nnearest: {module.place(copy.start)}: {excerpt(copy, 100)}"
    return ""
