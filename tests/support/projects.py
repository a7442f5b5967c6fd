"""What a project goes through under a real package manager. The tests and the sweep share it."""

import json
import os
import re
import shutil
from pathlib import Path

from tests.support.cli import snapshot
from tests.support.managers import Site, tool_folder
from tests.support.packages import write_patch
from tests.support.releases import node_tools

PATCHED = {"alpha": "alpha", "beta": "@scope/beta", "tool": "tool"}
# Node says what each importer gets: hoisted, aliased, nested, scoped, dev, and in a workspace.
ASK = """node -p '[
  require("alpha"), require("old"), require("holder"), require("@scope/beta"), require("tool"),
  require("./packages/web"),
].map((each) => each.greet()).join()'"""
GREET = """node -p 'require("alpha").greet()'"""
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
    registry.publish("alpha", "0.1.0", {"index.js": "exports.greet = () => 'rewritten';\n"})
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
    assert server.sh(GREET) == "edited 1.2.0\n"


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


def patches_or_fails(site, command, place=".", then="", word="fixed"):
    """It leaves alpha patched, or fails each time until the command that it names has run."""
    script = f"{command} && echo SUCCEEDED"
    if "SUCCEEDED" not in site.sh(script, ok=None):
        assert "patcher export --project ." in site.sh(script, ok=False)
        site.sh("patcher export --project .")
        site.sh(script)
    answer = site.sh(f"cd {place}; {GREET}")
    assert answer.startswith(f"{word} {then}"), f"{command}: {answer}"


def hand_edit_reaches_the_team(folder, manager, registry):
    """From an edit in node_modules, through `new` and `export`, to a clone of a later version."""
    site, other = (Site(folder / name, manager, registry) for name in ("site", "other"))
    for each in (site, other):
        each.write("package.json", {"name": "site", "dependencies": {"alpha": "1.0.0"}})
        each.run("install")
    script = site.folder / "node_modules/alpha/index.js"
    is_shared = script.stat().st_nlink > 1
    script.write_text(library("1.0.0").replace("plain", "fixed"))
    assert other.sh(GREET) == ("fixed 1.0.0\n" if is_shared else "plain 1.0.0\n")
    said = site.sh("patcher new alpha --from node_modules/alpha/index.js --patches patches")
    assert "[[change]]" in (site.folder / "patches/alpha.toml").read_text()
    if is_shared:
        site.sh(re.search(r"(?m)^ +(cp .*)", said)[1])
    site.sh("patcher export --project .")
    site.run("install")
    assert site.sh(GREET) == _installed_clone(site).sh(GREET) == "fixed 1.0.0\n"
    assert other.sh(GREET) == "plain 1.0.0\n"

    upgrade = """sed -i 's/"alpha": "1.0.0"/"alpha": "2.0.0"/' package.json"""
    patches_or_fails(site, f"{upgrade}; {site.command} install", then="2.0.0")
    assert _installed_clone(site).sh(GREET) == "fixed 2.0.0\n"


def dependents_need_no_patcher(folder, manager, registry, setup):
    """Someone installs the project from git, with the same manager and without patcher."""
    site = small_site(folder, manager, registry, setup)
    site.write("package.json", site.manifest() | {"version": "1.0.0", "private": False})
    site.write("index.js", 'module.exports = "mine";\n')
    site.write(".gitignore", "node_modules\n.yarn\n")
    site.sh(f"patcher {setup} --project .; {site.command} install")
    site.sh("git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a")
    source = f"git+file://{site.folder}"
    if manager == "yarn-4":  # it takes only a URL with a host
        source = f"git+{registry.serve_repository(site.folder)}"
    source += f"#{site.sh('git rev-parse HEAD').strip()}"

    user = Site(folder / "user", manager, registry)
    places = user.environment["PATH"].split(os.pathsep)
    user.environment["PATH"] = os.pathsep.join(p for p in places if not Path(p, "patcher").exists())
    user.write("package.json", {"name": "user", "dependencies": {"site": source}})
    # Each manager's own leave to fetch and build a git dependency.
    user.write(".npmrc", "allow-git=all\n")
    user.write(".yarnrc.yml", "approvedGitRepositories: ['**']\n")
    user.write("pnpm-workspace.yaml", "packages: []\ndangerouslyAllowAllBuilds: true\n")
    user.run("install")
    assert user.sh("""node -p 'require("site")'""") == "mine\n"


def vite_serves_an_edited_patch(folder, manager, registry, setup):
    site = small_site(folder, manager, registry, setup)
    site.write("index.html", '<script type="module">import "alpha";</script>\n')
    vite = node_tools("vite-6", "vite@6") / ".bin/vite"
    served = f"{vite} optimize >/dev/null 2>&1; cat node_modules/.vite/deps/alpha.js"
    assert 'say("fixed")' in site.sh(served)
    say_instead(site, "edited", names=["alpha"])
    patches_or_fails(site, f"{site.command} install", word="edited")
    assert 'say("edited")' in site.sh(served)
