"""Fitting one patch to a package: its sites, and the splices that put it in every one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from patcher.engine.bundle import Bundle
from patcher.engine.drift import Drift, described
from patcher.engine.imports import Importer, Link
from patcher.engine.names import NameCheck
from patcher.engine.patch import Edit, Patch
from patcher.engine.targets import Found, Target, targets
from patcher.splices import Splice, spliced
from patcher.store.ledger import Edits
from patcher.syntax.module import Module, Unreadable
from patcher.syntax.scope import declared_by
from patcher.syntax.slots import DoesNotFit


class Fit(NamedTuple):
    targets: list[Target]
    splices: Edits  # by path
    links: frozenset[Link]


def upstream_evidence(patch: Patch, bundle: Bundle) -> str | None:
    """What shows that the package has its own fix, if all of it is there."""
    globs = patch.definition.files
    seen = []
    for selector in patch.evidence:
        # One match is enough, so the minified giants go last.
        modules = map(
            bundle.module,
            sorted(bundle.holding(selector.needles, globs), key=bundle.sizes.__getitem__),
        )
        places = (m.place(found.node.start) for m in modules for found in selector.matches(m))
        if (place := next(places, None)) is None:
            return None
        seen.append(f"{described(selector)} at {place}")
    return ", and ".join(seen) or None


def fit(patch: Patch, edits: list[Edit], bundle: Bundle, others: Mapping[str, Edits]) -> Fit:
    """Raises Drift. `others` has the splices of other patches by path, to share their imports."""
    found: list[Target] = []
    for edit in edits:
        try:
            found += targets(edit, bundle, patch.definition.files)
        except (Drift, Unreadable) as error:
            raise Drift(f"edit {edit.number}: {error}") from None
    importer = Importer(bundle, others)
    by_path: dict[str, list[Target]] = defaultdict(list)
    for target in found:
        if target.found is Found.TO_DO:
            by_path[target.module.path].append(target)
    splices = {path: _file_splices(group, importer, bundle) for path, group in by_path.items()}
    merged = {
        path: tuple(sorted({*splices.get(path, ()), *importer.splices.get(path, ())}))
        for path in sorted({*splices, *importer.splices})
    }
    return Fit(found, {path: s for path, s in merged.items() if s}, frozenset(importer.links))


def _file_splices(group: list[Target], importer: Importer, bundle: Bundle) -> list[Splice]:
    module = group[0].module
    made: list[tuple[Edit, Splice]] = []
    injected, removed = set[str](), set[str]()
    # Inner matches go first, so that an outer replacement carries them along in its captures.
    for target in sorted(group, key=lambda t: (t.match.node.end, -t.match.node.start)):
        try:
            names = _names(target, importer)
            made += _carry_out(target, names, made)
        except (Drift, Unreadable) as error:
            raise Drift(f"edit {target.edit.number}: {error}") from None
        except DoesNotFit as error:
            raise Drift(f"edit {target.edit.number}: at {target.place}, {error}") from None
        injected |= {names.get(name, name) for name in target.edit.action.code.names}
        if target.edit.action.verb == "replace":
            removed |= {binding.node.name for binding in declared_by(target.match.node)}
    splices = list(_joined(module, made))
    check = NameCheck(
        module, [*splices, *importer.splices.get(module.path, ())], bundle.is_esm(module.path)
    )
    try:
        check.check_injected(injected)
        check.check_removed(sorted(removed))
    except Drift as error:
        numbers = " or ".join(map(str, sorted({target.edit.number for target in group})))
        raise Drift(f"edit {numbers}: {error}") from None
    return splices


def _names(target: Target, importer: Importer) -> dict[str, str]:
    """What the code's names are called at this site."""
    edit, match = target.edit, target.match
    names = {name: nodes[0].name for name, nodes in match.captures.items() if name[0] != "$"}
    for wanted in edit.imports:
        if wanted.name in edit.action.code.names:
            names[wanted.name] = importer.local_name(
                wanted, target.module, edit.action.place(match)
            )
    return names


def _carry_out(
    target: Target, names: dict[str, str], made: list[tuple[Edit, Splice]]
) -> list[tuple[Edit, Splice]]:
    """The target's splices. A replacement takes those inside its match out of `made`."""
    edit, node = target.edit, target.match.node
    inner, beside = list[tuple[Edit, Splice]](), list[tuple[Edit, Splice]]()
    while edit.action.verb == "replace" and made and made[-1][1].end >= node.start:
        owner, splice = made.pop()
        is_inside = node.start < splice.end and splice.start < node.end
        is_same = (splice.start, splice.end) == (node.start, node.end)
        (inner if is_inside and not is_same else beside).append((owner, splice))
    carried = set[Splice]()

    def text_of(start: int, end: int) -> bytes:
        carried.update(within := [s for _, s in inner if start <= s.start and s.end <= end])
        return spliced(node.code, within, start, end)

    own = edit.action.splices(target.match, names, text_of)
    left = [(owner, s) for owner, s in inner if s not in carried and owner is not edit]
    return [*reversed(beside), *left, *((edit, splice) for splice in own)]


def _joined(module: Module, made: Iterable[tuple[Edit, Splice]]) -> Iterator[Splice]:
    """Insertions at one place become one, in the order of their edits."""
    owners = {splice: edit.number for edit, splice in made}
    ordered = sorted(owners, key=lambda s: (s.start, s.end, s.rank, owners[s]))
    for first, second in pairwise(ordered):
        if first.overlaps(second):
            both = f"edits {owners[first]} and {owners[second]}"
            raise Drift(f"{both} overlap at {module.place(second.start)}")
    for (start, end, rank), group in groupby(ordered, key=lambda s: (s.start, s.end, s.rank)):
        yield Splice(start, end, rank, b"".join(splice.text for splice in group))
