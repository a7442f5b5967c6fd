"""A build for ES5 runs where newer syntax is an error, though Node here would pass it."""

from collections.abc import Iterable

from patcher.bundle.scripts import Bundle
from patcher.bundlers.lowered_syntax import is_for_es5, newer_syntax
from patcher.engine.link.patched_statements import stretches
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.parse.tree import parse


def check_targets(bundle: Bundle, splices: Edits, copies: Iterable[str]) -> None:
    """Raises Drift. Where all that a patch changes is ES5, its author has seen that, and chosen."""
    if all(_is_for_es5(bundle, path) for path in splices):
        return
    for path in sorted(path for path in copies if path in splices):
        if newer := brought_into_es5(bundle, path, splices[path]):
            raise Drift(
                f"{path} is built for ES5, and the change would bring newer syntax into it: "
                f"{', '.join(sorted(newer)).replace('_', ' ')}\n{skip_advice(path)}"
            )


def brought_into_es5(bundle: Bundle, path: str, splices: Iterable[Splice]) -> set[str]:
    """The newer syntax that these splices add, if the script is for ES5."""
    found: set[str] = set()
    if _is_for_es5(bundle, path):
        module = bundle.module(path)
        for stretch in stretches(module, splices):
            old = parse(module.code[stretch.start : stretch.end])
            found |= newer_syntax(parse(stretch.code)) - newer_syntax(old)
    return found


def _is_for_es5(bundle: Bundle, path: str) -> bool:
    return path in bundle.scripts and is_for_es5(bundle.read(path))
