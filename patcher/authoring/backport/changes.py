"""What the user named (a commit, a range, a pull request or a file), as diffs in order."""

import email.parser
import email.policy
import re
from pathlib import Path
from typing import NamedTuple

from patcher.errors import PatcherError
from patcher.host.git import Repository

_MOST_COMMITS = 100
_PULL = re.compile(r"#(\d+)|(\d{1,6})|https?://\S+/(?:pulls?|merge_requests)/(\d+)(?:[/.#?]\S*)?")
_COMMIT_URL = re.compile(r"https?://\S+/commits?/([0-9a-f]{7,40})(?:[/.#?]\S*)?")
_COMPARE_URL = re.compile(r"https?://\S+/compare/(\S+?\.\.\.?[^\s?#]+)\S*")


class SourceChange(NamedTuple):
    name: str  # as it can be given on the command line
    subject: str
    diff: bytes
    commit: str | None = None
    parent: str | None = None  # what it was written on top of


def read_changes(repository: Repository, given: str) -> list[SourceChange]:
    if found := _COMMIT_URL.fullmatch(given) or _COMPARE_URL.fullmatch(given):
        given = found[1]
    if found := _PULL.fullmatch(given):
        return _pull_request(repository, next(filter(None, found.groups())))
    if given.endswith((".patch", ".diff")):
        return [_from_file(Path(given))]
    if found := re.fullmatch(r"(.+?)\.\.\.?(.+)", given):
        start, end = (_commit(repository, name) for name in found.groups())
        commits = repository.lines("rev-list", "--reverse", "--first-parent", f"{start}..{end}")
        if not 0 < len(commits) <= _MOST_COMMITS:
            hint = f"Write OLDER..NEWER, with at most {_MOST_COMMITS} commits after OLDER."
            raise PatcherError(f"The range {given} holds {len(commits)} commits.", hint)
        return [of_commit(repository, commit) for commit in commits]
    return [of_commit(repository, _commit(repository, given))]


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit(name):
        return commit
    raise PatcherError(
        f"{repository.origin} has no commit {name}.",
        "Give a commit, OLDER..NEWER, a pull request, or a .patch or .diff file. "
        "A local clone may need `git fetch`.",
    )


def of_commit(repository: Repository, commit: str) -> SourceChange:
    """For a merge, all that it brought to the branch."""
    parents = repository.lines("rev-parse", f"{commit}^@")
    if not parents:
        message = f"{commit[:12]} has no parent in {repository.origin}, so its change is unknown."
        raise PatcherError(message, "If the clone is shallow, run `git fetch --unshallow` in it.")
    diff = _diff(repository, parents[0], commit)
    return SourceChange(commit[:12], repository.subject(commit), diff, commit, parents[0])


def _diff(repository: Repository, old: str, new: str) -> bytes:
    return repository.read("diff-tree", "-p", "--binary", "--full-index", "--no-renames", old, new)


def _pull_request(repository: Repository, number: str) -> list[SourceChange]:
    default = _commit(repository, "HEAD")
    for ref in (f"refs/pull/{number}/head", f"refs/merge-requests/{number}/head"):
        repository.fetch_if_there(f"+{ref}:{ref}")
        if head := repository.commit(ref):
            if repository.is_ancestor(head, default):
                break
            fork = repository.lines("merge-base", head, default)[0]
            first = repository.lines("rev-list", "--reverse", "--no-merges", f"{fork}..{head}")
            subject = repository.subject(first[0] if first else head)
            return [SourceChange(number, subject, _diff(repository, fork, head), head, fork)]
    named = re.compile(rf"\(#{number}\)|^Merge pull request #{number}\b")
    log = repository.lines("log", "--reverse", "--format=%H %s", "-F", f"--grep=#{number}", default)
    commits = [line.partition(" ")[0] for line in log if named.search(line.partition(" ")[2])]
    if not commits:
        raise PatcherError(
            f"{repository.origin} has no pull request {number}, nor a commit that merged it.",
            f"In a local clone, run `git fetch origin pull/{number}/head:refs/pull/{number}/head`.",
        )
    return [of_commit(repository, commit) for commit in commits]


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
