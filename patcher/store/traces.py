"""Whether a file that something else has changed may still hold one of our edits.

A wrong "no" would lose track of a patch that is in force, so only proof that it is gone counts.
"""

import re

from patcher.splices import Splice

_NAME = re.compile(rb"(?<![\w$])[A-Za-z_$][\w$]*")
_REACHES = (16, 64, 256, 1024)  # bytes on each side of an edit


def may_hold(now: bytes, splice: Splice, pristine: bytes, patched: bytes) -> bool:
    if names := (splice.imports or splice.exports).encode().split():
        return any(now.count(n) > pristine.count(n) for n in names) or splice.text.strip() in now
    new_names = [name for name in _NAME.findall(splice.text) if name not in pristine]
    if new_names and not any(name in now for name in new_names):
        return False
    return not _is_undone(now, splice, pristine, patched)


def _is_undone(now: bytes, splice: Splice, pristine: bytes, patched: bytes) -> bool:
    """Whether a passage that stood once, and that the edit broke up, is whole again."""
    for reach in _REACHES:
        before = pristine[max(0, splice.start - reach) : splice.start]
        after = pristine[splice.end : splice.end + reach]
        passage = before + pristine[splice.start : splice.end] + after
        if pristine.count(passage) == 1 and passage not in patched:
            # Someone may have kept the old code in a comment, beside ours.
            return passage in now and before + splice.text + after not in now
    return False
