"""A release from npm or from a tarball, unpacked in our cache. None of its code is run."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install, is_inside, read_install
from patcher.host.programs import run_program
from patcher.host.records import write_file
from patcher.host.users import cache_folder

_PACKAGE = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*")
_VERSION_OR_TAG = re.compile(r"\w[\w.+-]*")
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+].*)?")
_NPM_SECONDS = 1800
_HINT = "Give a version, a dist-tag or a .tgz file. `npm view NAME versions` lists them."


def fetch_release(package: str, wanted: str) -> Install:
    releases = cache_folder() / "releases" / "whole"  # beside it, older caches hold only scripts
    releases.mkdir(parents=True, exist_ok=True)
    if wanted.endswith((".tgz", ".tar.gz", ".tar")) or "/" in wanted:
        tarball = Path(wanted).expanduser()
        if not tarball.is_file():
            raise PatcherError(f"There is no file {wanted}.", _HINT)
        with tarball.open("rb") as file:
            folder = releases / hashlib.file_digest(file, "sha256").hexdigest()[:32]
        if not folder.exists():
            _unpack(tarball, folder)
        return read_install(folder, "--against")
    if not (_PACKAGE.fullmatch(package) and _VERSION_OR_TAG.fullmatch(wanted)):
        raise PatcherError(f"{package}@{wanted} does not name a release.", _HINT)
    version = wanted if _VERSION.fullmatch(wanted) else _tagged(package, wanted)
    folder = releases / f"{package.replace('/', '+')}@{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=releases) as scratch:
            _npm("pack", f"{package}@{version}", "--pack-destination", scratch)
            _unpack(next(Path(scratch).iterdir()), folder)
    return read_install(folder, "--against")


@contextmanager
def release_with_dependencies(package: str, version: str, project: Path) -> Iterator[Install]:
    """A throwaway install, in which its code can run. It comes from the project's registry."""
    if not (_PACKAGE.fullmatch(package) and _VERSION.fullmatch(version)):
        raise PatcherError(f"{package}@{version} does not name a release.", _HINT)
    with tempfile.TemporaryDirectory(prefix="patcher-release-") as scratch:
        Path(scratch).chmod(0o755)  # root may run that code as another user
        if (project / ".npmrc").is_file():
            write_file(Path(scratch, ".npmrc"), (project / ".npmrc").read_bytes(), 0o600)
        _npm("install", f"{package}@{version}", "--prefix", scratch, "--no-audit")
        yield read_install(Path(scratch, "node_modules", package))


def published_commit(package: str, version: str) -> str | None:
    """The commit that npm recorded when this release was published, if npm can be asked."""
    with suppress(PatcherError):
        if _PACKAGE.fullmatch(package) and _VERSION.fullmatch(version):
            return _npm("view", f"{package}@{version}", "gitHead").strip() or None
    return None


def _tagged(package: str, tag: str) -> str:
    version = _npm("view", f"{package}@{tag}", "version").strip()
    if not _VERSION.fullmatch(version):
        raise PatcherError(f"{package} has no dist-tag {tag}.", _HINT)
    return version


def _npm(*arguments: str) -> str:
    if not (npm := shutil.which("npm")):
        raise PatcherError("No npm was found on PATH.", "Put it there, or give a .tgz file.")
    # Here, so that a project's .npmrc counts. --force gets past its `devEngines`.
    command = [npm, *arguments, "--ignore-scripts", "--force", "--loglevel=error"]
    done = run_program(command, timeout=_NPM_SECONDS, folder=None, keep_stdout=True)
    if not done.ok:
        lines = [re.sub(r"^npm (error|ERR!) ?", "", line) for line in done.output.splitlines()]
        cause = " ".join(line for line in lines[:2] if line)
        raise PatcherError(f"npm could not fetch {arguments[1]}: {cause}", _HINT)
    return done.stdout.decode()


def _unpack(tarball: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        root = Path(scratch, "package")
        try:
            with tarfile.open(tarball) as archive:
                for member in archive:
                    name = member.name.removeprefix("./").partition("/")[2]
                    is_wanted = member.isfile() and is_inside(name)
                    if is_wanted and (source := archive.extractfile(member)):
                        (root / name).parent.mkdir(parents=True, exist_ok=True)
                        (root / name).write_bytes(source.read())
                        (root / name).chmod(0o755 if member.mode & 0o100 else 0o644)
        except (tarfile.TarError, EOFError, zlib.error):
            raise PatcherError(f"{tarball} is not a whole tarball.", _HINT) from None
        if not (root / "package.json").is_file():
            raise PatcherError(f"{tarball} holds no npm package.", "Make one with `npm pack`.")
        with suppress(OSError):  # another run got there first
            root.rename(folder)
