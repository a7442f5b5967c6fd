"""What the user named (a commit, a range, a pull request or a file), as diffs in order."""

import email.parser
import email.policy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from patcher.authoring.backport.addresses import named_by, project_at
from patcher.authoring.backport.pull_requests import Open, PullRequest
from patcher.authoring.backport.upstream import as_object
from patcher.errors import PatcherError
from patcher.host.git import Repository

_MOST_COMMITS = 100  # a longer range is more likely a slip than a fix
_PROJECT = r"(?P<project>https?://\S+?)(?:/-)?"
# Seven digits or more could be the start of a commit's id.
_PULL = re.compile(r"(?P<sign>[#!]|(?=\d{1,6}$))(?P<number>\d+)")
_PULL_URL = re.compile(rf"{_PROJECT}/(?P<sign>pulls?|merge_requests)/(?P<number>\d+)([/.#?]\S*)?")
_COMMIT_URL = re.compile(r"https?://\S+/commits?/([0-9a-f]{7,40})(?:[/.#?]\S*)?")
_COMPARE_URL = re.compile(rf"{_PROJECT}/compare/(?P<range>\S+?\.\.\.?[^\s?#]+)\S*")
_IS_GITLAB = {"!": True, "merge_requests": True, "pull": False, "pulls": False}


class SourceChange(NamedTuple):
    name: str  # as it can be given on the command line
    subject: str
    diff: bytes
    commit: str | None = None
    parent: str | None = None  # what it was written on top of


def read_changes(repository: Repository, given: str) -> list[SourceChange]:
    if found := _COMMIT_URL.fullmatch(given):  # an id means the same in every repository
        return of_commits(repository, [_commit(repository, found[1])])
    if found := _COMPARE_URL.fullmatch(given):
        _check_project(repository, found["project"])
        given = found["range"]
    elif found := _PULL_URL.fullmatch(given):
        _check_project(repository, found["project"])
        return _pull_request(repository, found["number"], found["sign"])
    if found := _PULL.fullmatch(given):
        return _pull_request(repository, found["number"], found["sign"])
    if given.endswith((".patch", ".diff")):
        return [_from_file(Path(given))]
    if found := re.fullmatch(r"(.+?)\.\.\.?(.+)", given):
        return _range(repository, given, *(_commit(repository, name) for name in found.groups()))
    return of_commits(repository, [_commit(repository, given)])


def _check_project(repository: Repository, url: str) -> None:
    """Every project has a pull request 7 and a branch `main`."""
    ours = project_at(repository.remotes[0].url) if repository.remotes else None
    if ours is None and (trunk := repository.default_branch()):
        ours = project_at(named_by(as_object(repository.file(trunk, "package.json"))))
    if ours not in (None, project_at(url)):
        raise PatcherError(
            f"That URL is of {project_at(url)}, but the repository is {ours}.",
            f"To take it from there, give --repo {url}. "
            "For a dependency that is bundled in, also name its version's tag with --base.",
        )


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit(name):
        return commit
    raise PatcherError(
        f"{repository.origin} has no commit {name}.",
        "Give a commit, OLDER..NEWER, a pull request, or a .patch or .diff file. "
        "A local clone may need `git fetch`.",
    )


def of_commits(repository: Repository, commits: Sequence[str]) -> list[SourceChange]:
    """For a merge, all that it brought to the branch."""
    pairs = [(_parent(repository, commit), commit) for commit in commits]
    repository.need_differences(pairs)
    return [
        SourceChange(new[:12], repository.subject(new), _diff(repository, old, new), new, old)
        for old, new in pairs
    ]


def _parent(repository: Repository, commit: str) -> str:
    if parents := repository.parents(commit):
        return parents[0]
    message = f"{commit[:12]} has no parent in {repository.origin}, so its change is unknown."
    raise PatcherError(message, "If the clone is shallow, run `git fetch --unshallow` in it.")


def _as_one(repository: Repository, name: str, old: str, new: str) -> SourceChange:
    """All that a branch adds to `old`, under the subject of its first commit."""
    repository.need_differences([(old, new)])
    own = repository.lines("rev-list", "--reverse", "--no-merges", f"{old}..{new}")
    subject = repository.subject(own[0] if own else new)
    return SourceChange(name, subject, _diff(repository, old, new), new, old)


def _diff(repository: Repository, old: str, new: str) -> bytes:
    return repository.read("diff-tree", "-p", "--binary", "--full-index", "--no-renames", old, new)


def _pull_request(repository: Repository, number: str, sign: str) -> list[SourceChange]:
    found = PullRequest(repository, number, _IS_GITLAB.get(sign)).commits()
    if isinstance(found, Open):
        return [_as_one(repository, number, found.fork, found.head)]
    return of_commits(repository, found)


def _range(repository: Repository, given: str, start: str, end: str) -> list[SourceChange]:
    span = f"{start}..{end}"
    commits = repository.lines("rev-list", "--reverse", "--first-parent", span)
    if not 0 < len(commits) <= _MOST_COMMITS:
        hint = f"Write OLDER..NEWER, with at most {_MOST_COMMITS} commits after OLDER."
        raise PatcherError(f"The range {given} holds {len(commits)} commits.", hint)
    merges = repository.lines("rev-list", "--merges", "--first-parent", span)
    merge = next((each for each in merges if _catches_up(repository, each, start)), None)
    if merge is None:
        return of_commits(repository, commits)
    # The branch up to there is taken as one, which keeps how the merge settled its conflicts.
    merged = repository.parents(merge)[1]
    branch = repository.lines("rev-list", f"{merged}..{merge}")
    if any(repository.is_ancestor(commit, start) for commit in branch):
        own = " ".join(commit[:12] for commit in commits if commit not in merges)
        raise PatcherError(
            f"{given} starts within a branch, into which {merge[:12]} merges other work.",
            f"Name the whole branch, or its commits one by one: {own}",
        )
    earlier = [commit for commit in commits[: commits.index(merge)] if commit not in branch]
    return [
        *of_commits(repository, earlier),
        _as_one(repository, f"{merged[:12]}..{merge[:12]}", merged, merge),
        *of_commits(repository, commits[commits.index(merge) + 1 :]),
    ]


def _catches_up(repository: Repository, merge: str, start: str) -> bool:
    """Whether a merge brings a branch up to date, as opposed to bringing in a part of the work."""
    ours, merged = repository.parents(merge)[:2]
    shared = repository.merge_base(merged, start)
    if shared and not repository.is_ancestor(shared, ours):
        return True  # it brings commits that the range excludes
    trunk = repository.default_branch() or start
    line = repository.lines("rev-list", "--first-parent", f"{ours}..{trunk}")
    return merged in line


def _from_file(path: Path) -> SourceChange:
    if not path.is_file():
        raise PatcherError(f"There is no file {path}.", "Check the path.")
    diff = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if re.search(rb"^\+\+\+ .*\r$", diff, re.MULTILINE):  # saved with Windows line endings
        diff = diff.replace(b"\r\n", b"\n")
    subject = email.parser.BytesHeaderParser(policy=email.policy.default).parsebytes(diff)[
        "subject"
    ]
    summary = re.sub(r"^\[PATCH[^]]*\]\s*", "", str(subject or path.stem))
    return SourceChange(str(path), summary, diff if diff.endswith(b"\n") else diff + b"\n")
