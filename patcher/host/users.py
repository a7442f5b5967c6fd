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


def invoking_home() -> Path:
    user = invoking_user()
    return Path(user.pw_dir) if user else Path.home()


def config_folder() -> Path:
    """Our config folder: under sudo the invoking user's, not root's."""
    own = platformdirs.user_config_path("patcher")
    if invoking_user() and own.is_relative_to(Path.home()):
        return invoking_home() / own.relative_to(Path.home())
    return own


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
