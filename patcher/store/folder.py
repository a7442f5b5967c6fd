"""A package's folder, reached through one descriptor and as the user who owns it.

No write follows a link or climbs out. If an upgrade swaps the folder, we stay in the old one.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import is_inside
from patcher.host.syncing import sync
from patcher.host.users import account

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.descriptor = os.open(path, _DIRECTORY)
        self._stat = os.fstat(self.descriptor)
        self._groups: list[int] | None = None
        if os.geteuid() == 0 and self._stat.st_uid != 0:
            owner = account(self._stat.st_uid)
            self._groups = [owner.pw_gid, *os.getgrouplist(owner.pw_name, owner.pw_gid)]

    def close(self) -> None:
        os.close(self.descriptor)

    def was_replaced(self) -> bool:
        return not self.path.exists() or not os.path.samestat(self.path.stat(), self._stat)

    @contextmanager
    def _as_owner(self) -> Iterator[None]:
        """Nothing may be imported in here: our own code can be out of the owner's reach."""
        with ExitStack() as undo:
            if self._groups and os.geteuid() == 0:
                undo.callback(os.setgroups, os.getgroups())
                undo.callback(os.setegid, os.getegid())
                undo.callback(os.seteuid, 0)
                os.setgroups(self._groups)
                os.setegid(self._groups[0])
                os.seteuid(self._stat.st_uid)
            yield

    @contextmanager
    def _parent(self, path: str, create: bool = False) -> Iterator[tuple[int, str]]:
        """The folder that holds `path`, opened without following links, and the last name."""
        *folders, name = checked(path).split("/")
        with self._as_owner(), ExitStack() as opened:
            fd = self.descriptor
            for folder in folders:
                is_new = create and _make_folder(folder, fd)
                try:
                    fd = os.open(folder, _DIRECTORY | os.O_NOFOLLOW, dir_fd=fd)
                except NotADirectoryError:
                    raise PatcherError(
                        f"{self.path / path} lies behind a link or a file: {folder}.",
                        f"patcher writes only in real folders of the package. Move {folder} away.",
                    ) from None
                opened.callback(os.close, fd)
                if is_new:
                    os.fchmod(fd, 0o755)  # whatever the umask: a dry run needs no privilege
            yield fd, name

    def read(self, path: str) -> bytes:
        def opener(name: str, flags: int) -> int:
            return os.open(name, flags | os.O_NONBLOCK, dir_fd=self.descriptor)

        with self._as_owner(), open(checked(path), "rb", buffering=0, opener=opener) as file:
            return file.readall()

    def read_if_there(self, path: str) -> bytes | None:
        try:
            return self.read(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def stat(self, path: str) -> os.stat_result:
        with self._parent(path) as (parent, name):
            return os.stat(name, dir_fd=parent, follow_symlinks=False)

    def is_file(self, path: str) -> bool:
        """Whether it is a regular file, with no link on the way."""
        try:
            return stat.S_ISREG(self.stat(path).st_mode)
        except (OSError, PatcherError):
            return False

    def open(self, path: str, flags: int) -> int:
        with self._parent(path, create=bool(flags & os.O_CREAT)) as (parent, name):
            return os.open(name, flags | os.O_NOFOLLOW, 0o644, dir_fd=parent)

    def files(
        self,
        top: str,
        enter: Callable[[str], bool] = lambda _: True,
        keep: Callable[[str], bool] = lambda _: True,
    ) -> dict[str, os.stat_result]:
        """The regular files that `keep` names, and every link, under the folders to `enter`."""
        found = {}
        pending = [top]
        with self._as_owner():
            while pending:
                prefix = pending.pop()
                with suppress(FileNotFoundError), self._entries(prefix or ".") as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            if enter(path := prefix + entry.name):
                                pending.append(f"{path}/")
                        elif entry.is_symlink() or (keep(entry.name) and entry.is_file()):
                            found[prefix + entry.name] = entry.stat(follow_symlinks=False)
        return found

    @contextmanager
    def _entries(self, path: str) -> Iterator[Iterator[os.DirEntry[str]]]:
        fd = os.open(path, _DIRECTORY, dir_fd=self.descriptor)
        try:
            with os.scandir(fd) as entries:
                yield entries
        finally:
            os.close(fd)

    def can_read(self, path: str) -> bool:
        with self._as_owner():
            return os.access(checked(path), os.R_OK, dir_fd=self.descriptor, effective_ids=True)

    def nearest_folder(self, path: str) -> str:
        """The deepest folder on the way to this path that exists. Empty for the package's own."""
        folder = os.path.dirname(checked(path))
        while folder and not os.path.lexists(self.path / folder):
            folder = os.path.dirname(folder)
        return folder

    def can_write_beside(self, path: str) -> bool:
        folder = self.nearest_folder(path) or "."
        with self._as_owner():
            return os.access(folder, os.W_OK, dir_fd=self.descriptor, effective_ids=True)

    def create(
        self,
        path: str,
        content: bytes,
        like: os.stat_result | None = None,
        mtime_ns: int | None = None,
        mode: int = 0o644,
    ) -> None:
        """A new, synced file, with the mode and owner of `like` if there is one."""
        with self._parent(path, create=True) as (parent, name):
            fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent)
        with open(fd, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(fd, self._give(fd, like) if like else mode)
            if mtime_ns:
                os.utime(fd, ns=(mtime_ns, mtime_ns))
            sync(fd)

    def _give(self, fd: int, like: os.stat_result) -> int:
        """Returns the mode to set. A group that is not the old one gets what everyone has."""
        # A file that an earlier `sudo sed` left to root goes back to the package's owner.
        is_stray = like.st_uid == 0 and self._stat.st_uid != 0
        owner, now = self._stat if is_stray else like, os.fstat(fd)
        if (now.st_uid, now.st_gid) != (owner.st_uid, owner.st_gid):
            try:
                os.fchown(fd, owner.st_uid, owner.st_gid)
            except PermissionError:  # after `chown -R me`, the group is still root's
                if now.st_uid != owner.st_uid:
                    raise
                return (
                    stat.S_IMODE(like.st_mode) & ~(stat.S_IRWXG | stat.S_ISGID)
                    | (like.st_mode & stat.S_IRWXO) << 3
                )
        return stat.S_IMODE(like.st_mode)

    def rename(self, source: str, target: str) -> None:
        with self._parent(source) as (old, old_name), self._parent(target, True) as (new, new_name):
            os.rename(old_name, new_name, src_dir_fd=old, dst_dir_fd=new)
            sync(new)

    def link(self, source: str, target: str) -> None:
        with self._parent(source) as (old, old_name), self._parent(target, True) as (new, new_name):
            os.link(old_name, new_name, src_dir_fd=old, dst_dir_fd=new, follow_symlinks=False)

    def sync_file(self, path: str) -> None:
        with open(self.open(path, os.O_RDONLY), "rb") as file:
            sync(file.fileno())

    def sync_parent(self, path: str) -> None:
        with self._parent(path) as (parent, _):
            sync(parent)

    def remove(self, path: str, durably: bool = False, within: str = "") -> None:
        """Removes a file if it is there, and the folders below `within` that this leaves empty."""
        try:
            with self._parent(path) as (parent, name):
                os.unlink(name, dir_fd=parent)
                if durably:
                    sync(parent)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):
                raise
        self.remove_empty_parents(path, within)

    def remove_empty_parents(self, path: str, within: str = "") -> None:
        while (path := os.path.dirname(path)) not in (within, ""):
            with suppress(OSError, PatcherError), self._parent(path) as (parent, name):
                os.rmdir(name, dir_fd=parent)


def _make_folder(name: str, parent: int) -> bool:
    try:
        os.mkdir(name, dir_fd=parent)
    except FileExistsError:
        return False
    sync(parent)
    return True


def checked(path: str) -> str:
    if not is_inside(path):
        raise PatcherError(f"{path} is not a path inside the package.", "Check where it is named.")
    return path
