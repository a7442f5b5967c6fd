"""The definitions that may be copies of one: those with its name, and those with its words.

Bytes are looked at first, so that a large file is parsed only where the words stand together.
"""

import math
import re
from itertools import islice

from patcher.bundle.copy import Copy
from patcher.bundle.definitions import definitions
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at, definition_at, exported_by
from patcher.bundle.units import defined_name, is_unit
from patcher.bundlers.lowered_definitions import makes_one_definition
from patcher.bundlers.mangling import has_minified, is_minified_at
from patcher.bundlers.module_references import loaded_module
from patcher.bundlers.numbered_names import ANY_SUFFIX, stem
from patcher.syntax.match.strings import plain_runs
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import Node, unparenthesized
from patcher.syntax.scope.named import value_of

_WORDS = 8  # of the longest, which are the least likely to be in other code too
# Letters from which no other code is likely to have a name too, so it needs no words beside it.
TELLING_NAME = 12
_MOST_PLACES = 3_000  # of one word in one file; a word that has more tells nothing
_GROWTH = 3  # a release seldom makes a definition longer by more than this, or a build shorter
# The share of those words that a copy has. A build loses one or two, to a folded constant or an
# inlined namespace, and a release may rewrite half.
_IN_ANOTHER_BUILD, _IN_A_LATER_RELEASE = 0.65, 0.5
_WHEN_INLINED = 1 / 3  # a minifier then drops each branch that the arguments rule out
# In readable code, only what a module exports as its default has no name.
_DEFAULT_EXPORTS = (b"export default", b"module.exports =", b"exports.default =")
_ONE_MODULE = 200_000  # bytes; a longer file is a bundle, which gives those a name too
_DEFINING = re.compile(rb"""\s*(?:=(?![=>])|[(:;,{]|extends\b)""")


class Search:
    def __init__(self, bundle: Bundle, sought: Copy) -> None:
        self._bundle = bundle
        self._sought = sought
        self._size = sought.node.end - sought.node.start
        runs = (run for word in sought.rough_words for run in plain_runs(word)[:1])
        telling = {run for run in runs if len(run) > 2 and not run.isdigit()}
        self.words = sorted(telling, key=lambda word: (-len(word), word))[:_WORDS]
        self._name = (stem(sought.name) or sought.spelled_name).encode()

    def needles(self, is_later: bool = False) -> list[bytes]:
        """A file with a copy holds one of these. A later release may have lost some words."""
        words = self.words[: 4 if is_later else 2]
        return [self._name, *words] if self._sought.name else words

    def named(self, path: str) -> list[Copy]:
        """Those with its name, as their own or as the one that they are exported under."""
        code, sought = self._bundle.read(path), self._sought
        if not self._name or self._name in (b"default", b"exports") or not self._may_define(code):
            return []
        module = self._bundle.module(path)
        found = list(definitions(module, self._name.decode(), numbered=bool(sought.name)))
        if not found and sought.name and (home := exported_by(self._bundle, module, sought.name)):
            exported = definition_at(home) if home.module is module else None
            is_required = exported and loaded_module(value_of(exported) or exported)
            found = [exported] if exported and not is_required else []
        return [copy_at(self._bundle, module, node) for node in found]

    def _may_define(self, code: bytes) -> bool:
        name = re.escape(self._name)
        whole = re.compile(rb"%s(?<![\w$]%s)(?:%s)?(?![\w$])" % (name, name, ANY_SUFFIX))
        for found in whole.finditer(code):
            if code.endswith((b" as ", b"exports."), 0, found.start()):
                return True
            if _DEFINING.match(code, found.end()) and (
                len(self._name) >= TELLING_NAME or self._share_near(code, found.start()) >= 1 / 3
            ):
                return True
        return False

    def _share_near(self, code: bytes, at: int) -> float:
        reach = _GROWTH * self._size + 100
        start, end = max(at - reach, 0), at + reach
        held = sum(code.find(word, start, end) >= 0 for word in self.words)
        return held / len(self.words) if len(self.words) > 2 else 1

    def may_be_inlined_in(self, path: str) -> bool:
        code = self._bundle.read(path)
        return sum(word in code for word in self.words) >= _WHEN_INLINED * len(self.words)

    def places(self, path: str, share: float = _IN_A_LATER_RELEASE) -> list[int]:
        """Where this share of its words stands together."""
        code = self._bundle.read(path)
        counts = {word: count for word in self.words if (count := code.count(word))}
        needed = math.ceil(share * len(self.words))
        if not counts or len(counts) < needed:
            return []
        # So many of the words cannot all be among the commonest.
        rarest = sorted(counts, key=counts.__getitem__)[: len(counts) - needed + 1]
        finder = Module(path, code)
        found = (
            at for w in rarest[:3] if counts[w] <= _MOST_PLACES for at in finder.occurrences(w)
        )
        return sorted(at for at in found if self._share_near(code, at) >= share)

    def by_words(self, path: str) -> list[Copy]:
        """Each definition, function or statement around those places that shares enough."""
        return self._around(path, self.places(path))

    def renamed(self, path: str) -> list[Copy]:
        """The same for another build of its release, where only some code can lose its name."""
        code = self._bundle.read(path)
        has_default = len(code) < _ONE_MODULE and any(each in code for each in _DEFAULT_EXPORTS)
        is_anywhere = has_default or not self._sought.name
        if not (is_anywhere or self._bundle.is_packed(path) or has_minified(code, self.words[:2])):
            return []
        places = self.places(path, _IN_ANOTHER_BUILD)
        return self._around(path, [at for at in places if is_anywhere or is_minified_at(code, at)])

    def _around(self, path: str, places: list[int]) -> list[Copy]:
        nodes: dict[tuple[int, int], Node] = {}
        for at in places:
            for node in self._bundle.module(path).tree_at(at).at(at).lineage():
                if node.end - node.start > _GROWTH * self._size + 200:
                    break
                if _is_candidate(node) and 3 * _GROWTH * (node.end - node.start) > self._size:
                    nodes.setdefault((node.start, node.end), node)
        ours = self._sought.rough_words
        copies = (copy_at(self._bundle, self._bundle.module(path), node) for node in nodes.values())
        return [
            c for c in copies if _GROWTH * len(ours & c.rough_words) >= len(ours | c.rough_words)
        ]


def _is_candidate(node: Node) -> bool:
    """A minifier moves a function or a class with one use to that place, where it has no name."""
    if node.kind in ("function_expression", "arrow_function", "generator_function", "class"):
        holder = next(
            outer for outer in islice(node.lineage(), 1, None) if unparenthesized(outer) is outer
        )
        if holder.kind == "call_expression" and makes_one_definition(node):
            return False  # what has the call's value is the class or the function
        return not is_unit(holder) or value_of(holder) is not node or defined_name(holder) is None
    return is_unit(node)
