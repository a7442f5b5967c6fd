"""Git, always in a bare repository of our own. No file of the project is checked out or run."""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.programs import ProgramResult, run_program
from patcher.host.users import cache_folder

_OLDEST = (2, 32)  # the first to merge into an index that has no work tree
_FETCH_SECONDS = 3600
_URL = re.compile(r"[a-z][a-z+]*://.+|[\w.-]+@[\w.-]+:.+")
_PASSWORD = re.compile(r"(?<=://)[^/@]*@")
# A git hook that runs us sets these, and they would point git at another repository.
_WITHHELD = re.compile(r"GIT_(\w*DIR\w*|WORK_TREE|INDEX_FILE|NAMESPACE)")


class Repository:
    def __init__(self, folder: Path, origin: str, is_remote: bool) -> None:
        self.folder = folder
        self.origin = _PASSWORD.sub("", origin)
        self._location = origin
        self.is_remote = is_remote
        self._is_fresh = not is_remote

    def run(
        self, *arguments: str, stdin: bytes = b"", index: Path | None = None, timeout: float = 600
    ) -> ProgramResult:
        extra = {"GIT_INDEX_FILE": str(index)} if index else {}
        return _git(self.folder, arguments, stdin, extra, timeout)

    def read(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        done = self.run(*arguments, stdin=stdin, index=index)
        if not done.ok:
            message = f"git {arguments[0]} failed for {self.origin}: {done.gist}."
            raise PatcherError(message, "Name a whole clone with --repo.")
        return done.stdout

    def lines(self, *arguments: str) -> list[str]:
        return self.read(*arguments).decode(errors="replace").splitlines()

    def commit(self, name: str) -> str | None:
        """The full id. A branch can have moved, so only an id that we hold saves the fetch."""
        found = self._commit(name)
        if not (found and found.startswith(name)) and not self._is_fresh:
            self.fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            self.fetch("+HEAD:refs/heads/patcher-default")
            self._is_fresh = True
            found = self._commit(name)
        if not found and re.fullmatch(r"[0-9a-f]{40}", name) and self.fetch_if_there(name):
            found = self._commit(name)
        return found

    def _commit(self, name: str) -> str | None:
        done = self.run("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        return done.stdout.decode().strip() if done.ok else None

    def fetch(self, *refspecs: str) -> None:
        if not (done := self._fetch(refspecs)).ok:
            raise PatcherError(
                f"{self.origin} cannot be fetched: {done.gist}.",
                "Check the address and the network, or name a local clone with --repo DIR.",
            )

    def fetch_if_there(self, refspec: str) -> bool:
        return self.is_remote and self._fetch((refspec,)).ok

    def _fetch(self, refspecs: tuple[str, ...]) -> ProgramResult:
        return self.run("fetch", "-q", "--", self._location, *refspecs, timeout=_FETCH_SECONDS)

    def file(self, tree: str, path: str) -> bytes | None:
        done = self.run("cat-file", "blob", f"{tree}:{path}")
        return done.stdout if done.ok else None

    def paths(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return [os.fsdecode(path) for path in self.read(*arguments).split(b"\0") if path]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, of).ok

    def subject(self, commit: str) -> str:
        return "".join(self.lines("log", "-1", "--no-show-signature", "--format=%s", commit))

    def mentioning(self, tree: str, word: str, *pathspecs: str) -> list[str]:
        done = self.run("grep", "-lzwFI", "-e", word, tree, "--", *pathspecs)
        found = (os.fsdecode(entry) for entry in done.stdout.split(b"\0") if entry)
        return [entry.removeprefix(f"{tree}:") for entry in found]


@contextmanager
def open_repository(location: str) -> Iterator[Repository]:
    """A URL is mirrored in our cache. A folder only lends its objects to a scratch repository."""
    _check_git()
    if _URL.fullmatch(location):
        folder = cache_folder() / "git" / hashlib.sha256(location.encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            repository = Repository(folder, location, is_remote=True)
            repository.read("init", "-q", "--bare")
            repository.read("symbolic-ref", "HEAD", "refs/heads/patcher-default")
            yield repository
        return
    theirs = _git_folder(Path(location).expanduser().absolute())
    with tempfile.TemporaryDirectory(prefix="patcher-git-") as scratch:
        repository = Repository(Path(scratch), location, is_remote=False)
        repository.read("init", "-q", "--bare")
        _borrow(Repository(theirs, location, is_remote=False), repository.folder)
        yield repository


def _git_folder(path: Path) -> Path:
    for folder in (path / ".git", path):
        if _git(folder, ("rev-parse", "--git-dir")).ok:
            return folder
    hint = "Give --repo the top folder of a clone, a bare repository, or a URL."
    raise PatcherError(f"{path} is not a git repository.", hint)


def _borrow(theirs: Repository, ours: Path) -> None:
    common = Path(theirs.lines("rev-parse", "--path-format=absolute", "--git-common-dir")[0])
    (ours / "objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
    refs = theirs.read("for-each-ref", "--format=%(objectname) %(refname)")
    (ours / "packed-refs").write_bytes(refs)
    if head := theirs.commit("HEAD"):
        (ours / "HEAD").write_text(f"{head}\n")
    if (common / "shallow").is_file():
        shutil.copy(common / "shallow", ours)


def _git(
    folder: Path,
    arguments: tuple[str, ...],
    stdin: bytes = b"",
    extra: Mapping[str, str] | None = None,
    timeout: float = 600,
) -> ProgramResult:
    environment = {key: value for key, value in os.environ.items() if not _WITHHELD.fullmatch(key)}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(extra or {})}
    command = ["git", f"--git-dir={folder}", "-c", "core.hooksPath=/dev/null", *arguments]
    return run_program(
        command, environment=environment, stdin=stdin, timeout=timeout, keep_stdout=True
    )


def _check_git() -> None:
    version = re.search(r"(\d+)\.(\d+)", run_program(["git", "--version"]).output)
    if not version or (int(version[1]), int(version[2])) < _OLDEST:
        found = f"git {version[0]} is too old" if version else "No git was found on PATH"
        hint = "Install git {}.{} or later. Only `backport` needs it.".format(*_OLDEST)
        raise PatcherError(f"{found}.", hint)
