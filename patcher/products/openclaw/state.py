"""Where one openclaw keeps its state, and how to reach its gateway."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from patcher.host.users import invoking_home
from patcher.products.openclaw.config import Config, SecretReference, read_config


@dataclass(frozen=True)
class State:
    home: Path
    folder: Path
    config_file: Path
    config: Config = field(repr=False)
    env: Mapping[str, str] = field(repr=False)

    def expand(self, path: str) -> Path:
        return _expand(path, _openclaw_home(self.env, self.home))

    @property
    def port(self) -> int:
        named = self.env.get("OPENCLAW_GATEWAY_PORT", "").strip()
        return int(named) if named.isdecimal() else self.config.gateway.port

    @property
    def credential(self) -> str:
        """What the gateway takes as a bearer: its token, or its password."""
        token, password = self._secrets()
        return password if self.config.gateway.auth.mode == "password" else token or password

    def redacted(self, words: str) -> str:
        for secret in filter(None, self._secrets()):
            words = words.replace(secret, "[redacted]")
        return words

    def _secrets(self) -> tuple[str, str]:
        auth = self.config.gateway.auth
        return self._secret(auth.token, "TOKEN"), self._secret(auth.password, "PASSWORD")

    def _secret(self, value: str | SecretReference | None, kind: str) -> str:
        if isinstance(value, SecretReference):
            value = self.env.get(value.id) if value.source == "env" else None
        return (value or self.env.get(f"OPENCLAW_GATEWAY_{kind}", "")).strip()


def find_state(given: Path | None, env: Mapping[str, str], home: Path | None = None) -> State:
    """The state that an openclaw started with this environment would use."""
    home = home or invoking_home()
    base = _openclaw_home(env, home)
    profile = env.get("OPENCLAW_PROFILE") or "default"
    usual = "~/.openclaw" if profile == "default" else f"~/.openclaw-{profile}"
    folder = _expand(str(given or env.get("OPENCLAW_STATE_DIR") or usual), base)
    saved = dotenv_values(folder / ".env", interpolate=False, encoding="utf-8-sig")
    env = {name: value for name, value in saved.items() if value} | dict(env)
    config_file = _expand(env.get("OPENCLAW_CONFIG_PATH") or str(folder / "openclaw.json"), base)
    return State(home, folder, config_file, read_config(config_file, env), env)


def _openclaw_home(env: Mapping[str, str], home: Path) -> Path:
    return _expand(env.get("OPENCLAW_HOME") or "~", home)


def _expand(path: str, home: Path) -> Path:
    first, _, rest = path.partition("/")
    return Path(os.path.abspath(home / rest if first == "~" else path))
