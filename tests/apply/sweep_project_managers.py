"""`make sweep-projects`: older managers, and which commands set a project's hook off."""

import pytest

from patcher.hook.project_hook import ProjectHook
from patcher.host.project import Project
from tests.support.managers import Site, serving_registry
from tests.support.projects import publish, say_instead, stays_patched

COMMANDS = {
    "npm": ["install alpha@1.1.0", "update alpha", "remove holder"],
    "pnpm-10": ["add alpha@1.1.0", "update alpha", "remove holder"],
    "pnpm-12": ["add alpha@1.1.0", "update alpha", "remove holder"],
    "yarn-1": ["add alpha@1.1.0", "upgrade alpha@1.2.0", "remove holder"],
    "yarn-4": ["add alpha@1.1.0", "up alpha", "remove holder"],
    "bun-1": ["add alpha@1.1.0", "update alpha", "remove holder"],
}


@pytest.fixture(scope="module")
def registry():
    with serving_registry() as served:
        publish(served)
        yield served


@pytest.mark.parametrize("manager", ["pnpm-10", "yarn-1"])
def test_three_packages_stay_patched(tmp_path, registry, manager):
    stays_patched(Site(tmp_path / "site", manager, registry))


@pytest.mark.parametrize("has_workspaces", [False, True])
@pytest.mark.parametrize("manager", COMMANDS)
def test_every_command_that_loses_a_patch_is_named(tmp_path, registry, manager, has_workspaces):
    site = Site(tmp_path / "site", manager, registry)
    wanted = {"alpha": "1.0.0", "@scope/beta": "1.0.0", "tool": "1.0.0", "holder": "1.0.0"}
    manifest = {"name": "site", "private": True, "dependencies": wanted}
    if has_workspaces:
        site.write("web/package.json", {"name": "web", "version": "1.0.0"})
        site.write("pnpm-workspace.yaml", "packages:\n  - web\n")
        manifest["workspaces"] = ["web"]
    site.write("package.json", manifest)
    say_instead(site, "fixed")
    site.run("install")
    site.sh("patcher hook install --project .")
    at_root = {"pnpm-10": " -w", "pnpm-12": " -w", "yarn-1": " -W"} if has_workspaces else {}
    lost = set()
    for command in COMMANDS[manager]:
        site.run(command + at_root.get(manager, ""))
        if "fixed" not in site.sh("""node -p 'require("alpha").greet()'"""):
            lost.add(f"{site.command} {command.split()[0]}")
            site.run("install")
        site.sh("patcher status --project .")
        if "@1.1" in command and manager != "yarn-1":  # so that the update has somewhere to go
            site.sh("""sed -i 's/"alpha": "[^"]*"/"alpha": "^1.1.0"/' package.json""")
    assert lost <= set(ProjectHook(Project.at(site.folder)).gaps)
