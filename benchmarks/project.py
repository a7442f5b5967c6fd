"""`--project` with 1,000 packages and 20 patches, beside one package with one patch."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import Work, compare

PATCHER = Path(sys.executable).with_name("patcher")
PACKAGES, PATCHES, SCRIPTS = 1000, 20, 20
MOST = 2  # times one package's run
FILLER = "".join(f"function f{n}(a) {{\n  return a.id + {n};\n}}\n" for n in range(100))
PATCH = """summary = "Wait longer"
package = "{}"
[[edit]]
inside = "connect"
find = "wait(3)"
replace = "wait(15)"
"""


def lay_out(root: Path, is_linked: bool) -> Path:
    """As npm does, or as pnpm does, where each package also has links to three others."""
    names = [f"package-{number}" for number in range(PACKAGES)]
    (root / "patches").mkdir(parents=True)
    (root / "package.json").write_text(json.dumps({"dependencies": dict.fromkeys(names, "1")}))
    for number, name in enumerate(names):
        holder = root / "node_modules" / (f".pnpm/{name}@1.0.0/node_modules" if is_linked else "")
        (holder / name).mkdir(parents=True)
        manifest = {"name": name, "version": "1.0.0", "description": "words " * 200}
        (holder / name / "package.json").write_text(json.dumps(manifest))
        (holder / name / "index.js").write_text("function connect() {\n  wait(3);\n}\n" + FILLER)
        if is_linked:
            (root / "node_modules" / name).symlink_to(f".pnpm/{name}@1.0.0/node_modules/{name}")
            for other in names[number + 1 : number + 4]:
                (holder / other).symlink_to(f"../../{other}@1.0.0/node_modules/{other}")
        if number < PATCHES:
            (root / f"patches/{name}.toml").write_text(PATCH.format(name))
            for script in range(1, SCRIPTS):
                (holder / name / f"part-{script}.js").write_text(FILLER)
    return root


def applying(*options: str | Path, patches: int = PATCHES, changed: bool = False) -> Work:
    def check(printed: bytes) -> bool:
        return printed.count(b'"applied"') == patches and json.loads(printed)["changed"] == changed

    return Work([PATCHER, "--apply", "--json", *options], check=check)


def main() -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "patcher", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "CONFIG")}
        npm, pnpm, one = (lay_out(Path(scratch, n), n == "pnpm") for n in ("npm", "pnpm", "one"))
        time.sleep(2)  # files that have only just changed are not remembered as settled
        single = ["--root", one / "node_modules/package-0"]
        single += ["--patches", one / "patches/package-0.toml"]
        works = {
            "One package, nothing to do": applying(*single, patches=1),
            "npm's layout, nothing to do": applying("--project", npm),
            "pnpm's layout, nothing to do": applying("--project", pnpm),
        }
        found = compare(works, 21)
        first = applying("--project", npm, changed=True)._replace(
            prepare=lambda: subprocess.check_output([PATCHER, "rollback", "--project", npm])
        )
        rows = found | compare({"npm's layout, applying all 20": first}, 3)
    print("| Work | Seconds | Largest process, MB |\n|---|---|---|")
    for work, figures in rows.items():
        print(f"| {work} | {figures.seconds:.2f} | {figures.largest_mb:.0f} |")
    alone, *projects = (figures.seconds for figures in found.values())
    if max(projects) > MOST * alone:
        sys.exit(f"\nMissed: a project with nothing to do takes over {MOST} times one package.")


if __name__ == "__main__":
    main()
