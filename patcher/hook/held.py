"""Tells an install's hook what the operator has rolled back, or applied again."""

from patcher.apply.result import Result
from patcher.apply.workspace import open_workspace
from patcher.errors import PatcherError
from patcher.store.lasting import keep_held


def tell_hook(result: Result) -> Result:
    if not result.main.changed:
        return result
    from patcher.hook.settings import hook_of

    try:
        if (hook := hook_of(result.main.install)).is_installed():
            with open_workspace(result.main.install) as workspace:
                keep_held(hook.folder, hook.uid, workspace.ledger)
    except (OSError, PatcherError) as error:  # the change itself is made
        warning = f"A hook could not be told of this change, and may undo it: {error}"
        return result.with_main(warnings=[*result.main.warnings, warning])
    return result
