"""Doing each file's share of the planning ahead, for all patches at once and in worker processes.

The planner then takes the patches in turn. It uses a result only if what that assumed has come
true, and works out the rest itself, so the plan is the same with any number of workers.
"""

from collections.abc import Callable, Mapping, Sequence

from patcher.bundle.scripts import Bundle
from patcher.engine.place.edits_fit import FileResult, Fitting, without_exports
from patcher.store.ledger import Edits, hand_edit_name

OnFile = Callable[[str, Edits], None]  # a path, and the splices that it will most likely have


def plan_ahead(
    fittings: Mapping[str, Fitting], bundle: Bundle, in_force: Mapping[str, Edits], on_file: OnFile
) -> None:
    """`fittings` are by patch, in the planner's order, and `in_force` is by path."""
    _search(list(fittings.values()), bundle)
    wanted = {name: fitting.to_fit() for name, fitting in fittings.items()}

    def fit_file(path: str) -> tuple[dict[str, FileResult], Edits]:
        results, edits = {}, dict(in_force.get(path, {}))
        for name in (name for name in fittings if path in wanted[name]):
            others = {n: s for n, s in edits.items() if n not in (name, hand_edit_name(name))}
            if result := fittings[name].fit_alone(path, others):
                results[name] = result
                edits = others | ({name: result.all_splices} if result.splices else {})
        return results, edits

    with bundle.each(fit_file, set[str]().union(*wanted.values())) as files:
        for path, (results, edits) in files:
            for name, result in results.items():
                fittings[name].fitted[path] = result
            is_whole = all(name in results for name in fittings if fittings[name].reaches(path))
            if is_whole and without_exports(edits) != without_exports(in_force.get(path, {})):
                on_file(path, edits)


def _search(fittings: Sequence[Fitting], bundle: Bundle) -> None:
    searches = [search for fitting in fittings for search in fitting.searches]
    wanted = {search: set(search.first_paths()) for search in searches}
    with bundle.each(
        lambda path: [each.try_file(path) if path in wanted[each] else None for each in searches],
        set[str]().union(*wanted.values()),
    ) as files:
        for path, found in files:
            for search, jobs in zip(searches, found, strict=True):
                if jobs is not None:
                    search.found[path] = jobs
    bundle.index(needle for search in searches for needle in search.twin_needles())
