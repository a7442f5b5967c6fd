"""The code that uses a definition. Where its users have copies, it has one too."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import Neighbourhood
from patcher.bundle.units import is_unit, unit_around
from patcher.bundlers.chunk_names import chunk_stem
from patcher.bundlers.numbered_names import SURE_SUFFIX
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.tree import Node
from patcher.syntax.scope.bindings import REFERENCES

# Letters from which a name is sought in every file, and not only in those that import its own.
_RARE_NAME = 8
_LONGEST_SUFFIX = 6  # bytes of a number and a dot, as in `Level$12.`
_IMPORT = re.compile(rb"""import\b([^"'`;]*+)["'`]([^"'`\n]*)""")


class Use(NamedTuple):
    user: Copy
    name: str  # what it calls the definition


def uses_of(bundle: Bundle, one: Copy) -> Iterator[Use]:
    """Those in its own file first. Other files of minified code are left out."""
    name = one.name_node
    if name is None or one.is_member or (name.kind != "identifier" and not _is_export(name)):
        return
    seen = {one.key}
    for path, words in _places_to_look(bundle, one):
        module = bundle.module(path)
        for at in sorted(at for word in words for at in module.mentions(word, SURE_SUFFIX)):
            use = module.tree_at(at).at(at)
            if use.children or use.kind not in (*REFERENCES, "property_identifier"):
                continue
            unit = unit_around(use)
            if not is_unit(unit) or (path, unit.start, unit.end) in seen:
                continue
            around = Neighbourhood(bundle, module, unit)
            spelled = use.parent.name if use.field == "property" and use.parent else use.name
            user = Copy(module, unit, around)
            with suppress(Unreadable):
                home = around.home(spelled) if spelled in user.outer else None
                if home and home.module is one.module and _is_declaration_of(home.name, name):
                    seen.add(user.key)
                    yield Use(user, spelled)


def readers_of(bundle: Bundle, holder: bytes, key: bytes) -> Iterator[Use]:
    """The code that reads `holder.key`, by its spelling: a bundler may number the holder's name."""
    before = re.compile(rb"%s(?:\$?\d+)?\.\Z" % re.escape(holder))
    for path in bundle.holding([b"." + key]):
        module = bundle.module(path)
        for at in module.mentions(key):
            if before.search(module.code, max(at - len(holder) - _LONGEST_SUFFIX, 0), at):
                unit = unit_around(module.tree_at(at).at(at))
                if is_unit(unit):
                    user = Copy(module, unit, Neighbourhood(bundle, module, unit))
                    yield Use(user, holder.decode())


def _is_export(name: Node) -> bool:
    return name.parent is not None and name.parent.text == b"exports." + name.text


def _is_declaration_of(declared: Node, name: Node) -> bool:
    """A lazy module declares a variable at one place, and defines it at another."""
    return declared.start == name.start or (name.field == "left" and declared.text == name.text)


def _places_to_look(bundle: Bundle, one: Copy) -> Iterator[tuple[str, set[bytes]]]:
    """Each file that may use it, with what that file would call it."""
    path, word = one.module.path, one.spelled_name.encode()
    yield path, {word}
    exports = bundle.links(path).exports
    aliases = {alias for alias, local in exports.items() if local == one.spelled_name}
    is_commonjs = not exports and b"exports" in one.module.code
    if not aliases and not is_commonjs:
        return
    for other in bundle.holding(_needles_of_importers(one, aliases)):
        if other == path or (bundle.is_packed(other) and not one.is_minified):
            continue
        if is_commonjs and bundle.has_any(other, [word]):
            yield other, {word}
        elif any(_may_import(bundle, other, alias, path) for alias in aliases):
            # `all.t` could be anything's property.
            as_property = aliases if len(word) > 3 and b"* as" in bundle.read(other) else ()
            names = {*_imported_as(bundle, other, aliases, path), *as_property}
            yield other, {name.encode() for name in names}


def _needles_of_importers(one: Copy, aliases: set[str]) -> list[bytes]:
    if not aliases and len(one.name) >= _RARE_NAME:
        return [one.name.encode()]
    rare = (alias for alias in aliases if len(alias) >= _RARE_NAME)
    return [name.encode() for name in (chunk_stem(one.module.path), *rare)]


def _imported_as(bundle: Bundle, importer: str, aliases: set[str], path: str) -> Iterator[str]:
    """A rare name counts from any file, since one in between may pass it on."""
    links = bundle.links(importer)
    own = {specifier for specifier in links.specifiers if specifier.startswith(".")}
    for (specifier, alias), local in links.imported_from(own):
        if not local or alias not in aliases:
            continue
        if len(alias) >= _RARE_NAME or bundle.target(importer, specifier) == path:
            yield local


def _may_import(bundle: Bundle, importer: str, alias: str, path: str) -> bool:
    """A chunk exports under names such as `t`, which any code holds. This saves parsing it."""
    if alias == "default":
        return path in bundle.imported_by(importer)
    if len(alias) >= _RARE_NAME:
        return bundle.has_any(importer, [alias.encode()])
    word = re.compile(rb"(?<![\w$])%s(?![\w$])|\*" % re.escape(alias.encode()))
    file, imports = chunk_stem(path).encode(), _IMPORT.finditer(bundle.read(importer))
    return any(file in found[2] and word.search(found[1]) for found in imports)
