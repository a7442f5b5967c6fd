"""A plan, with all that validation needs to know of how it came about."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.engine.place.patch_fit import PatchFit
from patcher.engine.plan import Plan
from patcher.store.ledger import Edits
from patcher.store.store import Store
from patcher.store.transaction import Change


@dataclass(frozen=True)
class Candidate:
    plan: Plan
    store: Store
    bundle: Bundle  # unpatched, with the files that patches add
    patches: Mapping[str, Patch]
    fits: Mapping[str, PatchFit]
    splices: Mapping[str, Edits]  # by patch, and then by path
    in_force: Mapping[str, Edits]
    original: Callable[[str], bytes | None]

    @property
    def changes(self) -> Sequence[Change]:
        return self.plan.revision.changes if self.plan.revision else ()

    def changers(self, path: str) -> list[str]:
        """The patches that change this file in this plan."""
        return [
            name
            for name in sorted(outcome.id for outcome in self.plan.outcomes)
            if self.splices.get(name, {}).get(path) != self.in_force.get(name, {}).get(path)
        ]

    def is_changing(self, name: str) -> bool:
        return self.splices.get(name, {}) != self.in_force.get(name, {})


def by_path(splices: Mapping[str, Edits], names: Collection[str] | None = None) -> dict[str, Edits]:
    """From splices by patch and path, those of some patches by path and patch."""
    files: dict[str, Edits] = defaultdict(dict)
    for name in splices if names is None else names:
        for path, own in splices[name].items():
            files[path][name] = own
    return dict(files)
