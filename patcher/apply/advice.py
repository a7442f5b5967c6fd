"""The command that repairs a patch which has drifted."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.location import Location
from patcher.apply.request import Request, Target
from patcher.engine.library import SYSTEM_PATCHES, bundled_patches, user_patches
from patcher.engine.plan import Outcome
from patcher.errors import Exit
from patcher.patchfile.states import State
from patcher.service.settings import Caller


def with_rebase_advice(
    outcomes: Sequence[Outcome], target: Target, request: Request, location: Location
) -> tuple[Outcome, ...]:
    """A report shows one hint, so each names all the patches that have drifted."""
    drifted = [each.id for each in outcomes if _needs_rebase(each)]
    if not drifted:
        return tuple(outcomes)
    command = _rebase_command(drifted, target, request, location)
    whose = "The patch's" if len(drifted) == 1 else "Those patches'"
    hint = f"{whose} files were left alone. To move to this release, run:\n  {command}"
    return tuple(replace(each, hint=hint) if each.id in drifted else each for each in outcomes)


def _needs_rebase(outcome: Outcome) -> bool:
    """Other causes, such as two patches that overlap, have advice of their own."""
    is_drifted = outcome.state is State.DRIFTED and outcome.problem is Exit.DRIFTED
    return is_drifted and outcome.hint.startswith("Its files were left alone.")


def _rebase_command(
    ids: Sequence[str], target: Target, request: Request, location: Location
) -> str:
    install, files = target.install, [file for file in target.patches if file.id in ids]
    standing = [bundled_patches(), SYSTEM_PATCHES, user_patches()]
    words: list[str | Path] = ["patcher", "rebase", *ids]
    if location.root and any(file.from_project for file in files):
        words += ["--project", location.root]
        standing = [location.root.expanduser().resolve() / "patches"]
    elif location.against:
        words += ["--root", location.root] if location.root else ["--package", install.name]
        words += ["--against", location.against]
    else:
        words += ["--root", install.route or install.root]
    for path in (Path(file.origin) for file in files):
        # Root's hook has copies of its patches, and `rebase` asks it where their files are.
        if path.parent not in standing and os.path.isfile(path):
            is_read_elsewhere = request.caller is not Caller.OPERATOR
            words += ["--patches", path.absolute() if is_read_elsewhere else path]
    words += ["--node", location.given_node] if location.given_node else []
    return shlex.join(map(str, words))
