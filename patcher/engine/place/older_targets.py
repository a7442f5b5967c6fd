"""A build for ES5 runs where newer syntax is an error, though Node here would pass it."""

from collections.abc import Iterable

from patcher.bundlers.lowered_syntax import is_for_es5, newer_syntax
from patcher.engine.link.patched_statements import stretches
from patcher.engine.locate.copies import skip_advice
from patcher.engine.locate.misses import Drift
from patcher.splices import Splice
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import parse


def check_target(module: Module, splices: Iterable[Splice]) -> None:
    """For splices that were carried here from another build. Raises Drift."""
    for stretch in stretches(module, splices) if is_for_es5(module.code) else ():
        old = parse(module.code[stretch.start : stretch.end])
        if newer := newer_syntax(parse(stretch.code)) - newer_syntax(old):
            raise Drift(
                f"{module.path} is built for ES5, and the change would bring newer syntax into it: "
                f"{', '.join(sorted(newer)).replace('_', ' ')}\n{skip_advice(module.path)}"
            )
