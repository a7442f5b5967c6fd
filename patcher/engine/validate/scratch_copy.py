"""A throwaway copy of a package, in which planned code can run before anything is written."""

import os
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from patcher.host.users import account
from patcher.store.folder import Folder
from patcher.store.ledger import STORE

Files = Mapping[str, bytes | None]  # by path; None for a file that is not there


class ScratchCopy:
    """Its folders stay ours, so the user who runs code in it cannot redirect our writes."""

    def __init__(self, top: Path, folder: Folder, uid: int) -> None:
        self.top = top
        self.root = top / "copy" / folder.path.relative_to(folder.path.anchor)
        self.uid = uid
        self._folder = folder

    def fill(self, with_dependencies: bool) -> None:
        source, linked = self._folder.path, []

        def enter(path: str) -> bool:
            name = path.rpartition("/")[2]
            if is_linked := name == "node_modules" and not with_dependencies:
                linked.append(path)
            return not is_linked and name not in (STORE, ".git")

        for path, found in self._folder.files("", enter).items():
            if stat.S_ISLNK(found.st_mode):
                linked.append(path)
            elif self._folder.can_read(path):
                self.put(path, self._folder.read(path), stat.S_IMODE(found.st_mode) & 0o777)
        for path in linked:
            target = Path(os.path.realpath(source / path))
            is_copied = target != source / path and target.is_relative_to(source)
            target = self.root / target.relative_to(source) if is_copied else target
            self._link(self.root / path, target)
        for own, theirs in zip(self.root.parents, source.parents, strict=False):
            has_packages = "node_modules" in (
                theirs.name,
                theirs.name[:1] == "@" and theirs.parent.name,
            )
            for name in os.listdir(theirs) if has_packages else ["node_modules"]:
                if os.path.exists(theirs / name) and not os.path.lexists(own / name):
                    self._link(own / name, theirs / name)

    def _link(self, link: Path, target: Path) -> None:
        self._make_folder(link.parent)
        link.symlink_to(target)

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            folder.chmod(0o755)

    def put(self, path: str, content: bytes | None, mode: int = 0o755) -> None:
        target = self.root / path
        if os.path.realpath(target.parent) != str(target.parent):
            raise PermissionError(f"{path} lies behind a link")
        target.unlink(missing_ok=True)
        if content is not None:
            self._make_folder(target.parent)
            with target.open("xb") as file:
                file.write(content)
                os.fchmod(file.fileno(), mode)
            self._give(target)

    @contextmanager
    def holding(self, files: Files) -> Iterator[None]:
        """For a while, these files in place of the package's."""
        for path, content in files.items():
            self.put(path, content)
        yield
        for path in files:
            self.put(path, self._folder.read_if_there(path))

    def new_home(self) -> Path:
        self._give(home := Path(tempfile.mkdtemp(dir=self.top)))
        return home

    def _give(self, path: Path) -> None:
        if self.uid != os.geteuid():
            os.chown(path, self.uid, account(self.uid).pw_gid)


@contextmanager
def scratch_copy(folder: Folder, uid: int, with_dependencies: bool) -> Iterator[ScratchCopy]:
    """For `uid` to run. Dependencies, in it and around it, are links to the real ones."""
    with tempfile.TemporaryDirectory(prefix="patcher-check-", ignore_cleanup_errors=True) as name:
        top = Path(name).resolve()
        if uid != os.geteuid():
            os.chown(top, -1, account(uid).pw_gid)
            top.chmod(0o750)
        copy = ScratchCopy(top, folder, uid)
        copy.fill(with_dependencies)
        yield copy
