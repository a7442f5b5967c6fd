"""Turning patches off and on. It changes no file of the package: the next apply does."""

import os
from collections.abc import Collection, Iterable

from patcher.apply.workspace import open_workspace
from patcher.engine.library import check_ids
from patcher.errors import NoPermission
from patcher.host.install import Install
from patcher.host.users import account
from patcher.store.lasting import disabled, keep_disabled


def known_ids(install: Install) -> set[str]:
    """Those that need no patch file: in place, rolled back or disabled."""
    with open_workspace(install) as workspace:
        return {*workspace.ledger.patches, *workspace.ledger.held, *disabled(install)}


def set_disabled(install: Install, ids: Collection[str], off: bool, others: Iterable[str]) -> bool:
    """Whether that changed anything. `others` are the ids known from elsewhere."""
    uid = install.root.stat().st_uid
    if os.geteuid() not in (0, uid):
        raise NoPermission(f"{install.root} belongs to {account(uid).pw_name}.", "Use sudo.")
    check_ids(ids, known_ids(install).union(others))
    with open_workspace(install, write=True):  # so that two of these lose neither's choice
        before = disabled(install)
        if (after := before.union(ids) if off else before.difference(ids)) != before:
            keep_disabled(install, after)
    return after != before
