"""A JSON file that a patch changes stays valid."""

import json
from collections.abc import Callable
from typing import Any

_ENDINGS = (".json", ".map")


def json_error(path: str, old: bytes | None, new: bytes | None) -> str | None:
    """Judges the new content by the strictest rules that the old one keeps."""
    if path == "package.json" and old is not None:
        if new is None:
            return "a package needs its package.json"
        if not _error(json.loads, new) and _identity(old) != _identity(new):
            return "its name or version would change, and patcher knows the release by those"
    if new is None or not path.endswith(_ENDINGS) or not (error := _error(json.loads, new)):
        return None
    if path.endswith("package.json") if old is None else not _error(json.loads, old):
        return error
    import json5  # for the likes of tsconfig.json, with comments

    return _error(json5.loads, new) if old is None or not _error(json5.loads, old) else None


def _error(parse: Callable[[str], Any], content: bytes) -> str | None:
    try:
        parse(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        return f"it would not be valid JSON: {error}"
    return None


def _identity(manifest: bytes) -> object:
    fields = json.loads(manifest)
    return isinstance(fields, dict) and (fields.get("name"), fields.get("version"))
