"""A small package of ours that serves a greeting over HTTP, and patches for it."""

import hashlib
import io
import json
import tarfile

MAIN = """\
#!/usr/bin/env node
import { createServer } from "node:http";
import { greeting, listening } from "./dist/CHUNK";
const given = process.argv.indexOf("--port");
const port = Number(given < 0 ? process.env.OPENCLAW_GATEWAY_PORT : process.argv[given + 1]);
if (process.argv.includes("health")) {
  const answer = await fetch(`http://127.0.0.1:${port}/`).catch(() => null);
  console.log(answer ? "OK" : `no answer on ${port} for uid ${process.getuid()}`);
  process.exit(answer ? 0 : 1);
}
process.title = "served-gateway";
const server = createServer((_, response) => response.end(`${greeting()} VERSION`));
if (listening()) server.listen(port, "127.0.0.1");
else setInterval(() => {}, 1000);
"""
CHUNK = """\
export function greeting() { return "stock"; }
export function listening() { return true; }
// So that the bundled patches find their bugs fixed.
function persistCliTurnTranscript() {}
function getSubagentSessionRuntimeMs() { return Math.max(0, 1); }
"""
# Holds an upgrade open, with dist not yet whole, until the test lets it end or fail.
GATE = """\
const fs = require("node:fs");
fs.writeFileSync("/tmp/at-gate", "");
const timer = setInterval(() => {
  if (fs.existsSync("/tmp/fail")) process.exit(1);
  if (!fs.existsSync("/tmp/go")) return;
  fs.renameSync("late.txt", "dist/CHUNK");
  clearInterval(timer);
}, 50);
"""
EDITS = {
    "greet": ("greeting", 'return "stock";', 'return "patched";'),
    "crash": (
        "listening",
        "return true;",
        '{ setTimeout(() => { throw new Error("bad hotfix"); }, 300); return !0; }',
    ),
    "deaf": ("listening", "return true;", "return false;"),
    "drift": ("greeting", 'return "gone";', 'return "back";'),
}


def patch(name, package="openclaw"):
    inside, find, replace = map(json.dumps, EDITS[name])
    return (
        f'summary = "{name}"\npackage = "{package}"\n\n'
        f"[[edit]]\ninside = {inside}\nfind = {find}\nreplace = {replace}\n"
    )


def files(version, name="openclaw", gated=False):
    """One release. Its two copies of the chunk have new hashes in each version."""
    digest = hashlib.sha256(version.encode()).hexdigest()
    served, spare = f"reply-{digest[:8]}.js", f"reply-{digest[8:16]}.js"
    manifest = {"name": name, "version": version, "type": "module", "bin": {name: f"{name}.mjs"}}
    if gated:
        manifest["scripts"] = {"postinstall": "node gate.cjs"}
    return {
        "package.json": json.dumps(manifest),
        f"{name}.mjs": MAIN.replace("CHUNK", served).replace("VERSION", version),
        f"dist/{spare}": CHUNK,
        "late.txt" if gated else f"dist/{served}": CHUNK,
        "gate.cjs": GATE.replace("CHUNK", served),
    }


def unpacked(folder, version="2030.1.0", name="openclaw"):
    for path, content in files(version, name).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    (folder / f"{name}.mjs").chmod(0o755)
    return folder


def packed(folder, version, name="openclaw", gated=False):
    path = folder / f"{name}-{version}.tgz"
    with tarfile.open(path, "w:gz") as archive:
        for member, content in files(version, name, gated).items():
            entry = tarfile.TarInfo(f"package/{member}")
            entry.size, entry.mode = len(content), 0o755 if member.endswith(".mjs") else 0o644
            archive.addfile(entry, io.BytesIO(content.encode()))
    return path
