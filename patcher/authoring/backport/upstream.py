"""Where a package's source is, and which commit a release was built from."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from patcher.errors import PatcherError
from patcher.host.git import Repository
from patcher.host.install import Install
from patcher.host.registry import published_commit
from patcher.patchfile.versions import in_range, is_range

_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SHORTHAND = re.compile(rf"(?:({'|'.join(_HOSTS)}):)?([\w.-]+/[\w.-]+)")
_FOLDER_URL = re.compile(r"(https://github\.com/[^/]+/[^/]+)/tree/.*")


class Release(NamedTuple):
    commit: str
    folder: str  # the package's, in the repository; "" at the top


def as_object(content: bytes | None) -> dict[str, Any]:
    """A JSON object, or an empty one for a file that is missing or holds something else."""
    try:
        found = json.loads(content or b"")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def installed_json(install: Install, path: str) -> dict[str, Any]:
    file = install.root / path
    return as_object(file.read_bytes() if file.is_file() else None)


def repository_url(install: Install) -> str:
    named = installed_json(install, "package.json").get("repository")
    url = named.get("url") if isinstance(named, dict) else named
    if isinstance(url, str):
        url = url.removeprefix("git+").partition("#")[0]
        if short := _SHORTHAND.fullmatch(url):
            return f"https://{_HOSTS[short[1] or 'github']}/{short[2]}"
        if ":" in url:
            # GitHub has shut the git:// protocol, and its ssh needs an account.
            url = re.sub(r"^(git://|(ssh://)?git@)github\.com[:/]", "https://github.com/", url)
            return _FOLDER_URL.sub(r"\1", url)
    message = f"The package.json of {install.name} names no repository."
    raise PatcherError(message, "Name it with --repo DIR-OR-URL.")


def find_release(repository: Repository, install: Install, given: str | None) -> Release:
    tried = []
    for name in [given] if given else _candidates(install):
        tried.append(name)
        if commit := repository.commit(name):
            folder = _folder(repository, commit, install)
            if folder is not None:
                return Release(commit, folder)
    raise PatcherError(
        f"The commit that {install.name} {install.version} was built from cannot be found: "
        f"{repository.origin} does not have that package at {', '.join(tried)}.",
        "Fetch the clone's tags, check --repo, or name the commit with --base COMMIT.",
    )


def _candidates(install: Install) -> Iterator[str]:
    for path, key in (("dist/build-info.json", "commit"), ("package.json", "gitHead")):
        if isinstance(commit := installed_json(install, path).get(key), str):
            yield commit
    yield from (f"tags/{prefix}{install.version}" for prefix in _tag_prefixes(install))
    if commit := published_commit(install.name, install.version):
        yield commit


def _tag_prefixes(install: Install) -> list[str]:
    short = install.name.rpartition("/")[2]
    return list(dict.fromkeys([f"{install.name}@", f"{short}@", f"{short}-v", "v", ""]))


def releases_with(repository: Repository, install: Install, commits: Sequence[str]) -> str | None:
    """The range from the first later release after which every tagged one has these commits."""
    tags = set(repository.lines("tag", "--list"))
    prefix = next((p for p in _tag_prefixes(install) if p + install.version in tags), None)
    reverts = (f"--grep=This reverts commit {commit}" for commit in commits)
    if prefix is None or repository.lines("log", "--all", "-1", "--format=%H", "-F", *reverts):
        return None
    holding = tags.intersection(*(repository.lines("tag", "--contains", c) for c in commits))
    versions = {tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)}

    def within(wanted: str) -> set[str]:
        return {version for version in versions if in_range(version, wanted, install.name)}

    versions = within(f">{install.version}")
    ranges = {wanted: within(wanted) for v in versions if is_range(wanted := f">={v}")}
    sound = [r for r, found in ranges.items() if found and {prefix + v for v in found} <= holding]
    return max(sorted(sound), key=lambda wanted: len(ranges[wanted]), default=None)


def _folder(repository: Repository, commit: str, install: Install) -> str | None:
    def likely_folders() -> Iterator[str]:
        named = installed_json(install, "package.json").get("repository")
        if isinstance(named, dict) and isinstance(named.get("directory"), str):
            yield posixpath.normpath(f"/{named['directory']}").strip("/")
        yield ""
        manifests = repository.mentioning(commit, install.name, "*/package.json")
        yield from map(posixpath.dirname, manifests)

    for folder in likely_folders():
        manifest = as_object(repository.file(commit, posixpath.join(folder, "package.json")))
        if manifest.get("name") == install.name:
            return folder
    return None
