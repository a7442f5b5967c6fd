"""Where one openclaw keeps its state, and how to reach its gateway.

openclaw's own commands take seconds and write to the state, so we read what it has left there.
"""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import psutil
from dotenv import dotenv_values

from patcher.host.users import invoking_home
from patcher.products.openclaw.config import Config, Secret, read_config
from patcher.products.openclaw.credentials import secret_value
from patcher.service.listener import listener

_USUAL_PORT = 18789
_PORT = re.compile(r"(?:\[[^\]]+\]:|[^:]+:)?([0-9]+)")  # a host may stand before it


class _Lock(msgspec.Struct):
    pid: int
    port: int


@dataclass(frozen=True)
class GatewayState:
    home: Path
    folder: Path
    config_file: Path
    config: Config = field(repr=False)
    given_env: Mapping[str, str] = field(repr=False)
    env: Mapping[str, str] = field(repr=False)  # with what openclaw adds from its files

    def expand(self, path: str) -> Path:
        return _expand(path, _openclaw_home(self.env, self.home))

    @property
    def profile(self) -> str | None:
        return _profile(self.env)

    @property
    def agents(self) -> list[str]:
        """Those in the config, and those that have left state."""
        listed = (agent.id for agent in self.config.agents.listed)
        used = (folder.name for folder in self.folder.glob("agents/*") if folder.is_dir())
        return sorted({name.lower() for name in (*listed, *self.config.agents.entries, *used)})

    @property
    def port(self) -> int:
        named = _PORT.fullmatch(self.env.get("OPENCLAW_GATEWAY_PORT", "").strip())
        if named and 0 < int(named[1]) < 2**16:
            return int(named[1])
        return self._port_in_use() or self.config.gateway.port or self._default_port()

    @property
    def credential(self) -> str:
        """What the gateway takes as a bearer: its token, or its password."""
        token, password = self._secrets
        return password if self.config.gateway.auth.mode == "password" else token or password

    def redacted(self, words: str) -> str:
        for secret in filter(None, self._secrets):
            words = words.replace(secret, "[redacted]")
        return words

    @cached_property
    def _secrets(self) -> tuple[str, str]:
        auth = self.config.gateway.auth
        return self._secret(auth.token, "TOKEN"), self._secret(auth.password, "PASSWORD")

    def _secret(self, secret: Secret, kind: str) -> str:
        value = secret_value(secret, self.config, self.config_file, self.env, self.expand)
        return (value or self.env.get(f"OPENCLAW_GATEWAY_{kind}", "")).strip()

    def _port_in_use(self) -> int | None:
        """From 2026.8.1 a running gateway says so itself, however it was given its port."""
        for path in self.folder.glob("tmp/openclaw*/gateway.state.lock"):
            with suppress(OSError, msgspec.DecodeError):
                lock = msgspec.json.decode(path.read_bytes(), type=_Lock)
                if psutil.pid_exists(lock.pid):
                    return lock.port
        return None

    def _default_port(self) -> int:
        if not self.profile:
            return _USUAL_PORT
        digest = 2166136261  # FNV-1a
        for byte in os.fsencode(self.profile):
            digest = (digest ^ byte) * 16777619 % 2**32
        own_port = 20_000 + digest % 40_000
        # Releases that keep sessions in JSON gave every profile the usual port.
        is_older = any(self.folder.glob("agents/*/sessions/sessions.json")) and not any(
            self.folder.glob("tmp/openclaw*")
        )
        return _USUAL_PORT if is_older and not listener(own_port).pid else own_port


def find_state(
    given: Path | None, env: Mapping[str, str], home: Path | None = None
) -> GatewayState:
    """The state that an openclaw started with this environment would use."""
    home = home or invoking_home()
    folder, whole_env = find_state_folder(given, env, home)
    named = whole_env.get("OPENCLAW_CONFIG_PATH", "").strip()
    usual = _first_there(folder / "openclaw.json", folder / "clawdbot.json")
    config_file = _expand(named, _openclaw_home(env, home)) if named else usual
    config, whole_env = read_config(config_file, whole_env)
    return GatewayState(home, folder, config_file, config, env, whole_env)


def find_state_folder(
    given: Path | None, env: Mapping[str, str], home: Path
) -> tuple[Path, dict[str, str]]:
    """The folder, and the environment with what openclaw's .env files add, which may move it."""
    base = _openclaw_home(env, home)
    folder = _folder(given, env, base)
    saved = _dotenv(folder / ".env")
    if folder.parent == base and folder.name in (".openclaw", ".clawdbot"):
        saved = _dotenv(base / ".config/openclaw/gateway.env") | saved
    return _folder(given, saved | dict(env), base), saved | dict(env)


def _folder(given: Path | None, env: Mapping[str, str], base: Path) -> Path:
    if named := given or env.get("OPENCLAW_STATE_DIR", "").strip():
        return _expand(str(named), base)
    if profile := _profile(env):
        return base / f".openclaw-{profile}"
    return _first_there(base / ".openclaw", base / ".clawdbot")


def _dotenv(path: Path) -> dict[str, str]:
    if not os.path.isfile(path):
        return {}
    text = path.read_text("utf-8-sig", errors="replace")  # as openclaw decodes it
    saved = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in saved.items() if value}


def _profile(env: Mapping[str, str]) -> str | None:
    name = env.get("OPENCLAW_PROFILE", "").strip()
    return None if name.lower() in ("", "default") else name


def _first_there(*paths: Path) -> Path:
    return next(filter(os.path.exists, paths), paths[0])


def _openclaw_home(env: Mapping[str, str], home: Path) -> Path:
    named = env.get("OPENCLAW_HOME", "").strip()
    return _expand("~" if named in ("", "undefined", "null") else named, home)


def _expand(path: str, home: Path) -> Path:
    first, _, rest = path.partition("/")
    return Path(os.path.abspath(home / rest if first == "~" else path))
