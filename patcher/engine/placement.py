"""Fitting one patch to a package: its sites, and the splices that put it in every one."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from patcher.bundle.scripts import Bundle
from patcher.engine.drift import Drift, described
from patcher.engine.imports import Importer, Link
from patcher.engine.interface import touched_links
from patcher.engine.names import NameCheck
from patcher.engine.patch import Edit, Patch
from patcher.engine.splicing import spellings, splices_for
from patcher.engine.targets import Found, Target, targets
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.syntax.hygiene import rebinding
from patcher.syntax.module import Module
from patcher.syntax.scope import declared_by

_WORD = re.compile(r"[\w$]+")


class Fit(NamedTuple):
    targets: list[Target]
    splices: Edits  # by path
    links: frozenset[Link]


def upstream_evidence(patch: Patch, bundle: Bundle, ours: Collection[str]) -> str | None:
    """What shows that the package has its own fix. The files in `ours` hold this patch's code."""
    globs = patch.definition.files
    seen = []
    for selector in patch.evidence:
        # One match is enough, so the minified giants go last.
        paths = sorted(bundle.holding(selector.needles, globs), key=bundle.sizes.__getitem__)
        modules = (bundle.module(path) for path in paths if path not in ours)
        places = (m.place(found.node.start) for m in modules for found in selector.matches(m))
        if (place := next(places, None)) is None:
            return None
        seen.append(f"{described(selector)} at {place}")
    return ", and ".join(seen) or None


def fit(
    patch: Patch,
    edits: list[Edit],
    bundle: Bundle,
    others: Mapping[str, Edits],
    only: str | None = None,
) -> Fit:
    """Raises Drift. `others` has the splices of other patches by path, to share their imports."""
    found = targets(edits, bundle, [only] if only else patch.definition.files)
    importer = Importer(bundle, others, patch.defines)
    by_path: dict[str, list[Target]] = defaultdict(list)
    for target in found:
        if target.found is Found.TO_DO:
            by_path[target.module.path].append(target)
    splices = {
        path: _file_splices(group, importer, bundle, others.get(path, {}))
        for path in importer.in_order(by_path)
        for group in [by_path[path]]
    }
    linking = importer.splices
    merged = {
        path: tuple(sorted({*splices.get(path, ()), *linking.get(path, ())}))
        for path in sorted({*splices, *linking})
    }
    return Fit(found, {path: s for path, s in merged.items() if s}, frozenset(importer.links))


def _file_splices(
    group: list[Target], importer: Importer, bundle: Bundle, others: Edits
) -> list[Splice]:
    module = group[0].module
    injected, declared, removed = set[str](), set[str](), set[str]()

    def names_at(target: Target) -> dict[str, str]:
        action, match = target.edit.action, target.match
        names = spellings(target) | _imported(target, importer)
        injected.update(names.get(name, name) for name in action.code.names)
        declared.update(names.get(name, name) for name in action.code.declared)
        replaced = match.node if action.verb == "replace" else None
        removed.update(binding.node.name for binding in (declared_by(replaced) if replaced else ()))
        if fault := rebinding(module, action.code, match.captures_with(match.node), replaced):
            raise Drift(f"at {target.place}, {fault}")
        return names

    splices = splices_for(group, names_at)
    ours = [*splices, *importer.splices_in(module.path)]
    is_esm = bundle.is_esm(module.path)
    alone = NameCheck(module, ours, is_esm)
    # It must hold alone too, since the other patches can be rolled back.
    related = _related(module, ours, others, injected, removed)
    checks = {"": alone} | {
        f"with {name}, ": NameCheck(module, [*ours, *theirs], is_esm)
        for name, theirs in related.items()
    }
    for company, check in checks.items():
        try:
            check.check_injected(injected)
            check.check_removed(sorted(removed))
            check.check_unhidden(declared)
        except Drift as error:
            numbers = " or ".join(map(str, sorted({target.edit.number for target in group})))
            raise Drift(f"edit {numbers}: {company}{error}") from None
    importer.links.update(touched_links(bundle, module, alone.stretches))
    return splices


def _related(
    module: Module, ours: list[Splice], others: Edits, injected: set[str], removed: set[str]
) -> Edits:
    """The other patches that may take away a name that we use, or use one that we take away."""

    def matters(splice: Splice) -> bool:
        old, new = (
            set(_WORD.findall(text.decode(errors="replace")))
            for text in (module.code[splice.start : splice.end], splice.text)
        )
        return bool(old & injected or new & removed)

    return {
        name: theirs
        for name, theirs in others.items()
        if any(map(matters, theirs)) and not any(a.overlaps(b) for a in ours for b in theirs)
    }


def _imported(target: Target, importer: Importer) -> dict[str, str]:
    action = target.edit.action
    if not target.edit.imports:
        return {}
    place = action.place(target.match)
    return importer.names(target.edit.imports, action.code, target.module, place)
