"""Patches derived from edited files, and applied to a later release, in this process."""

from msgspec.structs import asdict

from patcher.apply.workspace import open_workspace
from patcher.authoring.deriving.files import draft_of
from patcher.host.install import read_install
from patcher.patchfile.schema import PatchFile, PatchTable, from_toml
from patcher.patchfile.writing import as_toml


def patch_text(workspace, bundle, edited):
    """What `new` writes for these files. `edited` has the content of each by its path."""
    install = workspace.install
    before = {path: workspace.store.content(path) for path in edited}
    edition = draft_of(bundle, before, edited).edition(install.version)
    return as_toml(PatchTable(summary="A test", package=install.name, **asdict(edition)))


def derived(root, edited):
    with open_workspace(read_install(root)) as workspace:
        return patch_text(workspace, workspace.bundle(), edited)


def planned(root, text):
    """The patch's outcome, and the new content of each file that it would change."""
    with open_workspace(read_install(root)) as workspace:
        plan = workspace.plan([PatchFile("fix", "fix.toml", from_toml(text, "fix.toml"))])
    changes = plan.revision.changes if plan.revision else ()
    return plan.outcomes[0], {change.path: change.content for change in changes}
