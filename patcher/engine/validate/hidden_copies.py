"""Code that a plan changes, and that also lies where it stays as it is: compressed, or packed."""

from collections.abc import Iterator, Sequence

from patcher.bundle.listing import SCRIPTS
from patcher.engine.validate.candidate import Candidate
from patcher.store.compressed import unpacked
from patcher.store.ledger import COPY_ENDINGS
from patcher.store.packed_code import mapped, packed_in
from patcher.store.transaction import Change

# Bytes on each side of an edit. About a line in all, which other code does not hold by chance.
_CONTEXT = 32


def hidden_copies(
    candidate: Candidate, changes: Sequence[Change]
) -> Iterator[tuple[str, str, str]]:
    """Each patch that would miss such a copy, with the reason and the way out."""
    folder, revision = candidate.store.folder, candidate.plan.revision
    packed = packed_in(folder) if any(c.path.endswith(SCRIPTS) for c in changes) else []
    for path in (change.path for change in changes):
        others = [
            other
            for other in (path + ending for ending in COPY_ENDINGS)
            if revision and other not in revision.files and folder.is_file(other)
        ]
        for name in candidate.changers(path) if others or packed else ():
            passages = _passages(candidate, name, path)
            for other in others:
                content = unpacked(folder.read(other), other) or b""
                if any(passage in content for passage in passages):
                    reason = f"{other} is no copy of {path}, but holds the same unpatched code"
                    yield name, reason, f"Have the patch delete {other}, with a [[file]] table."
            for each in packed:
                with mapped(folder, each.path) as held:
                    if any(held.find(passage) >= 0 for passage in passages):
                        reason = f"{each.path}, {each.kind}, holds the code of {path} too"
                        yield name, reason, each.way_out


def _passages(candidate: Candidate, name: str, path: str) -> list[bytes]:
    pristine = candidate.original(path) or b""
    return [
        pristine[max(splice.start - _CONTEXT, 0) : splice.end + _CONTEXT]
        for splice in candidate.splices.get(name, {}).get(path, ())
        if pristine and not splice.file
    ]
