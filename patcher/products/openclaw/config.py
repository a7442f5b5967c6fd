"""openclaw.json: the few settings that we need, read as openclaw reads them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import json5
import msgspec
from msgspec import Struct, field

from patcher.errors import PatcherError

_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_DEEPEST_INCLUDE = 10


class SecretReference(Struct, frozen=True):
    source: str = ""
    provider: str = "default"
    id: str = ""


Secret = str | SecretReference | None


class SecretProvider(Struct, frozen=True):
    path: str | None = None
    mode: str | None = None


class Secrets(Struct, frozen=True):
    providers: dict[str, SecretProvider] = {}


class Auth(Struct, frozen=True):
    mode: str | None = None
    token: Secret = None
    password: Secret = None


class Tls(Struct, frozen=True):
    enabled: bool = False


class GatewaySettings(Struct, frozen=True):
    port: int | None = None
    auth: Auth = Auth()
    tls: Tls = Tls()


class SessionSettings(Struct, frozen=True):
    store: str | None = None


class Logging(Struct, frozen=True):
    file: str | None = None


class Agent(Struct, frozen=True):
    id: str


class Agents(Struct, frozen=True):
    listed: tuple[Agent, ...] = field(default=(), name="list")
    entries: dict[str, object] = {}  # by id, from 2026.8.1


class Config(Struct, frozen=True):
    gateway: GatewaySettings = GatewaySettings()
    session: SessionSettings = SessionSettings()
    logging: Logging = Logging()
    agents: Agents = Agents()
    secrets: Secrets = Secrets()


def read_config(path: Path, env: Mapping[str, str]) -> tuple[Config, dict[str, str]]:
    """The settings, and the environment with what the config's `env` block adds to it."""
    document = _load(path, depth=0) if path.exists() else {}
    env = _variables(document) | dict(env)
    try:
        return msgspec.convert(_substituted(document, env), Config), env
    except msgspec.ValidationError as error:
        raise _unreadable(path, str(error)) from None


def _load(path: Path, depth: int) -> Any:
    if depth > _DEEPEST_INCLUDE:
        raise _unreadable(path, "its $include lines go round in a circle")
    try:
        document = json5.loads(path.read_text("utf-8-sig", errors="replace"))
    except FileNotFoundError:
        raise _unreadable(path, "an $include names it, and it is not there") from None
    except ValueError as error:
        raise _unreadable(path, str(error).replace("<string>:", "line ")) from None

    def included(value: Any) -> Any:
        if isinstance(value, list):
            return [included(item) for item in value]
        if not isinstance(value, dict):
            return value
        names = value.pop("$include", [])
        result: Any = {}
        for name in names if isinstance(names, list) else [names]:
            result = _merged(result, _load(path.parent / str(name), depth + 1))
        own = {key: included(item) for key, item in value.items()}
        return _merged(result, own) if own else result

    return included(document)


def _variables(document: Any) -> dict[str, str]:
    block = document.get("env") if isinstance(document, dict) else None
    if not isinstance(block, dict):
        return {}
    listed = block["vars"] if isinstance(block.get("vars"), dict) else {}
    texts = ((name, value) for name, value in (listed | block).items() if isinstance(value, str))
    return {name: value for name, value in texts if not _VARIABLE.search(value)}


def _substituted(value: Any, env: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return _VARIABLE.sub(lambda at: at[0][1:] if at[1] else env.get(at[2], at[0]), value)
    if isinstance(value, list):
        return [_substituted(item, env) for item in value]
    if isinstance(value, dict):
        return {key: _substituted(item, env) for key, item in value.items()}
    return value


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, list) and isinstance(over, list):
        return under + over
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return over


def _unreadable(path: Path, cause: str) -> PatcherError:
    return PatcherError(
        f"openclaw's config {path} cannot be read: {cause}.",
        "Mend it (JSON5, in UTF-8); `openclaw doctor` checks it too.",
    )
