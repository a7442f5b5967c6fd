"""Why a backport is not written, told by the parts of the change."""

import re
import shlex
from collections.abc import Mapping
from typing import NoReturn

from patcher.authoring.backport.parts import Parts
from patcher.engine.locate.misses import SKIP_ADVICE
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError

_ADVICE = re.compile(rf"\n.*{SKIP_ADVICE.pattern}")


def blame(outcome: Outcome, parts_of: Mapping[str, str], parts: Parts) -> NoReturn:
    """For a patch that does not fit. `parts_of` has the part behind each of its tables."""
    tables = "|".join(map(re.escape, parts_of))
    first, *rest = re.split(rf"(?m)^({tables}): ", outcome.reason or "")
    if tables and not first:
        for table, reason in zip(rest[::2], rest[1::2], strict=True):
            parts.block(parts_of[table], reason.rstrip())
    elif SKIP_ADVICE.search(first):
        parts.block("the change", outcome.reason)
    check_whole(parts, True)
    message = f"The backported patch does not fit: {outcome.reason}"
    hint = (
        outcome.hint if outcome.problem is Exit.FAILED else "Write the patch with `patcher edit`."
    )
    raise PatcherError(message, f"Nothing was written. {hint}", outcome.problem)


def check_whole(parts: Parts, has_edits: bool) -> None:
    if parts.blocking:
        reasons = (f"{name}: {_ADVICE.sub('', reason)}" for name, reason in parts.blocking)
        listed = "".join("\n  " + reason.replace("\n", "\n    ") for reason in reasons)
        # Where only one build does not take a part, doing without that build loses the least.
        names = (SKIP_ADVICE.findall(reason) or [name] for name, reason in parts.blocking)
        unique = dict.fromkeys(name for some in names for name in some)
        options = shlex.join(word for name in unique for word in ("--leave-out", name))
        hint = f"Nothing was written. If the fix works without them, add: {options}"
        raise PatcherError(f"These parts cannot be carried:{listed}", hint, Exit.DRIFTED)
    if not has_edits:
        listed = "".join(f"\n  {part.name}: {part.reason}" for part in parts.passed_over)
        message = f"The change has nothing for the installed code.{listed}"
        raise PatcherError(message, "Check that it is the right change.", Exit.NEGATIVE)
