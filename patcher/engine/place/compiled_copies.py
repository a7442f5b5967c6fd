"""A source file that a package ships is often not what runs: its compiled copy is."""

import posixpath
import re
from collections.abc import Container, Iterable, Sequence

from patcher.bundle.listing import is_nested, is_selected
from patcher.bundle.scripts import Bundle
from patcher.engine.locate.misses import Drift, skip_advice
from patcher.store.store import Store
from patcher.syntax.scope.links import resolved

_SOURCES = (".ts", ".tsx", ".mts", ".cts", ".jsx")
_TYPINGS = re.compile(r"\.d\.[cm]?ts$")


def compiled_copies(bundle: Bundle, store: Store, source: str) -> list[str]:
    """The scripts of its name whose source map names it, or that lie where it would be built."""
    if not source.endswith(_SOURCES) or _TYPINGS.search(source):
        return []
    own = posixpath.splitext(source)[0]
    name, tail = posixpath.basename(own), own.partition("/")[2] or own

    def is_built_from_it(script: str) -> bool:
        source_map = store.base_if_there(f"{script}.map")
        if source_map is None:
            return f"/{posixpath.splitext(script)[0]}".endswith(f"/{tail}")
        listed_sources = re.search(rb'"sources"\s*:\s*(\[[^\]]*\])', source_map)
        names = re.findall(
            r'"([^"]*)"', listed_sources[1].decode(errors="replace") if listed_sources else ""
        )
        return any(
            f"/{each}".endswith(f"/{tail}{posixpath.splitext(source)[1]}")
            or resolved(script, f"./{each}") == source
            for each in names
        )

    namesakes = (
        path for path in bundle.scripts if posixpath.basename(path).partition(".")[0] == name
    )
    return [path for path in namesakes if not is_nested(path) and is_built_from_it(path)]


def check_compiled_copies(
    bundle: Bundle,
    store: Store,
    sources: Iterable[str],
    changed: Container[str],
    skip: Sequence[str],
) -> None:
    """Raises Drift."""
    for source in sorted(sources):
        for path in compiled_copies(bundle, store, source):
            if path not in changed and not (skip and is_selected(path, skip)):
                raise Drift(
                    f"{source} has a compiled copy in {path}, which the patch does not change\n"
                    f"{skip_advice(path)}"
                )
