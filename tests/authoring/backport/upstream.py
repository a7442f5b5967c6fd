"""Our own TypeScript project as an upstream: its repository, its fixes and its builds."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.releases import node_tools

SHOP = Path(__file__).with_name("shop")
BUILDS = {
    "rolldown": "rolldown src/main.ts --platform node --dir dist",
    "esbuild": "esbuild src/main.ts --bundle --platform=node --format=esm --outdir=dist",
}
BUILDS |= {f"{name} minified": f"{command} --minify" for name, command in BUILDS.items()}
_IDENTITY = {
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
    "GIT_CONFIG_GLOBAL": os.devnull,
}

# Each is a commit's subject and its edits: a path, the old text (None for a new file), the new.
FIXES = {
    "Refuse negative quantities": [
        ("src/format.ts", "  return quantity;", "  return Math.max(quantity, 0);"),
        ("src/format.test.ts", None, "// a test\n"),
        ("README.md", None, "# Shop\n"),
    ],
    "Lower a constant that builds fold": [("src/limits.ts", "5000", "4000")],
    "Use a helper that builds drop": [
        ("src/pricing.ts", "DISCOUNTS[code]", "DISCOUNTS[normalize(code)]"),
        (
            "src/pricing.ts",
            "\n\nconst D",
            '\nimport { normalize } from "./util/text.js";\n\nconst D',
        ),
    ],
    "Add to a table": [("src/pricing.ts", "staff: 25", "staff: 25, none: 1")],
    "Add state, and use state that is there": [
        ("src/seen.ts", None, "export const seen = new Set<string>();\n"),
        ("src/stock.ts", "let r", 'import { seen } from "./seen.js";\n\nlet r'),
        (
            "src/stock.ts",
            "  reserved += 1;",
            "  if (!seen.has(name)) reserved++;\n  seen.add(name);",
        ),
    ],
    "Tell one fs from the other": [
        ("src/util/files.ts", "fs.constants.R_OK > 0", "fs.existsSync(path)"),
        ("src/receipts.ts", "try {", "try {\n    await fs.access(path).catch(() => undefined);"),
        ("src/receipts.ts", '"unreadable receipt"', "`no receipt in ${basename(path)}`"),
        ("src/receipts.ts", "import fs", 'import { basename } from "node:path";\nimport fs'),
    ],
    "Change a method": [
        ("src/basket.ts", "    this.items.push", "    item.cents++;\n    this.items.push")
    ],
    "Load a module late, and read import.meta": [
        ("src/tax.ts", None, "export enum Rate { Low = 7, High = 19 }\n"),
        (
            "src/invoice.ts",
            "  return `Invoice over",
            '  const { Rate } = await import("./tax.js");\n'
            "  cents += Rate.High + import.meta.url.indexOf(':');\n"
            "  return `Invoice over",
        ),
    ],
}


class Upstream:
    """The package lies in `packages/shop`, and the tag of its release is `shop@1.0.0`."""

    def __init__(self, folder):
        self.repo = folder
        self.package = shutil.copytree(SHOP, folder / "packages" / "shop")
        self.git("init", "-q", "-b", "main")
        self.commit("Release 1.0.0", [])
        self.git("tag", "shop@1.0.0")

    def git(self, *arguments):
        command = ["git", "-C", self.repo, *arguments]
        return subprocess.check_output(command, text=True, env=os.environ | _IDENTITY).strip()

    def commit(self, subject, edits):
        for path, old, new in edits:
            file = self.package / path
            file.parent.mkdir(exist_ok=True)
            assert old is None or old in file.read_text()
            file.write_text(new if old is None else file.read_text().replace(old, new, 1))
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
        return self.git("rev-parse", "--short=12", "HEAD")

    def build(self, how, root):
        """The package as it would be published now."""
        tools = node_tools("bundlers", "rolldown@1.6.0", "esbuild@0.25.12")
        program, *arguments = BUILDS[how].split()
        shutil.copytree(self.package, root)
        command = [tools / ".bin" / program, *arguments]
        subprocess.run(command, cwd=root, check=True, capture_output=True)
        shutil.rmtree(root / "src")
        return root
