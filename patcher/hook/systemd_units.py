"""The hook as a systemd path unit, and the service that it starts."""

import re
from dataclasses import dataclass
from pathlib import Path

from patcher.errors import PatcherError
from patcher.hook.trigger import HookJob, differs, require
from patcher.host.records import remove_empty_folders, write_file
from patcher.host.users import home_of
from patcher.service.systemd import Systemd

_PATH_UNIT = """\
[Unit]
Description=Watch for upgrades ({name})

[Path]
{watches}

[Install]
WantedBy={target}
"""
# Not a oneshot, which would hold up the boot. No start limit, since a burst of changes
# would switch the path unit off for good. KillMode spares what a restart command starts.
_SERVICE_UNIT = """\
[Unit]
Description=Reapply hotfixes ({name})
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
Environment={path}
KillMode=process

[Install]
WantedBy={target}
"""


@dataclass(frozen=True)
class SystemdTrigger:
    manager: Systemd
    name: str

    @property
    def description(self) -> str:
        return f"{'system' if self.manager.uid is None else 'user'} unit {self._units[0]}"

    @property
    def _units(self) -> tuple[str, str]:
        return f"patcher-{self.name}.path", f"patcher-{self.name}.service"

    @property
    def _folder(self) -> Path:
        if self.manager.uid is None:
            return Path("/etc/systemd/system")
        return home_of(self.manager.uid) / ".config/systemd/user"

    def preview(self, job: HookJob) -> dict[Path, str]:
        values = {
            "name": self.name,
            "target": "multi-user.target" if self.manager.uid is None else "default.target",
            "watches": "\n".join(f"PathChanged={_literal(str(path))}" for path in job.watched),
            "command": " ".join(
                [_quoted(job.command[0]), *(_quoted(w).replace("$", "$$") for w in job.command[1:])]
            ),
            "path": _quoted(f"PATH={job.search_path}"),
        }
        templates = zip(self._units, (_PATH_UNIT, _SERVICE_UNIT), strict=True)
        return {self._folder / unit: template.format(**values) for unit, template in templates}

    def install(self, job: HookJob) -> bool:
        files = self.preview(job)
        self.manager.show("Id", self._units)  # no manager, no files
        if not differs(files) and not self.fault():
            return False
        for path, content in files.items():
            write_file(path, content.encode())
        require(self.manager.control("enable", *self._units), "Enabling the hook")
        require(self.manager.control("restart", self._units[0]), "Starting the hook")
        return True

    def remove(self) -> None:
        self.manager.control("stop", *self._units)
        self.manager.control("reset-failed", *self._units)
        # By hand, not by `disable`, so that it works with no user bus too.
        for unit in self._units:
            for path in (*self._folder.glob(f"*.wants/{unit}"), self._folder / unit):
                path.unlink(missing_ok=True)
                remove_empty_folders(path.parent, up_to=self._folder.parents[2])
        self.manager.control("daemon-reload")

    def fault(self) -> str | None:
        try:
            watcher, runner = self.manager.show("ActiveState,UnitFileState", self._units)
        except PatcherError as error:
            return error.message
        if watcher["ActiveState"] != "active":
            return f"{self._units[0]} is {watcher['ActiveState']}"
        if {watcher["UnitFileState"], runner["UnitFileState"]} != {"enabled"}:
            return "it is not enabled, and will be gone after a reboot"
        return None


def _literal(text: str) -> str:
    if re.search(r"[\x00-\x1f\ud800-\udfff]|[\\ ]\Z", text):
        raise PatcherError(f"A unit file cannot hold {text!r}.", "Give that folder a plainer name.")
    return text.replace("%", "%%")


def _quoted(word: str) -> str:
    return _literal('"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"')
