"""The imports and exports that an edit's own code adds or takes away, which Node must then link."""

from collections.abc import Iterator, Sequence

from patcher.bundle.scripts import Bundle
from patcher.engine.link.imports import Link
from patcher.engine.link.patched_statements import Stretch
from patcher.engine.link.specifiers import check_available
from patcher.syntax.parse.module import Module
from patcher.syntax.scope.links import Links


def touched_links(bundle: Bundle, module: Module, stretches: Sequence[Stretch]) -> Iterator[Link]:
    sides = (
        b"\n".join(module.code[stretch.start : stretch.end] for stretch in stretches),
        b"\n".join(stretch.code for stretch in stretches),
    )
    old, new = (Links(Module(module.path, code)) for code in sides)
    for specifier in sorted(set(new.specifiers) - set(old.specifiers) if new.statements else ()):
        check_available(bundle, module.path, specifier)
    for imported in _imported(new) - _imported(old):
        yield Link(module.path, *imported)
    for name in old.exports.keys() - new.exports.keys():
        yield from importers(bundle, module.path, name)


def importers(bundle: Bundle, path: str, name: str) -> Iterator[Link]:
    """The static imports of this file's export."""
    for importer in bundle.holding([path.rpartition("/")[2].encode()]):
        links = bundle.links(importer)
        specifiers = {s for s in links.specifiers if bundle.target(importer, s) == path}
        for imported, _ in links.imported_from(specifiers):
            if imported.name == name:
                yield Link(importer, *imported)


def _imported(links: Links) -> set[tuple[str, str]]:
    found = links.imported_from(set(links.specifiers))
    return {imported for imported, _ in found if imported.name != "*"}
