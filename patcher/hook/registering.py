"""Telling each package manager of the exported diffs, and making it forget them."""

import json
import re
from collections.abc import Collection
from urllib.parse import quote, unquote

from patcher.apply.export_record import EXPORTED, ExportRecord
from patcher.errors import PatcherError
from patcher.hook.project_commands import INSTALL_SCRIPT
from patcher.hook.project_files import (
    Draft,
    with_lines,
    with_yaml_items,
    without_line,
    without_yaml_items,
)
from patcher.host.lockfiles import locked_releases
from patcher.host.project import PNPM_SETTINGS, Project, read_settings

_PATCHED = "patchedDependencies"
_PATCH_PACKAGE = "patch-package"
_PATCH_PACKAGE_RANGE = "^8.0.0"
# An upgrade needs the new version's diff to be registered before that version is installed.
_UNUSED = "allowUnusedPatches"
_UNUSED_BEFORE_11 = "allowNonAppliedPatches"
_UNUSED_LINE = f"{_UNUSED}: true # {INSTALL_SCRIPT} checks the patches instead"
_PNPMFILE = ".pnpmfile.cjs"
_PNPMFILE_LINE = f'require("./{INSTALL_SCRIPT}").addTo(module.exports);'
_YARN_PATCH = re.compile(rf"patch:(@?[^@]+)@([^#]*)#optional!~/{EXPORTED}/.*")
_FIRST_YARN_4_LOCK = 7


def register(
    draft: Draft, project: Project, record: ExportRecord | None, added: Collection[str]
) -> list[str]:
    """With no record, it takes all out. Takes and returns the settings that are ours to remove."""
    manager = project.manager if record else None
    diffs = {f"{n}@{v}": each.diff for (n, v), each in record.diffs.items()} if record else {}
    _set_diffs(draft, [_PATCHED], diffs if manager == "bun" else {})
    _yarn(draft, project, diffs if project.is_modern_yarn else {})
    _pnpm_diffs(draft, project, diffs if manager == "pnpm" else {})
    _pnpmfile(draft, project, manager == "pnpm")
    return [
        *_pnpm_unused(draft, project, manager == "pnpm", _UNUSED in added),
        *_patch_package(
            draft, bool(record) and project.uses_patch_package, _PATCH_PACKAGE in added
        ),
    ]


def _is_ours(path: object) -> bool:
    return str(path).startswith(f"{EXPORTED}/")


def _set_diffs(draft: Draft, keys: list[str], diffs: dict[str, str]) -> None:
    earlier = [key for key, path in draft.table(*keys).items() if _is_ours(path)]
    draft.update(*keys, values={**diffs, **{key: None for key in earlier if key not in diffs}})


def _patch_package(draft: Draft, is_wanted: bool, is_ours: bool) -> list[str]:
    """Among the dependencies, since an install for production needs it too."""
    is_listed = any(_PATCH_PACKAGE in draft.table(k) for k in ("dependencies", "devDependencies"))
    if is_wanted and not is_listed:
        draft.update("dependencies", values={_PATCH_PACKAGE: _PATCH_PACKAGE_RANGE})
    elif is_ours and not is_wanted:
        draft.update("dependencies", values={_PATCH_PACKAGE: None})
    return [_PATCH_PACKAGE] if is_wanted and (is_ours or not is_listed) else []


def _pnpm_diffs(draft: Draft, project: Project, diffs: dict[str, str]) -> None:
    """pnpm reads one of its two tables, so ours join the project's own diffs."""
    in_yaml = read_settings(project.root / PNPM_SETTINGS).get(_PATCHED) or {}
    in_manifest = project.is_pnpm_before_11 and all(map(_is_ours, in_yaml.values()))
    _set_diffs(draft, ["pnpm", _PATCHED], diffs if in_manifest else {})
    diffs = {} if in_manifest else diffs
    if diffs == {key: path for key, path in in_yaml.items() if _is_ours(path)}:
        return
    ours = rf"""[^\s#][^\r\n]*: +["']?{EXPORTED}/[^\r\n]*"""
    text = without_yaml_items(draft[PNPM_SETTINGS], _PATCHED, ours)
    items = [f"{json.dumps(key)}: {json.dumps(path)}" for key, path in diffs.items()]
    if items and not (text := with_yaml_items(text, _PATCHED, *items)):
        raise PatcherError(
            f"`{_PATCHED}` in {PNPM_SETTINGS} is not a table of lines, so ours cannot be added.",
            "Give each of its entries a line, or remove it if it is empty.",
        )
    draft[PNPM_SETTINGS] = text


def _pnpm_unused(draft: Draft, project: Project, is_wanted: bool, is_ours: bool) -> list[str]:
    theirs = {} if is_ours else project.pnpm_settings
    if (allowed := theirs.get(_UNUSED, theirs.get(_UNUSED_BEFORE_11))) is not None:
        if is_wanted and not allowed:
            raise PatcherError(
                f"The project turns {_UNUSED} off, and an upgrade of a patched package needs it.",
                "Remove that setting. A diff that is not used will still fail the install.",
            )
        return []
    in_manifest = is_wanted and project.is_pnpm_before_11
    draft.update("pnpm", values={_UNUSED_BEFORE_11: in_manifest or None})
    text = draft[PNPM_SETTINGS]
    if not is_wanted or in_manifest:
        draft[PNPM_SETTINGS] = without_line(text, rf"{_UNUSED}: true[^\r\n]*")
    elif not re.search(rf"(?m)^{_UNUSED}: true", text or ""):
        draft[PNPM_SETTINGS] = with_lines(text, _UNUSED_LINE)
    return [_UNUSED] if is_wanted else []


def _pnpmfile(draft: Draft, project: Project, is_wanted: bool) -> None:
    chosen = str(project.pnpm_settings.get("pnpmfile", ""))
    if not is_wanted or INSTALL_SCRIPT in chosen:
        draft[_PNPMFILE] = without_line(draft[_PNPMFILE], re.escape(_PNPMFILE_LINE))
        return
    is_in_npmrc = re.search(r"(?m)^\s*(ignore-)?pnpmfile\b", draft[".npmrc"] or "")
    if chosen or is_in_npmrc or draft[".pnpmfile.mjs"] is not None:
        raise PatcherError(
            f"pnpm does not read {_PNPMFILE} in this project, so our check cannot go there.",
            f"List your own file and {INSTALL_SCRIPT} under `pnpmfile` in {PNPM_SETTINGS}.",
        )
    if INSTALL_SCRIPT not in (draft[_PNPMFILE] or ""):
        draft[_PNPMFILE] = with_lines(draft[_PNPMFILE], _PNPMFILE_LINE)


def _yarn(draft: Draft, project: Project, diffs: dict[str, str]) -> None:
    """Each request keeps its range, and its diff is `optional!`. So neither holds back an upgrade,
    which our check then fails with the new version in the lockfile, for the next export.
    """
    requests: dict[str, str] = {}
    if diffs:
        _refuse_yarn_before_4(draft["yarn.lock"] or "")
        for each in locked_releases(project):
            if diff := diffs.get(f"{each.name}@{each.version}"):
                requests |= dict.fromkeys(each.requests, diff)
    wanted: dict[str, str | None] = {}
    for key, value in draft.table("resolutions").items():
        if ours := _YARN_PATCH.fullmatch(value):
            value = unquote(ours[2])
            wanted[key] = None if key == f"{ours[1]}@{value}" else value
        # The project's own resolution comes before ours, so it has to carry the diff itself.
        name = re.search(r"((?:@[^/@]+/)?[^/@]+)(?:@[^/]*)?$", key)
        if name and (diff := requests.get(f"{name[1]}@npm:{value.removeprefix('npm:')}")):
            wanted[key] = _yarn_patch(name[1], value, diff)
    for request, diff in requests.items():
        at = request.index("@", 1)
        wanted[request] = _yarn_patch(request[:at], request[at + 1 :], diff)
    draft.update("resolutions", values=wanted)


def _yarn_patch(name: str, request: str, diff: str) -> str:
    return f"patch:{name}@{quote(request, '@/^~*')}#optional!~/{diff}"


def _refuse_yarn_before_4(lock: str) -> None:
    found = re.search(r"__metadata:\s+version: (\d+)", lock)
    if not found or int(found[1]) < _FIRST_YARN_4_LOCK:
        raise PatcherError(
            "Exporting needs yarn 1, or the lockfile of yarn 4 or later.",
            "Run `yarn install` with yarn 4, or use `patcher hook install --project .` instead.",
        )
