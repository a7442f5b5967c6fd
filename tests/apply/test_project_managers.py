"""A project and its hook under real package managers. `make sweep-projects` has more of them."""

import json

import pytest

from tests.support.cli import snapshot
from tests.support.managers import Site, serving_registry
from tests.support.projects import (
    ASK,
    answers,
    lay_out,
    needs_only_node,
    patches_or_fails,
    publish,
    say_instead,
    small_site,
    stays_patched,
)

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def registry():
    with serving_registry() as served:
        publish(served)
        yield served


@pytest.mark.parametrize("manager", ["npm", "pnpm-12", "yarn-4", "bun-1"])
def test_a_team_needs_only_node(tmp_path, registry, manager):
    needs_only_node(Site(tmp_path / "site", manager, registry))


def test_the_hook_keeps_three_packages_patched(tmp_path, registry):
    stays_patched(Site(tmp_path / "site", "npm", registry))


@pytest.mark.parametrize("setup", ["hook install", "export"])
def test_an_npm_command_that_changes_nothing_brings_a_pulled_patch(tmp_path, registry, setup):
    site = small_site(tmp_path, "npm", registry, setup, has_workspace=True)
    for word, command in enumerate(["npm update", "npm update -w web", "npm dedupe"]):
        say_instead(site, f"edit{word}", names=["alpha"])
        patches_or_fails(site, command, "web", word=f"edit{word}")
    site.sh("npm pkg set version=1.0.0; npm ls; npm sbom --sbom-format cyclonedx")


def test_pnpm_adds_updates_and_deploys_nothing_unpatched(tmp_path, registry):
    site = small_site(tmp_path, "pnpm-12", registry, "hook install", has_workspace=True)
    patches_or_fails(site, "pnpm --filter web add alpha@1.1.0", "web", "1.1.0")
    patches_or_fails(site, "pnpm --filter web update alpha --latest", "web", "2.0.0")
    patches_or_fails(site, "pnpm --filter web deploy ../out", "../out", "2.0.0")


def test_bun_patches_an_install_of_one_workspace(tmp_path, registry):
    site = small_site(tmp_path, "bun-1", registry, "hook install", has_workspace=True)
    patches_or_fails(site, "rm -rf node_modules web/node_modules; bun install --filter web", "web")


def test_a_global_virtual_store_is_refused_and_the_way_out_works(tmp_path, registry):
    site = Site(tmp_path / "site", "pnpm-12", registry)
    lay_out(site)
    site.sh("echo 'enableGlobalVirtualStore: true' >> pnpm-workspace.yaml; pnpm install")
    store = snapshot(site.home / ".local/share/pnpm")
    error = json.loads(site.sh("patcher --apply --project . --json", ok=False))["error"]
    assert error["message"].count("other projects can share") == 6
    assert "enableGlobalVirtualStore: false" in error["hint"]
    assert snapshot(site.home / ".local/share/pnpm") == store
    site.sh("sed -i s/true/false/ pnpm-workspace.yaml; pnpm install; patcher --apply --project .")
    assert site.sh(ASK) == answers("fixed")


def test_plug_n_play_is_refused(tmp_path, registry):
    site = Site(tmp_path / "site", "yarn-4", registry)
    lay_out(site)
    site.sh("YARN_NODE_LINKER=pnp yarn install")
    assert "uses Plug'n'Play" in site.sh("patcher hook install --project .", ok=False)
    assert "scripts" not in site.manifest()
