"""What `edit`, `rebase` and `new` share on the terminal: the editor, questions, and the result."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from patcher.authoring.workplace import Workplace
from patcher.cli.code_text import print_diff
from patcher.cli.output import print_error, progress, say, write
from patcher.cli.summary import counted, print_places
from patcher.errors import PatcherError

if TYPE_CHECKING:
    from patcher.authoring.editing.revising import Revised
    from patcher.authoring.editing.scratch import Editor


class Terminal:
    """A spinner that makes way for the editor and for questions."""

    def __init__(self, as_json: bool) -> None:
        self.can_ask = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
        self._as_json = as_json
        self._spinner = ExitStack()
        self._set_words: Callable[[str], None] | None = None

    def step(self, words: str) -> None:
        self._set_words = self._set_words or self._spinner.enter_context(progress())
        self._set_words(words)

    def pause(self) -> None:
        self._spinner.close()
        self._set_words = None

    def ask(self, question: str) -> str | None:
        """None if there is no one to ask, or their input ends."""
        if not self.can_ask:
            return None
        self.pause()
        write(question, stderr=True)
        return answer.strip() if (answer := sys.stdin.readline()) else None

    def editor(self, resumed: Path | None) -> "Editor":
        from patcher.authoring.editing.scratch import Editor, editor_command

        command = editor_command(self.can_ask)
        return Editor(command, self.pause, self._asks_again, self._as_json, resumed)

    def _asks_again(self, error: PatcherError) -> bool:
        if self.can_ask:
            self.pause()
            print_error(error)
        answer = self.ask("Go back to your text? [Y/n] ")
        return answer is not None and not answer.lower().startswith("n")


@contextmanager
def terminal(as_json: bool) -> Iterator[Terminal]:
    own = Terminal(as_json)
    try:
        yield own
    finally:
        own.pause()


def with_hooks_patches(place: Workplace) -> tuple[Workplace, list[str]]:
    """With the patches that the hook was given, and the ids of those that it has a copy of."""
    from patcher.hook.status import hook_status

    if place.project:
        from patcher.hook.project_hook import ProjectHook
        from patcher.host.project import Project

        return place.reading_also(ProjectHook(Project.at(place.project)).patches), []
    if not (install := place.installed()):
        return place, []
    hook = hook_status(install)
    return place.reading_also(hook.patches), hook.copies


def print_patch(revised: "Revised") -> None:
    table = revised.table
    for change in table.change:
        say((change.name, "bold"), (f"  {table.base[change.name].file}", "dim"))
        print_diff(change.diff)
    for link in (link for link in table.link if not link.only_elsewhere):
        say((table.base[link.name].file, "bold"))
        print_diff(
            "\n".join(sign + text for sign, text in (("-", link.old), ("+", link.new)) if text)
        )
    for file in table.file:
        say((file.path, "bold"), " is deleted" * file.delete + " is added" * bool(file.create))
        sides = (("-", file.find), ("+", file.replace))
        lines = [sign + line for sign, text in sides for line in str(text or "").splitlines()]
        if lines:
            print_diff("\n".join(lines))


def print_reach(revised: "Revised") -> None:
    sites = revised.outcome.sites
    files = counted(len({site.file for site in sites}), "file")
    say(f"It changes {counted(len(sites), 'site')} in {files}:")
    print_places([f"{site.file}:{site.line}" for site in sites])


def apply_command(place: Workplace, ids: Sequence[str]) -> str:
    only = [word for name in ids for word in ("--only", name)]
    if os.access(place.project or place.install.root, os.W_OK):
        return place.command("--apply", *only)
    from patcher.host.own_program import sudo_command

    pinned = (
        place if place.project else replace(place, root=place.install.route or place.install.root)
    )
    return sudo_command(shlex.split(pinned.command("--apply", *only))[1:])


def stale_copy_warnings(ids: Sequence[str], hooks_copies: Sequence[str]) -> list[str]:
    names = ", ".join(name for name in ids if name in hooks_copies)
    advice = "Run `patcher hook install` again, with the options that it had."
    return [f"The hook has its own copy of {names}, which is now stale. {advice}"] * bool(names)
