"""One run of patcher, which is known here only by its command line."""

import json
import os
import subprocess
from dataclasses import dataclass

from tests.behaviour.files import read_files
from tests.behaviour.forking import run_forked
from tests.support.cli import PATCHER
from tests.support.releases import CACHE, MACHINE_ENV

SECONDS = 600


@dataclass(frozen=True)
class Run:
    arguments: list[str]
    code: int | None  # None if it had to be stopped
    stdout: str
    stderr: str
    changed_files: bool

    @property
    def has_crashed(self):
        printed = self.stdout + self.stderr
        if "patcher has a bug" in printed or "Traceback (most recent call last)" in printed:
            return True
        return self.code is None or self.code < 0

    @property
    def message(self):
        """Why it did not succeed, in its own words."""
        try:
            document = json.loads(self.stdout)
        except ValueError:
            return (self.stderr or self.stdout).strip() or f"exit {self.code}, and no message"
        errors = [document.get("error"), *document.get("failed", ())]
        messages = [each.get("error", each).get("message") for each in errors if each]
        messages += [f"{each['state']}: {each['reason']}" for each in self._patches(document)]
        return next(filter(None, messages), self.stdout)

    @staticmethod
    def _patches(document):
        """Those for our package. patcher lists its bundled ones too."""
        return [each for each in document.get("patches", ()) if each["state"] != "not-applicable"]


def run_patcher(patcher, folder, arguments):
    """Runs in `folder`, and watches the package that `--root` names."""
    root = folder / arguments[arguments.index("--root") + 1]
    before = read_files(root)
    env = MACHINE_ENV | {
        "XDG_CONFIG_HOME": str(folder / "no-config"),  # so none of the developer's own patches
        "XDG_CACHE_HOME": str(CACHE / "behaviour" / "xdg"),  # `backport` fetches TypeScript once
    }
    env.pop("PATCHER_TRACEBACK", None)
    try:
        if patcher == PATCHER:
            outcome = run_forked([*arguments, "--json"], folder, env, SECONDS)
        else:
            command = [*map(os.fspath, patcher), *arguments, "--json"]
            done = subprocess.run(
                command, cwd=folder, env=env, capture_output=True, text=True, timeout=SECONDS
            )
            outcome = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired:
        outcome = None, "", f"It was stopped after {SECONDS} s."
    return Run(arguments, *outcome, changed_files=read_files(root) != before)
