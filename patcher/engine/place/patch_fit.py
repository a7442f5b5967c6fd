"""One patch fitted to a package: its `[[edit]]` and `[[file]]` tables, as plain values."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch, listed
from patcher.engine.link.imports import Link
from patcher.engine.locate.homes import is_same_file
from patcher.engine.locate.misses import Drift
from patcher.engine.locate.sites import Found
from patcher.engine.place.changes_fit import ChangesFit, allowed_paths
from patcher.engine.place.compiled_copies import check_compiled_copies
from patcher.engine.place.edits_fit import Fitting
from patcher.engine.place.file_edits import fit_files, links_of
from patcher.engine.place.lowered_builds import fit_in_each_build
from patcher.engine.place.older_targets import check_targets
from patcher.engine.place.script_fit import FittedSite
from patcher.engine.place.text_copies import check_text_copies
from patcher.engine.place.text_edits import Presence
from patcher.engine.plan import Site
from patcher.host.install import Install
from patcher.patchfile.versions import in_range, is_range
from patcher.splices import Splice
from patcher.store.ledger import Edits
from patcher.store.store import Store


class PatchFit(msgspec.Struct, frozen=True):
    splices: Edits = {}  # by path
    links: frozenset[Link] = frozenset()
    sites: tuple[Site, ...] = ()
    in_place: list[str] = []  # the files that hold its code already
    marked: frozenset[str] = frozenset()  # those of them that another tool has marked
    guesses: tuple[str, ...] = ()  # places where the anchor is gone, and code looks like the result
    as_text: frozenset[str] = frozenset()  # the files that only its [[file]] tables change
    warnings: tuple[str, ...] = ()
    made_on: str | None = None  # of the edition that fits
    upstream_changed: tuple[str, ...] = ()  # the changes whose code is no longer their base
    is_fixed_upstream: bool = False
    explanations: tuple[str, ...] = ()

    @property
    def note(self) -> str | None:
        if self.marked:
            return f"another tool applied it in {', '.join(sorted(self.marked))}"
        if places := ", ".join(self.guesses[:5]):
            return f"its anchor is gone and its result is there already: check {places}"
        if self.upstream_changed:
            names = ", ".join(self.upstream_changed)
            return f"upstream has changed {names} since {self.made_on}, in other places"
        return None


def fitting_of(patch: Patch, install: Install, bundle: Bundle) -> Fitting:
    due = [e for e in patch.edits if in_range(install.version, e.table.versions, install.name)]
    is_own = patch.table.made_on == install.version
    return Fitting(patch, [edit._replace(is_on_own_release=is_own) for edit in due], bundle)


def fit_patch(
    patch: Patch,
    install: Install,
    store: Store,
    bundle: Bundle,
    others: Mapping[str, Edits],
    begun: Fitting | None = None,
) -> PatchFit:
    """The first of its editions that fits. `others` has other patches' splices. Raises Drift."""
    failures = []
    for edition in editions_for(patch, install):
        try:
            return fit_edition(
                edition, install, store, bundle, others, begun if edition is patch else None
            )
        except Drift as error:
            failures.append(error)
    raise failures[0]


def editions_for(patch: Patch, install: Install) -> list[Patch]:
    """That of this release, then the older ones from the latest, then the later ones.

    A later one may lack a change that its release has upstream, and would still fit here.
    """
    editions = (patch, *patch.earlier)

    def rank(edition: Patch) -> tuple[int, int]:
        made_on = edition.table.made_on
        is_later = made_on != install.version and _is_before(install.version, made_on, install.name)
        older = sum(_is_before(e.table.made_on, made_on, install.name) for e in editions)
        return (made_on != install.version) + is_later, older if is_later else -older

    return sorted(editions, key=rank) if patch.earlier else [patch]


def _is_before(version: str | None, other: str | None, package: str) -> bool:
    """An edition that names no release is the oldest."""
    if version is None or other is None:
        return other is not None
    return is_range(other) and in_range(version, f"<{other}", package)


def fit_edition(
    patch: Patch,
    install: Install,
    store: Store,
    bundle: Bundle,
    others: Mapping[str, Edits],
    begun: Fitting | None = None,
) -> PatchFit:
    tables = enumerate(patch.table.file, 1)
    due = ((n, t) for n, t in tables if in_range(install.version, t.versions, install.name))
    files = fit_files(due, store)
    bundle = with_added(bundle, files.added)
    fitting = begun if begun and not files.added else fitting_of(patch, install, bundle)
    code = fitting.result(others)
    is_own_release = patch.table.made_on == install.version
    beside = {p: {**others.get(p, {}), "its edits": s} for p, s in code.splices.items()}
    merged = fit_in_each_build(patch.table, store, bundle, {**others, **beside}, is_own_release)
    splices = _together(code.splices, files.splices, merged.splices)
    as_text = frozenset({*files.splices, *merged.as_text} - {*code.splices, *merged.as_code})
    check_compiled_copies(bundle, store, as_text, splices.keys(), listed(patch.table.skip))
    _check_other_builds(patch, bundle, splices, merged, code.with_copies)
    written = _written_sites(code.targets, files.sites)
    texts = files._replace(splices={p: splices[p] for p in {*files.splices, *merged.as_text}})
    # No hand edit lies behind a backport, so code that has its change has it from upstream.
    may_be_by_hand = is_own_release and not any(b.unbuilt for b in patch.table.base.values())
    is_more_to_it = splices or may_be_by_hand or code.targets or written.guesses
    return PatchFit(
        splices,
        code.links | merged.links | set(links_of(texts, splices, bundle)),
        tuple(sorted([*written.sites, *merged.sites])),
        sorted(written.in_place | merged.in_place),
        written.marked,
        written.guesses,
        as_text,
        code.notes,
        patch.table.made_on,
        tuple(merged.upstream_changed),
        merged.is_all_present and not is_more_to_it,
        (*code.explanations, *merged.explanations),
    )


def _check_other_builds(
    patch: Patch, bundle: Bundle, splices: Edits, merged: ChangesFit, with_copies: frozenset[str]
) -> None:
    own = {table.file for table in patch.table.base.values()}
    copies = {path for path in merged.as_code if not any(is_same_file(path, file) for file in own)}
    check_targets(bundle, splices, copies | with_copies)
    allowed = allowed_paths(bundle, patch.table)
    for path in sorted(merged.as_text.intersection(bundle.scripts)):
        check_text_copies(bundle, path, merged.splices[path], splices.keys(), allowed)


class _WrittenSites(NamedTuple):
    """What was found for a patch's `[[edit]]` and `[[file]]` tables."""

    sites: list[Site]
    in_place: set[str]
    marked: frozenset[str]
    guesses: tuple[str, ...]


def _written_sites(targets: Sequence[FittedSite], texts: Mapping[Site, Presence]) -> _WrittenSites:
    places = dict.fromkeys(target[:3] for target in targets)
    guesses = [target.place for target in targets if target.found is Found.INFERRED]
    guesses += [f"{s.file}:{s.line}" for s, found in texts.items() if found is Presence.GUESSED]
    in_place = {target.path for target in targets if target.found is not Found.TO_DO}
    in_place |= {site.file for site, found in texts.items() if found is not Presence.TO_DO}
    return _WrittenSites(
        [*(Site(path, line) for path, _, line in places), *texts],
        in_place,
        frozenset(target.path for target in targets if target.found is Found.MARKED),
        tuple(guesses),
    )


def _together(*parts: Mapping[str, Sequence[Splice]]) -> Edits:
    splices = {
        path: tuple(sorted({splice for part in parts for splice in part.get(path, ())}))
        for path in sorted({path for part in parts for path in part})
    }
    for path, ordered in splices.items():
        if any(one.overlaps(other) for one, other in pairwise(ordered)):
            raise Drift(f"two of its changes overlap in {path}")
    return splices


def with_added(bundle: Bundle, added: Mapping[str, bytes]) -> Bundle:
    """A bundle in which these files can be imported too. No edit searches them."""
    if not added:
        return bundle
    sizes = {**bundle.sizes, **{path: len(content) for path, content in added.items()}}
    wider = Bundle(sizes, lambda path: added[path] if path in added else bundle.read(path))
    wider.scripts = bundle.scripts
    return wider
