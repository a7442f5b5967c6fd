"""One patch fitted to a package: its `[[edit]]` and `[[file]]` tables, as plain values."""

from collections.abc import Mapping

import msgspec

from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.engine.link.imports import Link
from patcher.engine.locate.sites import Found
from patcher.engine.place.edits_fit import Fitting
from patcher.engine.place.file_edits import fit_files, links_of
from patcher.engine.place.text_edits import Presence
from patcher.engine.plan import Site
from patcher.host.install import Install
from patcher.patchfile.versions import in_range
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

    @property
    def note(self) -> str | None:
        if self.marked:
            return f"another tool applied it in {', '.join(sorted(self.marked))}"
        if places := ", ".join(self.guesses[:5]):
            return f"its anchor is gone and its result is there already: check {places}"
        return None


def fitting_of(patch: Patch, install: Install, bundle: Bundle) -> Fitting:
    due = [e for e in patch.edits if in_range(install.version, e.table.versions, install.name)]
    return Fitting(patch, due, bundle)


def fit_patch(
    patch: Patch,
    install: Install,
    store: Store,
    bundle: Bundle,
    others: Mapping[str, Edits],
    begun: Fitting | None = None,
) -> PatchFit:
    """Raises Drift. `others` has the splices of other patches by path."""
    tables = enumerate(patch.table.file, 1)
    due = ((n, t) for n, t in tables if in_range(install.version, t.versions, install.name))
    files = fit_files(due, store)
    bundle = with_added(bundle, files.added)
    fitting = begun if begun and not files.added else fitting_of(patch, install, bundle)
    code = fitting.result(others)
    splices = {
        path: tuple(sorted({*code.splices.get(path, ()), *files.splices.get(path, ())}))
        for path in sorted({*code.splices, *files.splices})
    }
    places = dict.fromkeys(target[:3] for target in code.targets)
    sites = [*(Site(path, line) for path, _, line in places), *files.sites]
    guesses = [target.place for target in code.targets if target.found is Found.INFERRED]
    guesses += [
        f"{s.file}:{s.line}" for s, found in files.sites.items() if found is Presence.GUESSED
    ]
    in_place = {t.path for t in code.targets if t.found is not Found.TO_DO}
    in_place |= {site.file for site, found in files.sites.items() if found is not Presence.TO_DO}
    return PatchFit(
        splices,
        code.links | set(links_of(files, splices, bundle)),
        tuple(sorted(sites)),
        sorted(in_place),
        frozenset(t.path for t in code.targets if t.found is Found.MARKED),
        tuple(guesses),
        frozenset(files.splices.keys() - code.splices.keys()),
        code.notes,
    )


def with_added(bundle: Bundle, added: Mapping[str, bytes]) -> Bundle:
    """A bundle in which these files can be imported too. No edit searches them."""
    if not added:
        return bundle
    sizes = {**bundle.sizes, **{path: len(content) for path, content in added.items()}}
    wider = Bundle(sizes, lambda path: added[path] if path in added else bundle.read(path))
    wider.scripts = bundle.scripts
    return wider
