"""What a project goes through under a real package manager. The tests and the sweep share it."""

import json

from tests.support.cli import snapshot
from tests.support.packages import write_patch

PATCHED = {"alpha": "alpha", "beta": "@scope/beta", "tool": "tool"}
# Node says what each importer gets: hoisted, aliased, nested, scoped, dev, and in a workspace.
ASK = """node -p '[
  require("alpha"), require("old"), require("holder"), require("@scope/beta"), require("tool"),
  require("./packages/web"),
].map((each) => each.greet()).join()'"""
PRODUCTION = {
    "npm": "install --omit=dev",
    "pnpm-10": "install --prod",
    "pnpm-12": "install --prod",
    "yarn-1": "install --production",
    "yarn-4": "workspaces focus --all --production",
    "bun-1": "install --production",
}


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


def say_instead(site, word, find="plain"):
    edit = f"""[[edit]]\nfind = 'say("{find}")'\nreplace = 'say("{word}")'\n"""
    for name, package in PATCHED.items():
        write_patch(site.folder / "patches", name, edit, package)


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

    manifest = site.manifest()
    manifest["dependencies"] |= {"alpha": "1.2.0", "@scope/beta": "1.2.0"}
    site.write("package.json", manifest | {"devDependencies": {"tool": "1.2.0"}})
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
    site.run(PRODUCTION[site.manager])
    status = json.loads(site.sh("patcher status --project . --json"))
    assert [each["id"] for each in status["unplaced"]] == ["tool"]
    assert len(status["installs"]) == 5
    assert not site.sh("grep -rlsE 'say..(fixed|pulled|mended)' ~ --exclude-dir=patcher || true")


def _clean(site):
    site.sh("rm -rf node_modules packages/web/node_modules")


def _stores(site):
    places = (".npm/_cacache", ".local/share/pnpm", ".cache/yarn", ".yarn/berry", ".bun")
    return {place: snapshot(site.home / place) for place in places}
