"""A gateway's plugins, which are packages of their own in its state folder."""

import json
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install, read_install
from patcher.host.ownership import controlling_uid
from patcher.host.users import invoking_uid, own_environment_as
from patcher.products.openclaw.database import SHARED_DATABASE, columns, read_database
from patcher.products.openclaw.records import ReadError
from patcher.products.openclaw.service_state import client_environment, home_in
from patcher.products.openclaw.state import find_state_folder
from patcher.service.service import Service

_FOLDERS = ("npm/projects", "extensions")
_FOUND_BY = "a plugin of the gateway"


def installed_plugins(install: Install, services: Sequence[Service]) -> list[Install]:
    plugins = {}
    for state in _state_folders(install, services):
        for folder in (*_managed(state), *sorted(state.glob("extensions/[!.]*"))):
            # A link out of the state leads to someone's checkout, which is not ours to patch.
            with suppress(PatcherError, OSError):
                plugin = read_install(folder, _FOUND_BY)
                if plugin.root.is_relative_to(os.path.realpath(state)):
                    plugins[plugin.root] = plugin
    return list(plugins.values())


def plugin_folders(install: Install, services: Sequence[Service]) -> list[Path]:
    """An install or an update adds an entry to one of these when it starts."""
    states = _state_folders(install, services)
    return [state / name for state in states for name in _FOLDERS]


def is_changing_plugins(folder: Path) -> bool:
    """For one of `plugin_folders`. The gateway may do it in its own process, under a lease."""
    query = "SELECT 1 FROM state_leases WHERE scope = 'core:plugin-lifecycle' AND expires_at > ?"
    state = next(folder.parents[name.count("/")] for name in _FOLDERS if folder.match(name))
    with suppress(ReadError):
        now = time.time() * 1000
        path = state / SHARED_DATABASE
        return read_database(path, lambda database: any(database.execute(query, [now])))
    return False


def _state_folders(install: Install, services: Sequence[Service]) -> list[Path]:
    """With no service, that of the install's owner or else of the caller."""
    users = [(client_environment(service), service.launch.uid) for service in services]
    if not users:
        uid = (controlling_uid(install.root) if os.geteuid() == 0 else 0) or invoking_uid()
        users = [(own_environment_as(uid), uid)]
    folders = []
    for env, uid in users:
        with suppress(PermissionError):  # another user's plugins are not ours to patch
            folders.append(find_state_folder(None, env, home_in(env, uid))[0])
    return list(dict.fromkeys(folders))


def _managed(state: Path) -> list[Path]:
    """An update leaves the old copy behind, and only openclaw's index says which one it loads."""
    if not any(os.path.isdir(state / name) for name in ("npm", "git")):
        return []
    with suppress(ReadError, ValueError, LookupError, TypeError, AttributeError):
        records = read_database(state / SHARED_DATABASE, _install_records).values()
        return [Path(record["installPath"]) for record in records if record.get("installPath")]
    # With no index to read, every copy is taken, so that the one in use is not missed.
    projects = [state / "npm", *sorted(state.glob("npm/projects/*"))]
    manifests = (
        manifest
        for project in projects
        for names in ("[!@.]*", "@*/*")
        for manifest in sorted(project.glob(f"node_modules/{names}/openclaw.plugin.json"))
    )
    return [manifest.parent for manifest in manifests]


def _install_records(database: sqlite3.Connection) -> dict[str, dict[str, str]]:
    if columns(database, "config_machine_state"):
        query = "SELECT value_json FROM config_machine_state WHERE state_key = ?"
        if row := database.execute(query, ["plugins.installedIndex"]).fetchone():
            return dict(json.loads(row[0])["index"]["installRecords"])
    query = "SELECT install_records_json FROM installed_plugin_index WHERE index_key = ?"
    return dict(json.loads(database.execute(query, ["installed-plugin-index"]).fetchone()[0]))
