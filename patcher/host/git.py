"""Git, always in a bare repository of our own. No file of the project is checked out or run.

From a server come first the commits alone. Trees and files follow in batches, as they are needed.
"""

import fcntl
import hashlib
import io
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from patcher.errors import PatcherError
from patcher.host.git_program import check_git, fetch, run_git
from patcher.host.programs import ProgramResult
from patcher.host.users import cache_folder

_URL = re.compile(r"[a-z][a-z+]*://.+|[\w.-]+@[\w.-]+:.+")
_PASSWORD = re.compile(r"(?<=://)[^/@\s]*@")
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
# In git's raw format: the modes, then the ids, of a file before and after.
_RAW_ROW = re.compile(r":(\d+) (\d+) (\w+) (\w+) ")
_NO_BLOB = ("000000", "160000")  # the modes of an absent file and of a submodule

_DEFAULT = "refs/patcher/default"
_DEFAULT_AND_TAGS = (f"+HEAD:{_DEFAULT}", "+refs/tags/*:refs/tags/*")
_BRANCHES = ("+refs/heads/*:refs/heads/*",)


class Remote(NamedTuple):
    url: str
    name: str | None = None  # in a local clone


class Repository:
    def __init__(
        self,
        folder: Path,
        location: str,
        remotes: Sequence[Remote],
        is_partial: bool,
        progress: Callable[[str], None],
    ) -> None:
        self.folder = folder
        self.origin = _PASSWORD.sub("", location)
        self.is_remote = bool(_URL.fullmatch(location))
        self.is_partial = is_partial
        self.remotes = remotes  # the project's own comes first
        self._progress = progress
        self._fetched: set[tuple[str, ...]] = set()
        self._blobs: dict[str, dict[str, str]] = {}

    def run(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> ProgramResult:
        return run_git(self.folder, arguments, stdin, index)

    def read(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        done = self.run(*arguments, stdin=stdin, index=index)
        if not done.ok:
            raise self._failure(arguments[0], done)
        return done.stdout

    def _failure(self, command: str, done: ProgramResult) -> PatcherError:
        message = f"git {command} failed for {self.origin}: {done.gist}."
        return PatcherError(message, "Name a whole clone with --repo.")

    def lines(self, *arguments: str, given: Iterable[str] = ()) -> list[str]:
        """The output's lines. Those `given` are its input."""
        stdin = "".join(f"{line}\n" for line in given).encode()
        return [
            line.decode(errors="replace")
            for line in self.read(*arguments, stdin=stdin).splitlines()
        ]

    def paths(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return [os.fsdecode(path) for path in self.read(*arguments).split(b"\0") if path]

    # Commits

    def commit(self, name: str) -> str | None:
        """The full id. A branch can have moved, so only an id that we hold saves the fetch."""
        is_id = _COMMIT_ID.fullmatch(name)
        if self.is_remote and not (is_id and self.held(name)):
            self._update(_DEFAULT_AND_TAGS)
            is_settled = name == "HEAD" or name.startswith("tags/")
            if not (is_settled or self.held(name if is_id else f"tags/{name}")):
                self.update_branches()
        found = self.held(name)
        # A whole id can be asked for though no branch has it, as with a pull request's commits.
        if not found and is_id and len(name) >= 40 and self.is_remote:
            self.fetch_if_there(f"{name}:refs/patcher/commits/{name}")
            return self.held(name)
        return found

    def held(self, name: str) -> str | None:
        """The commit's full id, with no fetch."""
        done = self.run("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        return done.stdout.decode().strip() if done.ok else None

    def default_branch(self) -> str | None:
        """Its last commit. In a clone HEAD comes last, since anything can be checked out."""
        if self.is_remote:
            return self.commit("HEAD")
        tracking = [f"refs/remotes/{remote.name}" for remote in self.remotes[:1]]
        places = [*tracking, "refs/heads"]
        usual = [f"{place}/{name}" for place in places for name in ("HEAD", "main", "master")]
        return next(filter(None, map(self.held, [_DEFAULT, *usual, "HEAD"])), None)

    def catch_up(self) -> bool:
        """Learns the default branch from a clone's remote. False if the clone may be behind."""
        return self.is_remote or not self.remotes or self.fetch_if_there(f"+HEAD:{_DEFAULT}")

    def update_branches(self) -> None:
        if self.is_remote:
            self._update(_BRANCHES)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, of).ok

    def merge_base(self, one: str, other: str) -> str | None:
        return self.run("merge-base", one, other).stdout.decode().strip() or None

    def parents(self, commit: str) -> list[str]:
        return self.lines("rev-parse", f"{commit}^@")

    def subject(self, commit: str) -> str:
        return "".join(self.lines("log", "-1", "--format=%s", commit))

    # Files

    def blobs(self, tree: str) -> dict[str, str]:
        """The id of each file, by its path."""
        if tree not in self._blobs:
            self.need_trees([tree])
            rows = (row.split("\t", 1) for row in self.paths("ls-tree", "-rz", tree))
            self._blobs[tree] = {path: about.split()[2] for about, path in rows if "blob" in about}
        return self._blobs[tree]

    def file(self, tree: str, path: str) -> bytes | None:
        return self.files(tree, [path]).get(path)

    def files(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of those that exist."""
        blobs = self.blobs(tree)
        wanted = {path: blobs[path] for path in paths if path in blobs}
        if missing := self._missing(wanted.values()):
            # Who reads one `.ts` file goes on to those that it imports, so all come at once.
            kinds = {_kind(path) for path, blob in wanted.items() if blob in missing}
            with suppress(PatcherError):  # a mirror may lack a large one that nobody reads
                self.need_blobs(blob for path, blob in blobs.items() if _kind(path) in kinds)
            self.need_blobs(missing)
        request = "".join(f"{blob}\n" for blob in wanted.values()).encode()
        answer = io.BytesIO(self.read("cat-file", "--batch=%(objectsize)", stdin=request))
        contents = {}
        for path in wanted:
            if not (size := answer.readline().strip()).isdigit():
                raise self._failure("cat-file", ProgramResult(False, f"{path} is missing"))
            contents[path] = answer.read(int(size) + 1)[:-1]
        return contents

    def mentioning(self, tree: str, word: str, *pathspecs: str) -> list[str]:
        if self.is_partial:
            nothing = self.lines("hash-object", "-t", "tree", "--stdin")[0]
            self.need_trees([tree])
            self._need_listed(self.lines("diff-tree", "-r", nothing, tree, "--", *pathspecs))
        done = self.run("grep", "-lzwFI", "-e", word, tree, "--", *pathspecs)
        # It exits 1 when nothing matches, and goes on after a file that it cannot read.
        if done.returncode not in (0, 1) or "error:" in done.output:
            raise self._failure("grep", done)
        found = (os.fsdecode(entry) for entry in done.stdout.split(b"\0") if entry)
        return [entry.removeprefix(f"{tree}:") for entry in found]

    # Fetching. Each `need_` method makes two requests at most, and none in a whole clone.

    def need_trees(self, commits: Iterable[str]) -> None:
        if self.is_partial:
            listing = ("rev-list", "--objects", "--no-walk", "--quiet", "--filter=blob:none")
            missing = self.lines(*listing, "--missing=print", "--stdin", given=commits)
            self._fetch_objects({row.removeprefix("?") for row in missing}, "the list of files")

    def need_blobs(self, blobs: Iterable[str]) -> None:
        missing = self._missing(blobs)
        self._fetch_objects(missing, "a file" if len(missing) == 1 else f"{len(missing)} files")

    def need_differences(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Both versions of each file that differs between an old commit and a new one."""
        if self.is_partial:
            self.need_trees(commit for pair in pairs for commit in pair)
            asked = (f"{new} {old}" for old, new in pairs)
            self._need_listed(self.lines("diff-tree", "-r", "--stdin", given=asked))

    def need_history(self, span: str, pathspecs: Sequence[str]) -> None:
        """Every version that these files have in a range of commits."""
        if self.is_partial:
            self.need_trees(row.lstrip("-") for row in self.lines("rev-list", "--boundary", span))
            raw = ("--raw", "--no-abbrev", "--no-renames", "--format=")
            self._need_listed(self.lines("log", *raw, span, "--", *pathspecs))

    def _need_listed(self, raw_rows: Iterable[str]) -> None:
        rows = filter(None, map(_RAW_ROW.match, raw_rows))
        sides = (side for row in rows for side in (row.group(1, 3), row.group(2, 4)))
        self.need_blobs(blob for mode, blob in sides if mode not in _NO_BLOB)

    def _missing(self, objects: Iterable[str]) -> set[str]:
        if not self.is_partial:
            return set()
        rows = self.lines("cat-file", "--batch-check=%(objectname)", "--buffer", given=objects)
        return {row.split()[0] for row in rows if row.endswith(" missing")}

    def _fetch_objects(self, objects: set[str], what: str) -> None:
        if not objects:
            return
        failures = []
        for remote in self.remotes:
            done = self._fetch(remote, sorted(objects), "blob:none", what, by_id=True)
            if not self._missing(objects):
                return
            failures.append(done.gist or "the server did not send it")
        cause = failures[0] if failures else "it has no remote"
        raise PatcherError(
            f"The partial clone of {self.origin} lacks {what}, which cannot be fetched: {cause}.",
            "Check the network, or name a whole clone with --repo DIR.",
        )

    def fetch_if_there(self, *refspecs: str) -> bool:
        return bool(self.remotes) and self._fetch_commits(refspecs).ok

    def _update(self, refspecs: tuple[str, ...]) -> None:
        if refspecs not in self._fetched and not (done := self._fetch_commits(refspecs)).ok:
            raise PatcherError(
                f"{self.origin} cannot be fetched: {done.gist}.",
                "Check the address and the network, or name a local clone with --repo DIR.",
            )
        self._fetched.add(refspecs)

    def _fetch_commits(self, refspecs: Sequence[str]) -> ProgramResult:
        self.is_partial = True
        done = self._fetch(self.remotes[0], refspecs, "tree:0", "the commits")
        if not done.ok and "filter" in done.output:  # a server can allow one filter and not another
            return self._fetch(self.remotes[0], refspecs, "blob:none", "the commits")
        return done

    def _fetch(
        self, remote: Remote, wanted: Sequence[str], only: str, what: str, by_id: bool = False
    ) -> ProgramResult:
        def report(received: int) -> None:
            source = _PASSWORD.sub("", remote.url)
            self._progress(f"Fetching {what} from {source}: {received / 1e6:.1f} MB")

        done = fetch(self.folder, remote.url, wanted, only, report, by_id=by_id)
        self._progress("Reading the source")
        return ProgramResult(done.ok, _PASSWORD.sub("", done.output))


def _kind(path: str) -> str:
    return posixpath.splitext(path)[1] or posixpath.basename(path)


@contextmanager
def open_repository(
    location: str, progress: Callable[[str], None] = lambda _: None
) -> Iterator[Repository]:
    """A URL is mirrored in our cache. A folder only lends its objects to a scratch repository."""
    check_git()
    if _URL.fullmatch(location):
        folder = cache_folder() / "git" / hashlib.sha256(location.encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            repository = Repository(folder, location, [Remote(location)], True, progress)
            repository.read("init", "-q", "--bare", "--template=")
            repository.read("symbolic-ref", "HEAD", _DEFAULT)
            yield repository
        return
    path = Path(location).expanduser().absolute()
    theirs = Repository(_git_folder(path), location, [], False, progress)
    with tempfile.TemporaryDirectory(prefix="patcher-git-") as scratch:
        is_partial = theirs.run("config", "--get-regexp", r"\.(promisor|partialclone)$").ok
        ours = Repository(Path(scratch), location, _remotes(theirs, path), is_partial, progress)
        _borrow(theirs, ours)
        yield ours


def _git_folder(path: Path) -> Path:
    for folder in (path / ".git", path):
        if run_git(folder, ("rev-parse", "--git-dir")).ok:
            return folder
    hint = "Give --repo the top folder of a clone, a bare repository, or a URL."
    raise PatcherError(f"{path} is not a git repository.", hint)


def _remotes(clone: Repository, path: Path) -> list[Remote]:
    """Where there is an `upstream`, `origin` is by custom the user's own fork."""
    listed = clone.run("config", "-z", "--get-regexp", r"^remote\..*\.url$").stdout
    remotes = []
    for key, url in re.findall(r"remote\.(.*)\.url\n([^\0]+)\0", os.fsdecode(listed)):
        remotes.append(Remote(url if ":" in url else str(path / url), key))
    return sorted(remotes, key=lambda remote: (remote.name != "upstream", remote.name != "origin"))


def _borrow(theirs: Repository, ours: Repository) -> None:
    asked = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
    hashing, common = map(os.fsdecode, theirs.read("rev-parse", *asked).splitlines())
    ours.read("init", "-q", "--bare", "--template=", f"--object-format={hashing}")
    (ours.folder / "objects/info/alternates").write_bytes(os.fsencode(f"{common}/objects\n"))
    refs = theirs.read("for-each-ref", "--format=%(objectname) %(refname)")
    (ours.folder / "packed-refs").write_bytes(refs)
    if head := theirs.held("HEAD"):
        (ours.folder / "HEAD").write_text(f"{head}\n")
    if Path(common, "shallow").is_file():
        shutil.copy(Path(common, "shallow"), ours.folder)
