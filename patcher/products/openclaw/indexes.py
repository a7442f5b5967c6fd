"""The lists that openclaw keeps of its own files, and what a patch means for its web UI.

The updater's list of hashes is left alone: that is how it knows which files to save as changed.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec

from patcher.bundle.listing import is_selected
from patcher.store.indexes import Contents, Index

_UI = "dist/control-ui/"
_ASSETS = f"{_UI}assets/"
# The updater does not look at these, besides what package.json leaves out. To list one would
# make it "missing".
_NOT_INVENTORIED = re.compile(
    r".*\.map|dist/extensions/([^/]+/)?node_modules/.*|dist/plugin-sdk/src/.*|dist/qa-runtime-.*"
    r"|dist/(plugin-sdk/)?extensions/qa-(channel|lab)/.*"
)
# The gateway rejects a manifest that is not in the order of JavaScript's `localeCompare`.
_COLLATION = " _-,;:!?.'\"()[]{}@*/&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"


class _Asset(msgspec.Struct):
    path: str
    sha256: str
    size: int


class _Manifest(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    generation: str
    assets: list[_Asset]


def indexes(root: Path) -> list[Index]:
    return [
        Index(f"{_UI}asset-manifest.json", _ASSETS, _asset_manifest),
        Index("dist/postinstall-inventory.json", "dist/", partial(_inventory, root)),
    ]


def browser_advice(changed: Sequence[str]) -> list[str]:
    if not any(path.startswith(_ASSETS) for path in changed):
        return []
    return [
        "A browser that has opened the web UI keeps its old files, also after a reload. "
        "Once the gateway has restarted, clear that site's data and cached files in each browser."
    ]


def _inventory(root: Path, content: bytes, files: Contents) -> bytes:
    """With a file too many or too few, a failed update leaves the gateway stopped."""
    listed = msgspec.json.decode(content, type=list[str])
    shipped = json.loads((root / "package.json").read_bytes()).get("files", ())
    left_out = [pattern[1:] for pattern in shipped if pattern.startswith("!dist/")]
    kept = [path for path in listed if files.get(path, b"") is not None]
    added = [
        path
        for path in sorted(files.keys() - set(listed))
        if files[path] is not None
        if not (_NOT_INVENTORIED.fullmatch(path) or is_selected(path, left_out))
    ]
    if kept + added == listed:
        return content
    return json.dumps(kept + added, indent=2).encode() + b"\n"


def _asset_manifest(content: bytes, files: Contents) -> bytes:
    manifest = msgspec.json.decode(content, type=_Manifest)
    assets = {asset.path: asset for asset in manifest.assets}
    for path, new in files.items():
        name = path.removeprefix(_UI)
        if new is None:
            assets.pop(name, None)
        elif name in assets or set(name.lower()) <= set(_COLLATION):  # or its place is unknown
            assets[name] = _Asset(name, hashlib.sha256(new).hexdigest(), len(new))
    manifest.assets = sorted(assets.values(), key=_locale_order)
    lines = "".join(f"{each.path}\0{each.size}\0{each.sha256}\n" for each in manifest.assets)
    manifest.generation = hashlib.sha256(lines.encode()).hexdigest()
    return msgspec.json.encode(manifest) + b"\n"


def _locale_order(asset: _Asset) -> tuple[list[int], str]:
    """Case counts only between names that are otherwise the same, and lower comes first."""
    return [_COLLATION.find(letter) for letter in asset.path.lower()], asset.path.swapcase()
