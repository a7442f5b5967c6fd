"""`patcher hook install | remove | run` with `--project`."""

import shutil
from pathlib import Path

from patcher.apply.location import Location
from patcher.apply.project import project_patches
from patcher.apply.request import Request
from patcher.cli.output import print_json, say, warn
from patcher.cli.project import ProjectRun
from patcher.errors import Exit, PatcherError
from patcher.hook.npm_marker import leave_markers, remove_markers
from patcher.hook.options import HookOptions
from patcher.hook.project_files import names_of, write_all
from patcher.service.settings import Caller

_AS_HOOK = Request(write=True, caller=Caller.HOOK)


def install_in_project(
    folder: Path, location: Location, given: HookOptions, dry_run: bool, as_json: bool
) -> Exit:
    project = ProjectRun(folder, location, given.patches)
    _refuse_machine_options(project, given)
    if project.given.root or project.given.given_node:
        raise PatcherError(
            "A project's hook is committed, so it takes no --root or --node.", "Leave that out."
        )
    hook = project.hook
    if hook.needs_diffs:
        from patcher.cli.project_export import export_project

        return export_project(project, dry_run, as_json)
    project_patches(hook.project, given.patches, needs_folder=False)  # a refusal changes nothing
    changes = hook.to_install(given.patches)
    hook.project.refuse_plug_n_play()
    facts = {"trigger": hook.description, "files": {str(p): text for p, text in changes.items()}}
    if not as_json:
        say("The hook: ", hook.description)
        say((f"  {hook.command(given.patches)}", "dim"))
    if not shutil.which("patcher"):
        warn("patcher is not on PATH, where the hook looks for it, so installs will fail.")
    names = names_of(changes, hook.project)
    if dry_run and as_json:
        print_json({"changed": False, "installs": [], "hook": facts})
    elif dry_run:
        say(f"This would change {names or 'nothing'}. Nothing was written: this is a dry run.")
    if dry_run:
        return Exit.OK
    write_all(changes, hook.project.root)
    leave_markers(hook.project)
    report = project.run(_AS_HOOK)
    if as_json:
        return report.print_json(bool(changes), hook=facts)
    verdict = f"The hook is installed. Commit {names}." if changes else "It was installed already."
    if changes and hook.project.is_yarn_1:
        verdict = f"The hook is installed. Run `yarn install`, then commit {names} and yarn.lock."
    say((verdict, "bold green"), " Running it once:\n")
    return report.finish(as_json)


def remove_from_project(folder: Path, location: Location, dry_run: bool, as_json: bool) -> Exit:
    hook = ProjectRun(folder, location).hook
    changes, was_exported = hook.to_remove(), bool(hook.exported)
    if not dry_run:
        write_all(changes, hook.project.root)
        remove_markers(hook.project)
    if was_exported and not dry_run:
        from patcher.authoring.exporting.lockfile import update_lockfile

        update_lockfile(hook.project)
    if as_json:
        facts = {"installed": hook.is_installed and dry_run, "trigger": hook.description}
        print_json({"changed": bool(changes) and not dry_run, "installs": [], "hook": facts})
    elif changes:
        names = names_of(changes, hook.project)
        say(("Would remove" if dry_run else "Removed", "bold"), f" the hook from {names}.")
        until = "install" if was_exported else "upgrade"
        say(f"The patches stay in place until the next {until}, or `patcher rollback`.")
    else:
        say(f"No hook is installed for {hook.project.root}.")
    return Exit.OK


def run_in_project(folder: Path, location: Location, given: HookOptions, as_json: bool) -> Exit:
    """A manager runs its scripts once the packages are whole, so there is nothing to wait for."""
    project = ProjectRun(folder, location, given.patches)
    _refuse_machine_options(project, given)
    hook = project.hook
    leave_markers(hook.project)
    project.patches = [*hook.patches, *project.patches]
    report = project.run(_AS_HOOK)
    if lacking := ", ".join(hook.workspaces_without_it):
        way_out = "Run `patcher hook install --project .` again, and commit the result."
        report.hook_error = PatcherError(f"An install of {lacking} would skip the hook.", way_out)
    return report.finish(as_json, is_brief=True)


def _refuse_machine_options(project: ProjectRun, given: HookOptions) -> None:
    if project.given.unit or given.on_problem or given.restart.if_wanted(False):
        raise PatcherError(
            "A project's hook restarts nothing, and reports a problem by failing the install.",
            "To restart a service when you deploy, run `patcher --project . --apply` with\n"
            "the restart options.",
        )
