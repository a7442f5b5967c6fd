"""Random edits of openclaw's functions that have minified twins: `make twins ARGS="SEED COUNT"`.

A minifier is the judge. It gets each copy of the function before the edit and after it. Where the
copies came out alike before, they must do so after. Where they did not, the same property names
and strings must stand before the edit's mark in each.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from patcher.bundle.definitions import definitions
from patcher.bundle.scripts import Bundle
from patcher.bundlers.source_labels import source_at
from patcher.engine.locate.misses import Drift
from patcher.engine.place.edits_fit import fit
from patcher.splices import spliced
from patcher.syntax.parse.module import Unreadable
from tests.support.packages import patch_of
from tests.support.releases import MACHINE_ENV, node_tools, unpack

WORKER = "dist/worker/worker.mjs"
ACTIONS = ("start", "end", "before", "after", "replace", "delete")
MARK = "globalThis.editMark"
MINIFY = """
const { minifySync } = require("oxc-minify");
const texts = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const once = (code) => minifySync("a.mjs", code, { module: true }).code;
console.log(JSON.stringify(texts.map((text) => once(once(`export default (${text})`)))));
"""


def drawn_edit(chance, function, action):
    """None if the function has no place for this action."""
    name, parameters = function.get("name").name, function.get("parameters").parts
    given = parameters[0].name if parameters and parameters[0].kind == "identifier" else "1"
    step = f"{MARK}({given});"
    if action in ("start", "end"):
        return {"inside": name, action: step}
    body = function.get("body")
    steps = [n for n in body.walk() if n.parent.kind == "statement_block" and not n.is_token]
    places = {
        "before": steps,
        "after": [node for node in steps if not node.kind.startswith(("return", "throw"))],
        "replace": [node for node in body.walk() if node.kind == "call_expression"],
        "delete": [node for node in steps if node.kind in ("expression_statement", "if_statement")],
    }[action]
    places = [n for n in places if "$" not in n.name and function.text.count(n.text) == 1]
    if not places:
        return None
    code = {"replace": f"{MARK}($MATCH)", "delete": ""}.get(action, step)
    verb = "replace" if action == "delete" else action
    return {"inside": name, "find": chance.choice(places).name, verb: code}


def drawn_edits(bundle, seed):
    """Each with the file of its function. The worker has one function of that name."""
    chance = random.Random(seed)
    chunks = [path for path in bundle.scripts if re.fullmatch(r"dist/[^/]+\.m?js", path)]
    names = Counter(re.findall(rb"function (\w{12,})(?:\$\d+)?\(", bundle.read(WORKER)))
    while True:
        for action in ACTIONS:
            edit = None
            while edit is None:
                code = bundle.read(path := chance.choice(chunks))
                own = [
                    n
                    for n in re.findall(rb"(?m)^(?:async )?function (\w+)\(", code)
                    if names[n] == 1
                ]
                if own:
                    function = next(definitions(bundle.module(path), chance.choice(own).decode()))
                    edit = drawn_edit(chance, function, action)
            source = source_at(bundle.module(path), function.start)
            yield action, path, edit | ({"source": source} if source else {})


def copies(bundle, path, name, splices):
    """The function's text in this file, before the edit and after it."""
    node = next(n for n in definitions(bundle.module(path), name) if "function" in n.kind)
    inside = [s for s in splices.get(path, ()) if node.start <= s.start and s.end <= node.end]
    texts = node.text, spliced(node.code, inside, node.start, node.end)
    return [re.sub(r"(?<=\w)\$\d+\b", "", text.decode()) for text in texts]


def before_mark(code):
    return Counter(re.findall(r"\.\w+|`[^`$]*`", code.partition(MARK)[0]))


def verdict(texts, tools):
    """`texts` are those of the readable copy before and after, and then those of each twin."""
    env = MACHINE_ENV | {"NODE_PATH": str(tools)}
    printed = subprocess.check_output(
        ["node", "-e", MINIFY], input=json.dumps(texts).encode(), env=env
    )
    base, mine, *twins = json.loads(printed)
    for old, new in zip(twins[::2], twins[1::2], strict=True):
        is_same_step = MARK in mine and MARK in new and before_mark(mine) == before_mark(new)
        if new != mine and (old == base or not is_same_step):
            return "to read", f"{base}\n{mine}\n{old}\n{new}"
    return "right", ""


def sweep(root, seed, count):
    files = (path for path in root.glob("dist/**/*js") if path.is_file())
    sizes = {str(path.relative_to(root)): path.stat().st_size for path in files}
    bundle = Bundle(sizes, lambda path: (root / path).read_bytes())
    tools, tally = node_tools("oxc-minify-0.110", "oxc-minify@0.110.0"), Counter()
    drawn = [each for each, _ in zip(drawn_edits(bundle, seed), range(count), strict=False)]
    bundle.index(edit["inside"].encode() for _, _, edit in drawn)
    for action, path, edit in drawn:
        patch = patch_of([edit])
        try:
            splices = fit(patch, list(patch.edits), bundle, {}).splices
        except (Drift, Unreadable) as error:
            result, details = "drifted", str(error)
        else:
            paths = dict.fromkeys([path, WORKER, *(p for p in splices if "/worker/" in p)])
            texts = [text for p in paths for text in copies(bundle, p, edit["inside"], splices)]
            result, details = verdict(texts, tools)
        tally[result] += 1
        print(f"{result}: {action} {json.dumps(edit)[:300]}", details, sep="\n", flush=True)
    return tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        release = unpack("2026.9.6", Path(scratch) / "openclaw")
        print(dict(sweep(release, *map(int, sys.argv[1:] or (1, 60)))))
