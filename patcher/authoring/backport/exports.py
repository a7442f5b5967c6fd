"""The exports that a change adds to one of the package's entry files."""

import posixpath
from collections.abc import Iterator

from patcher.authoring.backport.declarations import SourceFile
from patcher.authoring.backport.needs import Needs
from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.rendering import Rendered
from patcher.authoring.backport.sources import SourceTree
from patcher.bundle.scripts import Bundle
from patcher.patchfile.writing import Table


def export_edits(
    before: SourceFile, new: SourceTree, bundle: Bundle, needs: Needs
) -> Iterator[Table]:
    """An entry that has all of this file's exports would get its new ones, in a rebuild."""
    after = new.file(before.path)
    names = sorted(after.exports.keys() - before.exports.keys())
    whole = [f"* from {s}" for s in after.exports_all_of if s not in before.exports_all_of]
    if not (names or whole) or not before.exports:
        return
    offered = {entry: bundle.links(entry).exports.keys() for entry in _entries(bundle)}
    entries = [entry for entry, exports in offered.items() if before.exports.keys() <= exports]
    own = [entry for entry in entries if before.exports.keys() == offered[entry]]
    found = {name: new.export(after, name) for name in names if entries}
    meanings = {n: m for n, m in found.items() if m and not isinstance(m, SourceFile)}
    if entries and (whole or not own or len(meanings) < len(names) or "default" in names):
        raise CannotCarry(f"it adds {', '.join([*names, *whole])} to what {entries[0]} exports")
    for entry in own:
        code = Rendered(f"export {{ {', '.join(names)} }};", dict(meanings))
        where = {"files": entry, "find": "export { $$$ };", "count": 1}
        yield {**where, "after": code.text, "imports": needs.imports(code, [entry], b"\t")}


def _entries(bundle: Bundle) -> list[str]:
    manifest = bundle.manifest("package.json")
    named = _strings([manifest.get(key) for key in ("main", "module", "exports")])
    return sorted({*map(posixpath.normpath, named)} & {*bundle.scripts})


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
