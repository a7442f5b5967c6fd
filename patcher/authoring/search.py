"""Every match of a selector in a package, as plain values."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import msgspec

from patcher.bundle.clues import PARAMETER
from patcher.bundle.definitions import definitions, enclosing_definitions
from patcher.bundle.scripts import Bundle
from patcher.bundle.selector import Match, Selector
from patcher.bundlers.lazy_modules import lazy_starter
from patcher.bundlers.numbered_names import original_name
from patcher.bundlers.source_labels import source_at
from patcher.engine.actions import Action
from patcher.engine.compiling import Edit
from patcher.engine.locate.nearest import excerpt
from patcher.engine.locate.units import jobs_in, minified_jobs_in, targets_of
from patcher.patchfile.schema import EditTable
from patcher.syntax.edit.code import Code
from patcher.syntax.match.matcher import Spelling
from patcher.syntax.parse.literals import string_value
from patcher.syntax.parse.module import Module
from patcher.syntax.scope.named import function_of

_SHORTEST_PART = 4  # of a name; fewer letters are in too many names to suggest one
_MAX_NAMES = 40  # to look up in one file, each of which takes a parse
_AROUND = 50  # bytes of a long line, on each side of the match
_WORD_START = re.compile(rb"[\w$]*\Z")
_WORD_END = re.compile(rb"[\w$]*")

Modules = Callable[[list[bytes]], Iterator[Module]]  # those that hold one of these words


class FoundCode(msgspec.Struct, frozen=True):
    file: str
    line: int
    offset: int
    function: str | None
    source: str | None
    text: str
    captures: dict[str, str]
    context: str  # the match in its line


def search(selector: Selector, bundle: Bundle, keeps_files: bool = False) -> list[FoundCode]:
    """What matches in any spelling. A lone word or string that has no match may be part of one.

    With `keeps_files`, the large files stay parsed, for a caller that goes on to read them.
    """
    modules = partial(_modules, bundle, keeps_files)
    hits = list(_matches(selector, modules))
    lone = selector.find[0].nodes[0] if selector.find else None
    if lone and selector == Selector(selector.find) and lone.kind == "identifier":
        return hits or list(_definitions(lone.name, modules))
    if lone and not hits and (text := string_value(lone)):
        return list(_matches(selector._replace(find=(), text=text), modules))
    return hits or list(_once_unfolded(selector, modules))


def _modules(bundle: Bundle, keeps_files: bool, needles: list[bytes]) -> Iterator[Module]:
    for path in bundle.holding(needles):
        yield bundle.module(path)
        if not (keeps_files and bundle.is_packed(path)):
            bundle.release(path)


def _matches(selector: Selector, modules: Modules) -> Iterator[FoundCode]:
    for module in modules(selector.needles_for(Spelling.ANY)):
        for match in selector.matches(module, Spelling.ANY):
            yield _hit(module, match, (match.text or match.node).start)


def _once_unfolded(selector: Selector, modules: Modules) -> Iterator[FoundCode]:
    edit = Edit(0, selector, Action("replace", Code("$MATCH")), (), EditTable())
    words = [word for pattern in selector.find for word in pattern.firm_words(False)[:1]]
    for module in modules(selector.needles if selector.picks_definitions else words):
        is_picked = selector.picks_definitions
        for job in jobs_in(edit, module) if is_picked else minified_jobs_in(edit, module):
            view = job.view(module)
            for target in targets_of(edit, job, view):
                yield _hit(module, target.match, view.offset(target.match.node.start))


def _definitions(part: str, modules: Modules) -> Iterator[FoundCode]:
    """Those whose name holds this: `HANDSHAKE_TIMEOUT`, or `handshakeTimeout` with a capital."""
    spellings = sorted({part.encode(), (part[0].upper() + part[1:]).encode()})
    for module in modules(spellings) if len(part) >= _SHORTEST_PART else ():
        offsets = (at for spelling in spellings for at in module.occurrences(spelling))
        names = {original_name(_word_at(module.code, at)) for at in offsets}
        for name in sorted(names)[:_MAX_NAMES]:
            for node in definitions(module, name):
                yield _hit(module, Match(node, {}), node.start)


def _word_at(code: bytes, at: int) -> str:
    head, tail = _WORD_START.search(code[max(at - 200, 0) : at]), _WORD_END.match(code, at)
    assert head and tail, "both match the empty string"
    return (head[0] + tail[0]).decode()


def _hit(module: Module, match: Match, offset: int) -> FoundCode:
    captures = {
        name: excerpt(nodes[0], 80, through=nodes[-1]) if nodes else ""
        for name, nodes in match.captures.items()
        if name[0] == "$" and not PARAMETER.fullmatch(name[1:])
    }
    code, at = match.node.code, match.text or match.node
    text = _plain(code[at.start : at.end]) if match.text else excerpt(match.node)
    before = code[max(at.start - _AROUND, 0) : at.start].rpartition(b"\n")[2].lstrip()
    after = b"" if text.endswith("…") else code[at.end : at.end + _AROUND].partition(b"\n")[0]
    context = _plain(before) + text + _plain(after.rstrip())
    place = module.path, module.line(offset), offset
    return FoundCode(*place, _function(match), source_at(module, offset), text, captures, context)


def _plain(code: bytes) -> str:
    return re.sub(r"\s+", " ", code.decode(errors="replace"))


def _function(match: Match) -> str | None:
    """The function around the match, or failing that the class or variable."""
    around = list(enclosing_definitions(match.node))
    functions = [name for name, node in around if function_of(node) or lazy_starter(node)]
    return functions[0] if functions else around[-1][0] if around else None
