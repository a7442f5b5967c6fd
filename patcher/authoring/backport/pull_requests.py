"""Which commits a pull request is: those that landed, or its own while it is open."""

import re
from typing import NamedTuple

from patcher.errors import PatcherError
from patcher.host.git import Repository

_GITLAB_TRAILER = "^See merge request [^ ]*!{}$"
_GITHUB_ITSELF = "noreply@github.com"  # the committer of what its squash button makes


class Open(NamedTuple):
    fork: str  # the last commit that it shares with the branch that it is meant for
    head: str


class PullRequest:
    def __init__(self, repository: Repository, number: str, on_gitlab: bool | None) -> None:
        """`on_gitlab` is None where the user gave only a number."""
        self._repository = repository
        self._number = number
        self._is_current = repository.catch_up()
        trunk = repository.default_branch()
        if trunk is None:
            raise self._unknown()
        self._trunk = trunk
        kinds = {True: ["merge-requests"], False: ["pull"], None: ["pull", "merge-requests"]}
        refs = [f"refs/{kind}/{number}" for kind in kinds[on_gitlab]]
        if self._is_current:
            repository.fetch_if_there(*(f"+{ref}/*:{ref}/*" for ref in refs))
        ref = next((ref for ref in refs if repository.held(f"{ref}/head")), None)
        self._head = repository.held(f"{ref}/head") if ref else None
        self._trial_merge = repository.held(f"{ref}/merge") if ref else None
        if on_gitlab is None:
            on_gitlab = "merge-requests" in ref if ref else self._looks_like_gitlab()
        self._on_gitlab = on_gitlab

    def _looks_like_gitlab(self) -> bool:
        urls = "".join(remote.url for remote in self._repository.remotes[:1])
        if "github" in urls or "gitlab" in urls:
            return "github" not in urls
        trailer = f"--grep={_GITLAB_TRAILER.format('[0-9]*')}"
        return bool(self._repository.lines("rev-list", "-1", trailer, self._trunk))

    def commits(self) -> list[str] | Open:
        """Those that landed are oldest first."""
        landed = self._landed_on_trunk() or self._landed_elsewhere()
        if self._head:
            return landed or self._open(self._head)
        if not landed:
            raise self._unknown()
        if not self._on_gitlab and not self._is_surely_first(landed[0]):
            reason = "its ref cannot be fetched, and it may have more commits than the marked one"
            raise self._unclear(reason, landed[-1])
        return landed

    def _landed_elsewhere(self) -> list[str]:
        """It may have been meant for a release's branch, from where others have picked it."""
        self._repository.update_branches()
        own = [f"^{self._head}"] if self._head else []
        marked = self._marked("--branches", "--remotes", "--tags", *own)
        return [each for each in marked if self._repository.is_ancestor(marked[0], each)]

    def _is_surely_first(self, commit: str) -> bool:
        """A request that was rebased may say `(#7)` only in its last commit, just like a squash."""
        repository = self._repository
        parents = repository.parents(commit)
        [committer] = repository.lines("log", "-1", "--format=<%ce>", commit)
        if len(parents) != 1 or committer == f"<{_GITHUB_ITSELF}>":
            return True
        [before] = parents
        subject = "".join(repository.lines("log", "-1", "--format=%s", before))
        is_release = repository.lines("tag", "--points-at", before)
        return bool(_number_in(subject) or is_release) or len(repository.parents(before)) != 1

    def _landed_on_trunk(self) -> list[str]:
        repository, head = self._repository, self._head
        marked = self._marked(self._trunk)
        if merges := [commit for commit in marked if len(repository.parents(commit)) > 1]:
            brought = {c for m in merges for c in repository.lines("rev-list", f"{m}^..{m}^2")}
            return [commit for commit in marked if commit not in brought]
        if head is None:
            return marked
        if repository.is_ancestor(head, self._trunk):
            # A mark on its own last commit does not say which of those before it are its too.
            return self._merge_of(head) or ([] if marked == [head] else marked)
        return self._rebased(head, marked)

    def _marked(self, *tips: str) -> list[str]:
        """The commits whose message says that they landed it."""
        number, log = self._number, ("log", "--reverse", "--topo-order", "--format=%H %s")
        if self._on_gitlab:  # there `#7` is an issue, and `!7` the request
            pattern = f"--grep={_GITLAB_TRAILER.format(number)}"
        else:
            pattern = f"--grep=#{number}"
        marked: list[str] = []
        for row in self._repository.lines(*log, pattern, *tips):
            commit, _, subject = row.partition(" ")
            undoes_it = marked and subject.lower().startswith("revert")
            if (self._on_gitlab or _number_in(subject) == number) and not undoes_it:
                marked.append(commit)
        return marked

    def _merge_of(self, head: str) -> list[str]:
        rows = self._repository.lines("rev-list", "--merges", "--parents", f"{head}..{self._trunk}")
        return [merge for merge, _, *merged in map(str.split, rows) if head in merged][-1:]

    def _rebased(self, head: str, marked: list[str]) -> list[str]:
        """With the copies of its commits, which keep their author, date and subject."""

        def authored(span: str) -> list[list[str]]:
            log = ("log", "--reverse", "--topo-order", "--no-merges", "--format=%H %ae %at %s")
            return [row.split(" ", 1) for row in self._repository.lines(*log, span)]

        own = {stamp for _, stamp in authored(f"{self._trunk}..{head}")}
        later = authored(f"{head}..{self._trunk}")
        if not marked and not own <= {stamp for _, stamp in later}:
            return []  # at most a part of it was picked
        return [commit for commit, stamp in later if stamp in own or commit in marked]

    def _open(self, head: str) -> Open:
        repository = self._repository
        # The server's trial merge is the one record of the branch that it is meant for.
        tried = repository.parents(self._trial_merge) if self._trial_merge else []
        is_target_known = tried[1:] == [head]
        fork = repository.merge_base(tried[0] if is_target_known else self._trunk, head)
        if fork is None:
            raise self._unclear("it shares no commit with the default branch of this clone", head)
        if fork == head:
            raise self._unclear("it was merged by a fast-forward, which leaves no mark", head)
        own = repository.lines("rev-list", f"{fork}..{head}")
        if len(own) > 1 and not is_target_known:
            if not self._is_current:
                raise self._unclear("the clone may be behind, and its remote does not answer", head)
            if branch := self._branch_sharing(own):
                raise self._unclear(f"some of its commits are on {branch} too", head)
        return Open(fork, head)

    def _branch_sharing(self, own: list[str]) -> str | None:
        """One of the server's branches or tags that it may have been started from."""
        is_clone = self._repository.remotes and not self._repository.is_remote
        places = ("refs/remotes" if is_clone else "refs/heads", "refs/tags")
        holding = (f"--contains={own[-1]}", f"--no-contains={own[0]}", "--format=%(refname:short)")
        return next(iter(self._repository.lines("for-each-ref", *holding, *places)), None)

    def _unclear(self, reason: str, head: str) -> PatcherError:
        return PatcherError(
            f"Where pull request {self._number} starts cannot be told: {reason}.",
            f"Name its commit, {head[:12]}, or its commits as a range, "
            f"such as {head[:12]}~2..{head[:12]} for the last two.",
        )

    def _unknown(self) -> PatcherError:
        return PatcherError(
            f"{self._repository.origin} has no pull request {self._number}, "
            "nor a commit that merged it.",
            "Check the number. A local clone needs a remote that answers, or give --repo a URL.",
        )


def _number_in(subject: str) -> str | None:
    """The request that a commit landed: 9 for `Revert "Fix (#7)" (#9)`, and for `Fix (#7) (#9)`."""
    if merged := re.match(r"Merge pull request #(\d+)\b", subject):
        return merged[1]
    numbers = re.findall(r"\(#(\d+)\)", re.sub(r'".*"', "", subject))
    return numbers[-1] if numbers else None
