"""Recording that a file holds a hand edit, so that the patch made from it can take it over."""

from collections.abc import Iterator

from msgspec.structs import replace

from patcher.splices import Splice, spliced, splices_between
from patcher.store.ledger import Edits, Entry, all_of, digest, hand_edit_name, is_hand_edit
from patcher.store.store import Store


def record_hand_edit(
    store: Store, patch: str, path: str, original: bytes, edited: bytes, meant: bytes | None = None
) -> bool:
    """Changes no file of the package. False if the edit is not there, or is in a patch's code.

    `meant` is the edited file without what an editor did to the rest of it.
    """
    if not store.folder.is_file(path) or store.content(path) != edited or original == edited:
        return False
    name, pristine, kept, backup = hand_edit_name(patch), original, {}, ""
    if entry := store.recorded.files.get(path) if store.is_same_release else None:
        if digest(original) in (entry.pristine, entry.patched) and entry.backup:
            pristine, backup = store.original_in(path, entry), entry.backup
            # An edit of the pristine file includes the hand edits before it.
            is_on_top = original != pristine
            kept = {n: s for n, s in entry.splices.items() if is_on_top or not is_hand_edit(n)}
        elif path in store.ledger.files:
            return False
    kept.pop(name, None)
    meant = meant if meant and kept else edited
    own = own_splices(pristine, kept, meant)
    if not own and patch in kept:  # it changes the code of the patch that it updates
        del kept[patch]
        own = own_splices(pristine, kept, meant)
    edits = {**kept, name: own}
    if not own or spliced(pristine, all_of(edits)) != meant:
        return False
    store.adopt(path, pristine, Entry(digest(pristine), digest(edited), backup, edits))
    return True


def own_splices(pristine: bytes, kept: Edits, edited: bytes) -> tuple[Splice, ...]:
    """The hand edit as splices of the pristine file; none if it reaches into the others' code."""
    theirs = sorted(set(all_of(kept)))
    before = spliced(pristine, theirs)
    own = []
    for splice in splices_between(before, edited):
        moved = (_moved(spelling, theirs) for spelling in _slid_left(splice, before))
        clear = (s for s in moved if s and not any(map(s.overlaps, theirs)))
        if not (found := next(clear, None)):
            return ()
        own.append(found)
    return tuple(own)


def _slid_left(splice: Splice, code: bytes) -> Iterator[Splice]:
    """The same edit at each offset where it can stand. A new line may start like our next one."""
    yield splice
    while splice.start:
        text = code[splice.start - 1 : splice.start] + splice.text
        if text[-1] != code[splice.end - 1]:
            return
        yield (splice := Splice(splice.start - 1, splice.end - 1, 0, text[:-1]))


def _moved(splice: Splice, theirs: list[Splice]) -> Splice | None:
    """From the offsets of the patched file to those of the pristine one."""
    shift, rank = 0, 0
    for other in theirs:
        start = other.start + shift
        if splice.end <= start:
            rank = other.rank - 1 if splice.end == start else rank
            break
        if splice.start < start + len(other.text):
            return None
        shift += len(other.text) - (other.end - other.start)
        rank = other.rank + 1
    return replace(splice, start=splice.start - shift, end=splice.end - shift, rank=rank)
