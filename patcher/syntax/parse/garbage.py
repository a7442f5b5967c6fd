"""Freeing trees in time. Only Python's collector frees one, and it cannot see how large that is."""

import gc
from time import process_time

_WORTH_IT_BYTES = 2**17  # of source, whose tree takes up to 100 times as much
_URGENT_BYTES = 2**19  # for which the last such tree must go first, whatever that costs
_WORK_PER_COLLECTION = 10  # so that collecting takes a tenth of the time

_parsed = 0
_not_before = 0.0


def make_room(size: int) -> None:
    """For the tree of this much source. Small trees get at most a tenth of the time."""
    global _parsed, _not_before
    _parsed += size
    if size > _URGENT_BYTES or (_parsed > _WORTH_IT_BYTES and process_time() > _not_before):
        started = process_time()
        gc.collect()
        if not gc.get_freeze_count():
            gc.freeze()  # our own modules, which each later collection would go through again
        _parsed, _not_before = size, started + (process_time() - started) * _WORK_PER_COLLECTION
