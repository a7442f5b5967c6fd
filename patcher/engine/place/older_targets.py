"""A build for ES5 runs where newer syntax is an error, though Node here would pass it."""

from collections.abc import Iterable
from functools import cache

from patcher.bundle.scripts import Bundle
from patcher.bundlers.lowered_syntax import is_for_es5, newer_syntax
from patcher.engine.link.patched_statements import stretches
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import parse


def check_targets(bundle: Bundle, splices: Edits, copies: Iterable[str]) -> None:
    """Raises Drift. Where all that a patch changes is ES5, its author has seen that, and chosen."""
    for_es5 = cache(lambda path: path in bundle.scripts and is_for_es5(bundle.read(path)))
    for path in sorted(path for path in copies if path in splices and for_es5(path)):
        if not all(map(for_es5, splices)):
            _check_target(bundle.module(path), splices[path])


def _check_target(module: Module, splices: Iterable[Splice]) -> None:
    for stretch in stretches(module, splices):
        old = parse(module.code[stretch.start : stretch.end])
        if newer := newer_syntax(parse(stretch.code)) - newer_syntax(old):
            raise Drift(
                f"{module.path} is built for ES5, and the change would bring newer syntax into it: "
                f"{', '.join(sorted(newer)).replace('_', ' ')}\n{skip_advice(module.path)}"
            )
