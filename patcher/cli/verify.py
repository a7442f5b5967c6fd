"""`patcher verify`: the after-update checklist."""

from typing import Annotated

from typer import Option

from patcher.apply.location import Location
from patcher.apply.result import InstallResult
from patcher.apply.workspace import open_workspace
from patcher.cli import options
from patcher.cli.locate import print_location
from patcher.cli.output import progress
from patcher.cli.runs import StateFolder
from patcher.cli.status import survey
from patcher.errors import Exit


def verify(
    root: options.Root = None,
    patches: options.Patches = None,
    only: options.Only = None,
    node: options.NodePath = None,
    unit: options.Unit = None,
    state_folder: StateFolder = None,
    agent: Annotated[
        str | None,
        Option("--probe", metavar="AGENT", help="Also run one live turn. It costs a model call."),
    ] = None,
    as_json: options.Json = False,
) -> Exit:
    """Check that the fixes work. Exits 1 if a check fails."""
    from patcher.cli import verify_report
    from patcher.engine.validate.checks import CheckResult, check_installed
    from patcher.products.openclaw.verify.checklist import checklist
    from patcher.products.openclaw.verify.finding import Finding
    from patcher.products.openclaw.verify.gateway import find_gateway
    from patcher.products.openclaw.verify.patches import check_behaviour, check_patches
    from patcher.products.openclaw.verify.program import find_openclaw

    location = Location(root, options.DEFAULT_PACKAGE, unit)
    install = location.install
    gateway = find_gateway(install, unit, state_folder)
    openclaw = find_openclaw(install, gateway, node)
    installs = survey(location, patches or (), only or ())[1].installs

    def named(patch: str, found: InstallResult) -> str:
        return patch if found is installs[0] else f"{patch} in {found.install.name}"

    def behaviour() -> Finding | None:
        results: dict[str, CheckResult] = {}
        for found in installs:
            with open_workspace(found.install) as workspace:
                ran = check_installed(found.install, workspace.store, openclaw.node())
            results |= {named(id_, found): ran[id_] for id_ in ran if not only or id_ in only}
        return check_behaviour(results)

    in_place = check_patches(
        {named(outcome.id, each): outcome for each in installs for outcome in each.outcomes},
        [warning for each in installs for warning in each.warnings],
        [each.failure.message for each in installs if each.failure],
        any(each.has_work_left for each in installs),
    )
    roots = [each.install.root for each in installs]
    with progress() as step:
        checks = list(checklist(openclaw, gateway, roots, in_place, behaviour, agent, step))
    ok = all(check.finding.result != "failed" for check in checks)
    if as_json:
        verify_report.print_document(install, checks, ok)
    else:
        print_location(location)
        verify_report.print_checklist(checks)
    return Exit.OK if ok else Exit.NEGATIVE
