"""The gateway's token or password, which its config may hold or only point to."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from patcher.products.openclaw.config import Config, Secret, SecretReference

_SHORTHAND = re.compile(r"\$\{?([A-Z][A-Z0-9_]*)\}?")


def secret_value(
    secret: Secret,
    config: Config,
    config_file: Path,
    env: Mapping[str, str],
    expand: Callable[[str], Path],
) -> str | None:
    """None if it is not set, or comes from a command or a vault, which only openclaw may ask."""
    match secret:
        case str():
            variable = _SHORTHAND.fullmatch(secret.strip())
            return env.get(variable[1]) if variable else secret
        case SecretReference(source="env"):
            return env.get(secret.id)
        case SecretReference(source="file"):
            provider = config.secrets.providers.get(secret.provider)
            if provider and provider.path:
                pointer = "" if provider.mode == "singleValue" else secret.id
                return _from_file(expand(provider.path), pointer, config_file)
    return None


def _from_file(path: Path, pointer: str, config_file: Path) -> str | None:
    """The whole file, or the text at a JSON pointer in it."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8-sig") as file:
            # Root must not send a user's gateway a file that only root can read.
            if config_file.lstat().st_uid not in (0, os.fstat(file.fileno()).st_uid):
                return None
            text = file.read()
        value: Any = json.loads(text) if pointer else text
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            value = value[int(key) if isinstance(value, list) else key]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, str) else None
