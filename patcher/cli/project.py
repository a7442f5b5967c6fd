"""The commands with `--project`: one report for every copy."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from patcher.apply.location import Location
from patcher.apply.project import ProjectLocation, ProjectResult, run_on_project
from patcher.apply.request import Request
from patcher.apply.result import InstallResult
from patcher.cli.output import explain, print_error, print_json, progress, say, warn
from patcher.cli.report import Report
from patcher.cli.result_text import print_conclusion, print_restart
from patcher.cli.summary import counted, print_install, state_of
from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.hook.project_hook import ProjectHook
from patcher.host.project import Project
from patcher.patchfile.states import State


@dataclass
class ProjectRun:
    """A command's options. With `--project`, `--root` names a shared copy that may be changed."""

    folder: Path
    given: Location
    patches: Sequence[Path] = ()
    location: ProjectLocation = field(init=False)

    def __post_init__(self) -> None:
        if self.given.against:
            raise PatcherError(
                "--against looks at one package, and --project at many.",
                f"Use --package NAME --patches {shlex.quote(str(self.folder / 'patches'))}.",
            )
        self.location = ProjectLocation(self.folder, "", self.given.unit, self.given.given_node)

    @property
    def hook(self) -> ProjectHook:
        return ProjectHook(Project(self.location.project.root))  # which reads its files afresh

    def run(self, request: Request) -> "ProjectReport":
        with progress() as step:
            step("Finding the project's packages")
            done = run_on_project(self.location, self.patches, self.given.root, request, step)
        return ProjectReport(self.location, request, done)

    def status(self, only: Sequence[str], as_json: bool) -> Exit:
        hook = self.hook
        self.patches = [*hook.patches, *self.patches]
        report = self.run(Request(validate=False, only=only))
        is_unfinished = any(each.has_work_left for each in report.done.result.installs)
        trigger, fault = hook.description if hook.is_installed else None, hook.fault
        report.is_negative = is_unfinished or bool(fault)
        if as_json:
            return report.print_json(
                hook={
                    "installed": bool(trigger),
                    "trigger": trigger,
                    "fault": fault,
                    "exported": bool(hook.exported),
                }
            )
        report.print_table()
        project = f"--project {shlex.quote(str(self.folder))}"
        if is_unfinished:
            say(f"`patcher {project}` shows what is left to do, and --apply does it.")
        say(f"Hook: {trigger}" if trigger else "No hook.")
        if fault:
            say(("  It is out of order: ", "bold red"), fault)
        if hook.exported and fault:
            say(f"  `patcher export {project}` brings it up to date.")
        elif fault or not trigger:
            say(f"  `patcher hook install {project}` patches after each install.")
        return report.print_troubles()


@dataclass
class ProjectReport:
    location: ProjectLocation
    request: Request
    done: ProjectResult
    is_negative: bool = False
    hook_error: PatcherError | None = None

    @property
    def errors(self) -> list[PatcherError]:
        """Each install's under its name, then one for each patch that reaches no copy."""
        errors = [
            error if each.was_stopped else self._named(error, each)
            for each in self.done.result.installs
            if (error := each.error)
        ]
        errors += [self.hook_error] if self.hook_error else []
        troubled = (row for row in self.done.unplaced if row.problem)
        return errors + [PatcherError(f"{o.id}: {o.reason}", o.hint, o.problem) for o in troubled]

    def _named(self, error: PatcherError, done: InstallResult) -> PatcherError:
        return PatcherError(f"{self._label(done)}: {error.message}", error.hint, error.code)

    @property
    def code(self) -> Exit:
        return max([Exit(self.is_negative), *(error.code for error in self.errors)])

    def finish(self, as_json: bool, is_brief: bool = False) -> Exit:
        """Brief, a run that found all in order takes one line."""
        if as_json:
            return self.print_json()
        result = self.done.result
        rows = [row for each in result.installs for row in each.outcomes]
        is_usual = all(row.state in (State.APPLIED, State.NOT_APPLICABLE) for row in rows)
        if is_brief and is_usual and not (result.changed or self.errors or self.done.unplaced):
            in_place = {row.id for row in rows if row.state is State.APPLIED}
            say(f"patcher: {counted(len(in_place), 'patch')} in place.")
            return self.print_troubles()
        self._print_differences()
        self.print_table()
        if self.errors and not any(each.files for each in result.installs):
            say("No file was changed.")
        else:
            print_conclusion(result, self.request)
        print_restart(result.restart)
        return self.print_troubles()

    def print_json(self, changed: bool = False, **extra: object) -> Exit:
        result, errors = self.done.result, self.errors
        if restart := result.restart:
            services = msgspec.to_builtins(restart.services)
            extra["restart"] = {"restored": restart.restored, "services": services}
        if errors:
            worst = max(errors, key=lambda error: error.code)
            extra["error"] = {"message": "\n".join(e.message for e in errors), "hint": worst.hint}
        unplaced = Report(self.location.install, self.done.unplaced).document()["patches"]
        print_json(
            {
                "changed": changed or result.changed,
                "installs": [self._document(each) for each in result.installs],
                "unplaced": unplaced,
                "warnings": self.done.warnings,
                **extra,
            }
        )
        return self.code

    def _document(self, done: InstallResult) -> dict[str, object]:
        facts = self.location.as_json()
        if not self.request.validate:
            facts |= {"interrupted": done.interrupted, "backups": list(done.backups)}
        return Report.of_install(done, held=list(done.held), **facts).document()

    def _print_differences(self) -> None:
        for each in self.done.result.installs:
            if each.differences:
                from patcher.cli.preview import print_differences

                print_install(each.install)
                print_differences(each.differences, {o.id: o.summary for o in each.outcomes})
                say()

    def print_table(self) -> None:
        rows: list[tuple[str, Outcome]] = [
            *((self._label(each), o) for each in self.done.result.installs for o in each.outcomes),
            *(("-", outcome) for outcome in self.done.unplaced),
        ]
        if not rows:
            if not self.errors and not self.request.rollback:
                folder = self.location.project.patches
                say(f"There are no patches in {folder}.")
                if any(folder.glob("*.patch")):
                    say("`patcher import` makes patches of the diffs there.")
            return
        rows.sort(key=lambda pair: pair[1].id)
        width = max(len("Patch"), *(len(row.id) for _, row in rows)) + 2
        say((f"{'Patch':{width}}{'State':16}Sites  Package", "bold"))
        for label, row in rows:
            say(f"{row.id:{width}}", state_of(row), f"{len(row.sites) or '-':>5}  {label}")
        say()
        explained = [(label, row) for label, row in rows if row.reason]
        for label, row in explained if not self.request.rollback else ():
            name = row.id if label == "-" else f"{row.id} in {label}"
            explain((f"{name}: ", "bold"), (row.reason or "").replace("\n", "\n  "))

    def print_troubles(self) -> Exit:
        for each in self.done.result.installs:
            for warning in each.warnings:
                warn(f"{self._label(each)}: {warning}")
        for warning in self.done.warnings:
            warn(warning)
        for error in self.errors:
            print_error(error)
        return self.code

    def _label(self, done: InstallResult) -> str:
        """With its folder, where the project has other copies."""
        install = done.install
        label = f"{install.name} {install.version}"
        if sum(each.install.name == install.name for each in self.done.result.installs) == 1:
            return label
        return f"{label} at {os.path.relpath(install.root, self.location.project.root)}"
