"""Where a package's source is, and which commit a release was built from."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from patcher.authoring.backport.addresses import named_by, project_at
from patcher.errors import PatcherError
from patcher.host.git import Repository
from patcher.host.install import Install
from patcher.host.registry import published_commit
from patcher.patchfile.versions import in_range, is_range

# What stands in the source of a project whose release job writes the version.
_PLACEHOLDER = re.compile(r"0\.0\.0(-.*)?|")


class Release(NamedTuple):
    commit: str
    folder: str  # the package's, in the repository; "" at the top
    name: str  # not the install's, for a dependency that is bundled in
    version: str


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
    if url := named_by(installed_json(install, "package.json")):
        return url
    message = f"The package.json of {install.name} names no repository."
    raise PatcherError(message, "Name it with --repo DIR-OR-URL.")


def find_release(repository: Repository, install: Install, given: str | None) -> Release:
    if given:
        return _named_release(repository, install, given)
    tried = []
    for name in _candidates(install):
        found = _package_at(repository, name, install)
        if found and _is_release(found, name, install):
            return found._replace(version=install.version)
        tried.append(f"{name} (where it is {found.version})" if found else name)
    raise _not_found(repository, install, tried)


def _named_release(repository: Repository, install: Install, given: str) -> Release:
    found = _package_at(repository, given, install)
    if found is None:
        if dependency := _dependency_at(repository, given, install):
            return dependency
        raise _not_found(repository, install, [given])
    marks = (name for name in _candidates(install) if repository.held(name) == found.commit)
    if _has_version(found, install) or any(_is_release(found, name, install) for name in marks):
        return found._replace(version=install.version)
    raise PatcherError(
        f"At {given}, {install.name} is {found.version}, but {install.version} is installed.",
        f"Give --base the commit that {install.version} was built from.",
    )


def _not_found(repository: Repository, install: Install, tried: Sequence[str]) -> PatcherError:
    return PatcherError(
        f"The commit that {install.name} {install.version} was built from cannot be found: "
        f"{repository.origin} does not have that release at {', '.join(tried)}.",
        "Fetch the clone's tags, check --repo, or name the commit with --base COMMIT.",
    )


def _has_version(release: Release, install: Install) -> bool:
    return release.version == install.version or bool(_PLACEHOLDER.fullmatch(release.version))


def _is_release(found: Release, candidate: str, install: Install) -> bool:
    """Some projects never commit the version, so a tag or a commit that npm recorded is enough.

    Not so a bare `v1.0.0` for a package in a folder, since that tag can be a sibling's.
    """
    is_bare = candidate in (f"tags/v{install.version}", f"tags/{install.version}")
    return _has_version(found, install) or not (is_bare and found.folder)


def _candidates(install: Install) -> Iterator[str]:
    for path, key in (("dist/build-info.json", "commit"), ("package.json", "gitHead")):
        if isinstance(commit := installed_json(install, path).get(key), str):
            yield commit
    yield from (f"tags/{prefix}{install.version}" for prefix in _tag_prefixes(install))
    if commit := published_commit(install.name, install.version):
        yield commit


def _tag_prefixes(install: Install) -> list[str]:
    short = install.name.rpartition("/")[2]
    own = (short + joint for joint in ("@", "@v", "-v", "/v", "-"))
    return list(dict.fromkeys([f"{install.name}@", *own, "v", ""]))


def releases_with(repository: Repository, install: Install, commits: Sequence[str]) -> str | None:
    """The range from the first later release after which every tagged one has these commits."""
    tags = set(repository.lines("tag", "--list"))

    def is_ours(tag: str) -> bool:
        """A sibling or a bundled dependency can have a release of the same number."""
        found = _package_at(repository, f"tags/{tag}", install) if tag in tags else None
        return found is not None and _is_release(found, f"tags/{tag}", install)

    prefix = next((p for p in _tag_prefixes(install) if is_ours(p + install.version)), None)
    if prefix is None or any(is_reverted(repository, commit, "--all") for commit in commits):
        return None
    holding = tags.intersection(*(repository.lines("tag", "--contains", c) for c in commits))
    versions = {tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)}

    def within(wanted: str) -> set[str]:
        return {version for version in versions if in_range(version, wanted, install.name)}

    versions = within(f">{install.version}")
    ranges = {wanted: within(wanted) for v in versions if is_range(wanted := f">={v}")}
    sound = [r for r, found in ranges.items() if found and {prefix + v for v in found} <= holding]
    return max(sorted(sound), key=lambda wanted: len(ranges[wanted]), default=None)


def is_reverted(repository: Repository, commit: str, *tips: str) -> bool:
    """Whether the message of a later commit, up to these tips, says that it undoes this one."""
    subject = repository.subject(commit)
    mentions = (f"--grep=reverts commit {commit[:7]}", f"--grep={subject or commit}")
    for row in repository.paths("log", "-z", "--format=%B", "-F", *mentions, *tips, f"^{commit}"):
        if f"reverts commit {commit[:7]}" in row or row.lower().startswith("revert"):
            return True
    return False


def _package_at(repository: Repository, name: str, install: Install) -> Release | None:
    commit = repository.commit(name)
    named = installed_json(install, "package.json").get("repository")
    directory = named.get("directory") if isinstance(named, dict) else None
    likely = posixpath.normpath(f"/{directory or ''}").strip("/")
    return _search(repository, commit, install.name, likely) if commit else None


def _dependency_at(repository: Repository, given: str, install: Install) -> Release | None:
    """Another project's package: the one that a tag such as `name@1.0.0` names, or the top one."""
    own = project_at(named_by(installed_json(install, "package.json")))
    commit = repository.commit(given)
    if not commit or (own and any(project_at(r.url) == own for r in repository.remotes)):
        return None
    tagged = given.removeprefix("tags/").rpartition("@")[0]
    found = _search(repository, commit, tagged, "") if tagged else None
    return found or _release_in(repository, commit, "")


def _search(repository: Repository, commit: str, package: str, likely: str) -> Release | None:
    def folders() -> Iterator[str]:
        yield from (likely, "")
        yield from map(posixpath.dirname, repository.mentioning(commit, package, "*/package.json"))

    releases = (_release_in(repository, commit, folder) for folder in folders())
    return next((release for release in releases if release and release.name == package), None)


def _release_in(repository: Repository, commit: str, folder: str) -> Release | None:
    manifest = as_object(repository.file(commit, posixpath.join(folder, "package.json")))
    if not manifest:
        return None
    return Release(commit, folder, str(manifest.get("name", "")), str(manifest.get("version", "")))
