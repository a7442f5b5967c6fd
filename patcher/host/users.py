"""Who is asking, and how root does things as someone else."""

import os
import pwd
from pathlib import Path
from typing import Any

import platformdirs


def invoking_user() -> pwd.struct_passwd | None:
    """The person behind sudo, or None when this process is not root through sudo."""
    uid = os.environ.get("SUDO_UID", "")
    if os.geteuid() == 0 and uid.isdecimal() and int(uid) != 0:
        return account(int(uid))
    return None


def account(uid: int) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(uid)
    except KeyError:  # containers run under ids that have no entry
        return pwd.struct_passwd((str(uid), "", uid, uid, "", "/", ""))


def uid_of(user: str) -> int:
    try:
        return int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
    except KeyError:  # systemd's dynamic users exist only while their service runs
        return pwd.getpwnam("nobody").pw_uid


def invoking_uid() -> int:
    user = invoking_user()
    return user.pw_uid if user else os.geteuid()


def home_of(uid: int) -> Path:
    # Under `sudo -E`, HOME is not root's.
    own = uid == os.geteuid() and not invoking_user()
    return Path.home() if own else Path(account(uid).pw_dir)


def invoking_home() -> Path:
    return home_of(invoking_uid())


def login_environment(uid: int) -> dict[str, str]:
    """The little that a program of this user can count on."""
    name = account(uid).pw_name
    path = "/usr/local/bin:/usr/bin:/bin"
    return {"HOME": str(home_of(uid)), "USER": name, "LOGNAME": name, "PATH": path}


def own_environment_as(uid: int) -> dict[str, str]:
    """Ours, but with this user's home and name."""
    return {**os.environ, **login_environment(uid), "PATH": os.environ.get("PATH", "")}


def config_folder() -> Path:
    """Our config folder: under sudo the invoking user's, not root's."""
    return _moved_home(platformdirs.user_config_path("patcher"), invoking_uid())


def state_folder(uid: int) -> Path:
    """Where we keep this user's records."""
    return _moved_home(platformdirs.user_state_path("patcher"), uid)


def _moved_home(own: Path, uid: int) -> Path:
    return home_of(uid) / own.relative_to(Path.home()) if own.is_relative_to(Path.home()) else own


def cache_folder() -> Path:
    """Our cache. Root keeps its own, also when sudo passed the user's environment on."""
    if invoking_user():
        return Path(account(0).pw_dir, ".cache", "patcher")
    return platformdirs.user_cache_path("patcher")


def run_as(uid: int) -> dict[str, Any]:
    """`subprocess` arguments that make root start a program as this user."""
    if os.geteuid() != 0 or uid == 0:
        return {}
    user = account(uid)
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    return {"user": uid, "group": user.pw_gid, "extra_groups": groups}
