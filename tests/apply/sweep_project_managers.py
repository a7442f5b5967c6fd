"""`make sweep-projects`: more versions of each manager, and each of their ordinary commands."""

import pytest

from tests.support.diff_shapes import every_shape_arrives, publish_shapes
from tests.support.managers import Site, serving_registry
from tests.support.projects import (
    GREET,
    dependents_need_no_patcher,
    hand_edit_reaches_the_team,
    needs_only_node,
    patches_or_fails,
    publish,
    say_instead,
    small_site,
    stays_patched,
    vite_serves_an_edited_patch,
)

PNPM = ["pnpm-9", "pnpm-10", "pnpm-11", "pnpm-12"]
MANAGERS = ["npm", "npm-12", *PNPM, "yarn-1", "yarn-4", "bun-1"]
# Under pnpm, the hook is an export.
SETUPS = [(m, "export") for m in MANAGERS if m not in PNPM] + [
    (m, "hook install") for m in MANAGERS
]

CLEAN = "rm -rf node_modules web/node_modules;"
WIDEN = """sed -i 's/"alpha": "[^"]*"/"alpha": "^1.1.0"/' package.json;"""
# Each command, and the version of alpha that it must leave.
ALONE = {
    "npm": {
        "npm install alpha@1.1.0": "1.1.0",
        f"{WIDEN} npm update alpha": "1.2.0",
        "npm remove tool": "",
        "npm dedupe": "",
        f"{CLEAN} npm ci --omit=dev": "",
    },
    "pnpm": {
        "pnpm add alpha@1.1.0": "1.1.0",
        "pnpm update alpha --latest": "2.0.0",
        "pnpm remove tool": "",
        "pnpm dedupe": "",
        f"{CLEAN} pnpm fetch && pnpm install --offline --frozen-lockfile": "",
    },
    "yarn-1": {
        "yarn add alpha@1.1.0": "1.1.0",
        "yarn upgrade": "",
        "yarn upgrade alpha@1.2.0": "1.2.0",
        "yarn remove tool": "",
        f"{CLEAN} yarn install --production": "",
    },
    "yarn": {
        "yarn add alpha@1.1.0": "1.1.0",
        "yarn add alpha@^1.1.0 && yarn up -R alpha": "1.2.0",
        "yarn up alpha": "2.0.0",
        "yarn remove tool": "",
        "yarn dedupe": "",
    },
    "bun": {
        "bun add alpha@1.1.0": "1.1.0",
        "bun update alpha --latest": "2.0.0",
        "bun remove tool": "",
        f"{CLEAN} bun install --production": "",
    },
}
BUMP = """sed -i 's/"alpha": "[^"]*"/"alpha": "1.2.0"/' web/package.json;"""
IN_A_WORKSPACE = {
    "npm": {
        f"{CLEAN} npm ci -w web --include-workspace-root": "",
        "npm install -w web alpha@1.1.0": "1.1.0",
        f"{BUMP} cd web; npm install": "1.2.0",
    },
    "pnpm": {
        f"{CLEAN} pnpm install --filter web": "",
        "pnpm --filter web add alpha@1.1.0": "1.1.0",
        f"{BUMP} cd web; pnpm install": "1.2.0",
    },
    "yarn-1": {
        f"{CLEAN} cd web; yarn install": "",
        "yarn workspace web add alpha@1.1.0": "1.1.0",
        "cd web; yarn upgrade alpha@1.2.0": "1.2.0",
        "yarn remove tool -W": "",
    },
    "yarn": {
        f"{CLEAN} yarn workspaces focus web --production": "",
        "yarn workspace web add alpha@1.1.0": "1.1.0",
    },
    "bun": {
        f"{CLEAN} bun install --filter web": "",
        "cd web; bun add alpha@1.1.0": "1.1.0",
        f"{BUMP} bun install --filter web": "1.2.0",
    },
}


@pytest.fixture(scope="module")
def registry():
    with serving_registry() as served:
        publish(served)
        publish_shapes(served)
        yield served


@pytest.mark.parametrize("manager", ["npm-12", "yarn-1", "yarn-4", "bun-1"])
def test_three_packages_stay_patched(tmp_path, registry, manager):
    stays_patched(Site(tmp_path / "site", manager, registry))


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_team_needs_only_node(tmp_path, registry, manager):
    needs_only_node(Site(tmp_path / "site", manager, registry))


@pytest.mark.parametrize("manager", MANAGERS)
def test_every_shape_of_change_arrives(tmp_path, registry, manager):
    every_shape_arrives(tmp_path, manager, registry)


@pytest.mark.parametrize("commands", [ALONE, IN_A_WORKSPACE], ids=["alone", "workspace"])
@pytest.mark.parametrize(("manager", "setup"), SETUPS)
def test_each_command_patches_or_fails(tmp_path, registry, manager, setup, commands):
    site = small_site(tmp_path, manager, registry, setup, commands is IN_A_WORKSPACE)
    place = "web" if commands is IN_A_WORKSPACE else "."
    for command, version in (commands.get(manager) or commands[site.command]).items():
        patches_or_fails(site, command, place, version)


@pytest.mark.parametrize("manager", PNPM)
def test_what_pnpm_deploys_is_patched(tmp_path, registry, manager):
    site = small_site(tmp_path, manager, registry, "hook install", has_workspace=True)
    patches_or_fails(site, "pnpm --filter web deploy ../out", "../out")
    if manager != "pnpm-9":
        patches_or_fails(site, "pnpm --filter web deploy --legacy ../legacy", "../legacy")


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_hand_edit_reaches_the_team(tmp_path, registry, manager):
    hand_edit_reaches_the_team(tmp_path, manager, registry)


@pytest.mark.parametrize(("manager", "setup"), SETUPS)
def test_dependents_need_no_patcher(tmp_path, registry, manager, setup):
    dependents_need_no_patcher(tmp_path, manager, registry, setup)


@pytest.mark.parametrize(("manager", "setup"), SETUPS)
def test_vite_serves_an_edited_patch(tmp_path, registry, manager, setup):
    vite_serves_an_edited_patch(tmp_path, manager, registry, setup)


@pytest.mark.parametrize(("manager", "setup"), SETUPS)
def test_an_upgrade_that_drifts_fails_each_time(tmp_path, registry, manager, setup):
    site = small_site(tmp_path, manager, registry, setup, has_workspace=True)
    add = "install -w web" if site.command == "npm" else "add"
    script = f"{'' if site.command == 'npm' else 'cd web;'} {site.command} {add} alpha@0.1.0"
    for _ in range(2):
        site.sh(script, ok=False)
    if site.manifest()["scripts"]["postinstall"].startswith("node"):
        assert "patcher rebase alpha" in site.sh("patcher export --project .", ok=False)


@pytest.mark.parametrize("manager", PNPM)
def test_pnpm_deploys_no_stale_diff(tmp_path, registry, manager):
    site = small_site(tmp_path, manager, registry, "export", has_workspace=True)
    say_instead(site, "edited", names=["alpha"])
    patches_or_fails(
        site, "rm -rf ../out; pnpm --filter web deploy ../out", "../out", word="edited"
    )


@pytest.mark.parametrize("manager", ["pnpm-12", "yarn-4", "bun-1"])
def test_a_manager_applies_its_diffs_without_scripts(tmp_path, registry, manager):
    clone = small_site(tmp_path, manager, registry, "export").clone("teammate")
    clone.run("install --mode=skip-build" if manager == "yarn-4" else "install --ignore-scripts")
    assert clone.sh(GREET) == "fixed 1.0.0\n"


def test_an_export_reaches_a_global_virtual_store_and_no_other_project(tmp_path, registry):
    site, other = (Site(tmp_path / name, "pnpm-12", registry) for name in ("site", "other"))
    for each in (site, other):
        each.write("package.json", {"name": "site", "dependencies": {"alpha": "1.0.0"}})
        each.write("pnpm-workspace.yaml", "enableGlobalVirtualStore: true\n")
        each.run("install")
    say_instead(site, "fixed", names=["alpha"])
    site.sh("patcher export --project .; pnpm install; patcher status --project .")
    assert (site.sh(GREET), other.sh(GREET)) == ("fixed 1.0.0\n", "plain 1.0.0\n")
