"""The options of `hook install` and `hook run`."""

from pathlib import Path

import msgspec

from patcher.service.settings import RestartSettings, require_finite

DEFAULT_SETTLE_TIMEOUT = 900.0


class HookOptions(msgspec.Struct, frozen=True):
    patches: tuple[Path, ...]
    restart: RestartSettings
    on_problem: str | None
    settle_timeout: float

    def __post_init__(self) -> None:
        require_finite(self.settle_timeout)
