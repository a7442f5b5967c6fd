"""What a project goes through under a real package manager. The tests and the sweep share it."""

import json
import shutil

from tests.support.cli import snapshot
from tests.support.managers import Site, tool_folder
from tests.support.packages import write_patch

PATCHED = {"alpha": "alpha", "beta": "@scope/beta", "tool": "tool"}
# Node says what each importer gets: hoisted, aliased, nested, scoped, dev, and in a workspace.
ASK = """node -p '[
  require("alpha"), require("old"), require("holder"), require("@scope/beta"), require("tool"),
  require("./packages/web"),
].map((each) => each.greet()).join()'"""
PRODUCTION = {
    "npm": "install --omit=dev",
    "pnpm": "install --prod",
    "yarn": "install --production",
    "yarn-4": "workspaces focus --all --production",
    "bun": "install --production",
}
FROZEN = {"npm": "ci", "yarn-4": "install --immutable"}


def library(version):
    """Each release moves the code, which would stop a diff."""
    return (
        f'const release = "{version}";\n'
        + f"// Notes on {version}.\n" * sum(map(int, version.split(".")))
        + 'function greet() {\n  return say("plain");\n}\n'
        + "function say(word) {\n  return `${word} ${release}`;\n}\n"
        + "module.exports = { greet };\n"
    )


def publish(registry):
    for version in ("1.0.0", "1.1.0", "1.2.0", "2.0.0"):
        for name in PATCHED.values():
            registry.publish(name, version, {"index.js": library(version)})
    # The real one, which has too many dependencies to publish here.
    real = json.dumps(str(tool_folder("patch-package-8").parent / "patch-package/index.js"))
    registry.publish("patch-package", "8.0.1", {"index.js": f"require({real});\n"})
    holder = {"index.js": 'module.exports = require("alpha");\n'}
    registry.publish("holder", "1.0.0", holder, dependencies={"alpha": "2.0.0"})


def lay_out(site):
    dependencies = {"alpha": "1.0.0", "@scope/beta": "1.0.0", "holder": "1.0.0"}
    manifest = {
        "name": "site",
        "private": True,
        "workspaces": ["packages/*"],
        "dependencies": {**dependencies, "old": "npm:alpha@1.1.0"},
        "devDependencies": {"tool": "1.0.0"},
    }
    site.write("package.json", manifest)
    web = {"name": "web", "version": "1.0.0", "dependencies": {"@scope/beta": "2.0.0"}}
    site.write("packages/web/package.json", web)
    site.write("packages/web/index.js", 'module.exports = require("@scope/beta");\n')
    if site.command == "pnpm":
        site.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n")
    say_instead(site, "fixed")


def say_instead(site, word, find="plain", names=PATCHED):
    edit = f"""[[edit]]\nfind = 'say("{find}")'\nreplace = 'say("{word}")'\n"""
    for name in names:
        write_patch(site.folder / "patches", name, edit, PATCHED[name])


def answers(word, upgraded="1.0.0"):
    versions = (upgraded, "1.1.0", "2.0.0", upgraded, upgraded, "2.0.0")
    return ",".join(f"{word} {version}" for version in versions) + "\n"


def stays_patched(site):
    """Through a clean install, an upgrade, a pulled patch, a failed hook and a rollback."""
    lay_out(site)
    site.run("install")
    shared = _stores(site)
    assert any(shared.values())
    site.sh("patcher hook install --project .")
    assert site.sh(ASK) == answers("fixed")
    assert _stores(site) == shared

    _clean(site)
    site.run("ci" if site.manager == "npm" else "install")
    assert site.sh(ASK) == answers("fixed")

    _ask_for_upgrade(site)
    site.run("install")
    assert site.sh(ASK) == answers("fixed", "1.2.0")

    say_instead(site, "pulled")
    site.run("install")
    assert site.sh(ASK) == answers("pulled", "1.2.0")

    say_instead(site, "never", find="gone")
    site.run("install", ok=False)
    site.run("install", ok=False)
    say_instead(site, "mended")
    site.run("install")
    assert site.sh(ASK) == answers("mended", "1.2.0")

    site.sh("patcher rollback --project .")
    assert site.sh(ASK) == answers("plain", "1.2.0")

    _clean(site)
    site.run(_production(site))
    status = json.loads(site.sh("patcher status --project . --json"))
    assert [each["id"] for each in status["unplaced"]] == ["tool"]
    assert len(status["installs"]) == 5
    assert not site.sh("grep -rlsE 'say..(fixed|pulled|mended)' ~ --exclude-dir=patcher || true")


def needs_only_node(site, setup="export"):
    """Through a clean install, an upgrade that stops, an edited patch and a deleted one."""
    lay_out(site)
    site.run("install")
    site.sh(f"patcher {setup} --project .")
    if site.command == "npm" or site.manager == "yarn-1":
        site.run("install")  # for patch-package
    teammate = _installed_clone(site)
    assert teammate.sh(ASK) == answers("fixed")
    status = json.loads(site.sh(f"patcher status --project {teammate.folder} --json"))
    assert [row["state"] for each in status["installs"] for row in each["patches"]] == [
        "applied"
    ] * 6

    _ask_for_upgrade(site)
    assert "patcher export --project ." in site.run("install", ok=False)
    site.sh("patcher export --project .")
    if site.manager == "yarn-1":
        site.run("install")  # the one that failed did not save its lockfile
    assert not list((site.folder / "patches").rglob("*1.0.0*"))
    assert _installed_clone(site, "ci").sh(ASK) == answers("fixed", "1.2.0")

    site.run("install")
    say_instead(site, "edited")
    (site.folder / "patches/tool.toml").unlink()
    assert "stale" in site.sh("patcher status --project .", ok=False)
    assert "alpha.toml has changed" in site.run("install", ok=False)
    site.sh("patcher export --project .")
    _pull(site, teammate)
    teammate.run("install")
    expected = answers("edited", "1.2.0").replace("edited 1.2.0,edited 2", "plain 1.2.0,edited 2")
    assert teammate.sh(ASK) == expected
    site.run("install")
    assert site.sh(ASK) == expected
    site.sh("patcher status --project .")

    server = site.clone("server")
    server.run(_production(site))
    assert server.sh("""node -p 'require("alpha").greet()'""") == "edited 1.2.0\n"


def _installed_clone(site, name="teammate"):
    clone = site.clone(name)
    clone.run(FROZEN.get(site.manager, FROZEN.get(site.command, "install --frozen-lockfile")))
    return clone


def _pull(site, teammate):
    shutil.rmtree(teammate.folder / "patches")
    ignored = shutil.ignore_patterns("node_modules", ".yarn")
    shutil.copytree(site.folder, teammate.folder, ignore=ignored, dirs_exist_ok=True)


def _production(site):
    return PRODUCTION.get(site.manager) or PRODUCTION[site.command]


def _ask_for_upgrade(site):
    manifest = site.manifest()
    manifest["dependencies"] |= {"alpha": "1.2.0", "@scope/beta": "1.2.0"}
    manifest["devDependencies"] |= {"tool": "1.2.0"}
    site.write("package.json", manifest)


def _clean(site):
    site.sh("rm -rf node_modules packages/web/node_modules")


def _stores(site):
    places = (".npm/_cacache", ".local/share/pnpm", ".cache/yarn", ".yarn/berry", ".bun")
    return {place: snapshot(site.home / place) for place in places}


def small_site(folder, manager, registry, setup, has_workspace=False):
    """With one patch, for alpha, which is the workspace's dependency if there is one."""
    site = Site(folder / "site", manager, registry)
    manifest = {"name": "site", "private": True, "dependencies": {"tool": "1.0.0"}}
    if has_workspace:
        web = {"name": "web", "version": "1.0.0", "dependencies": {"alpha": "1.0.0"}}
        site.write("web/package.json", web)
        manifest["workspaces"] = ["web"]
        if site.command == "pnpm":
            site.write("pnpm-workspace.yaml", "packages:\n  - web\ninjectWorkspacePackages: true\n")
    else:
        manifest["dependencies"]["alpha"] = "1.0.0"
    site.write("package.json", manifest)
    say_instead(site, "fixed", names=["alpha"])
    site.run("install")
    site.sh(f"patcher {setup} --project .")
    if site.manager == "yarn-1" or (site.command, setup) == ("npm", "export"):
        site.run("install")  # as it says, for the dependency that it has added
    return site


def patches_or_fails(site, command, place=".", then=""):
    """It leaves alpha patched, or fails each time until the command that it names has run."""
    script = f"{command} && echo SUCCEEDED"
    if "SUCCEEDED" not in site.sh(script, ok=None):
        assert "patcher export --project ." in site.sh(script, ok=False)
        site.sh("patcher export --project .")
        site.sh(script)
    answer = site.sh(f"""cd {place}; node -p 'require("alpha").greet()'""")
    assert answer.startswith(f"fixed {then}"), f"{command}: {answer}"
