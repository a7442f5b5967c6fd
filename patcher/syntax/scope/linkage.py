"""What import and export statements say, as plain values that can be compared."""

from typing import NamedTuple

from patcher.syntax.parse.module import Module
from patcher.syntax.scope.bindings import declared_by
from patcher.syntax.scope.links import Imported, Links


class Linkage(NamedTuple):
    """What some import and export statements say."""

    imports: dict[str, Imported]  # by local name
    loaded: set[str]  # every specifier
    exports: dict[str, str | Imported]
    stars: set[str]


def linkage_of(links: Links) -> Linkage:
    imports = {local: found for found, local in links.imported_from(set(links.specifiers)) if local}
    for statement, specifier in links.requires:
        for declared in declared_by(statement):
            imports[declared.node.name] = Imported(specifier, "*")
        for node in statement.walk():  # `const { a, b: c } = require(...)`
            if node.kind.endswith(("pair_pattern", "identifier_pattern")):
                parts = node.parts or [node]
                imports[parts[-1].name] = Imported(specifier, parts[0].name)
    loaded = {*links.specifiers, *(specifier for _, specifier in links.requires)}
    return Linkage(imports, loaded, links.exports, set(links.exports_all_of))


def linkage_in(text: str | None) -> Linkage:
    return linkage_of(Links(Module("", (text or "").encode())))


def export_key(behind: str | Imported) -> str:
    """What a base's `names` call the definition behind an export."""
    return behind if isinstance(behind, str) else f"{behind.name} from {behind.specifier}"
