"""How to start this very program from somewhere else, and whether root may trust it."""

import os
import shlex
import shutil
import site
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import patcher
from patcher.errors import PatcherError
from patcher.host.ownership import not_only_roots
from patcher.host.programs import run_program
from patcher.host.users import account, login_environment

_CODE = Path(patcher.__file__).parent
INSTALL_FOR_ROOT = """\
Install patcher for root, from its source folder, and use that copy:
  sudo /usr/bin/python3 -m venv /opt/patcher
  sudo /opt/patcher/bin/pip install .
  sudo /opt/patcher/bin/patcher hook install"""


def own_command(isolated: bool = False) -> list[str]:
    """Never imports from the working folder. Isolated, it ignores PYTHONPATH and ~/.local too."""
    return [sys.executable, "-I" if isolated else "-P", "-m", "patcher"]


def shortest_command() -> list[str]:
    """For a file that other people's machines read too."""
    return ["patcher"] if shutil.which("patcher") else own_command()


def sudo_command(arguments: Sequence[str]) -> str:
    """By its full path, since sudo's PATH does not hold ours."""
    script = Path(sys.argv[0]).absolute()
    command = [str(script)] if script.name == "patcher" else own_command()
    if _CODE.is_relative_to(site.getuserbase()) and sys.prefix == sys.base_prefix:
        command = ["env", f"PYTHONUSERBASE={site.getuserbase()}", *command]  # pip install --user
    return shlex.join(["sudo", *command, *arguments])


def go_on_as(uid: int, arguments: Sequence[str]) -> NoReturn:
    """Root's process becomes this user's run of patcher."""
    user = account(uid)
    environment = login_environment(uid) | {
        name: os.environ[name] for name in ("PATH", "TERM", "LANG") if name in os.environ
    }
    probe = run_program([*own_command(), "--version"], uid=uid, environment=environment)
    if not probe.ok:
        message = (
            f"The hook would run as {user.pw_name}, who cannot run this patcher: {probe.gist}."
        )
        raise PatcherError(message, INSTALL_FOR_ROOT)
    os.initgroups(user.pw_name, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(uid)
    os.execve(sys.executable, [*own_command(), *arguments], environment)


def require_root_owned_code(*data: Path) -> None:
    libraries = [Path(folder) for folder in site.getsitepackages()]
    standard_library = Path(shlex.__file__).parent
    settings = Path(sys.prefix, "pyvenv.cfg")
    for path in (_CODE, *data, Path(sys.executable), settings, *libraries, standard_library):
        if exposed := not_only_roots(path):
            raise PatcherError(
                f"The hook would run as root, but a user can change {exposed}.", INSTALL_FOR_ROOT
            )
