"""Files that diffs handle badly, and what a patch makes of each."""

import json
import os

from tests.support.managers import Site
from tests.support.packages import write_patch

LONG = "".join(f"line {number}\n" for number in range(30))
# Each file as it is published, what the patch looks for and what that becomes.
EDITED = {
    "crlf.txt": ("a\r\nold\r\nc\r\n", "old", "new"),
    "no-ending.txt": ("a\nold", "old", "new"),
    "no-ending-below.txt": ("old\nb", "old", "new"),
    "gains-ending.txt": ("a\nold", "old", "new\n"),
    "loses-ending.txt": ("a\nold\n", "old\n", "new"),
    "one-line.txt": ("old", "old", "new"),
    "bom.txt": ("\ufeffa\nold é\n", "old", "new ✓"),
    "a space é.txt": ("old\n", "old", "new"),
    "looks-like-a-diff.txt": ("-- a/old\n\n@@ x\n", "-- a/old", "++ b/new"),
    "two-hunks.txt": (f"old\n{LONG}old\n", "old", "new\nmore"),
}
ADDED = {"new/deep/added.txt": "added\n", "new/run.sh": "#!/bin/sh\n", "bare.txt": "a", "empty": ""}
DELETED = {"gone.txt": "gone\n", "old/gone.txt": "no ending"}


def publish_shapes(registry):
    files = {path: text for path, (text, _, _) in EDITED.items()}
    registry.publish("shapes", "1.0.0", files | DELETED)


def every_shape_arrives(folder, manager, registry):
    site = Site(folder / "site", manager, registry)
    site.write("package.json", {"name": "site", "private": True, "dependencies": {"shapes": "1"}})
    tables = [
        {"path": path, "find": find, "replace": new, "count": text.count(find)}
        for path, (text, find, new) in EDITED.items()
    ]
    tables += [{"path": p, "create": t, "executable": p.endswith(".sh")} for p, t in ADDED.items()]
    tables += [{"path": path, "delete": True} for path in DELETED]
    lines = (f"{k} = {json.dumps(v)}\n" for table in tables for k, v in table.items())
    body = "".join(f"[[file]]\n{line}" if line.startswith("path") else line for line in lines)
    write_patch(site.folder / "patches", "shapes", body, "shapes")
    site.run("install")
    site.sh("patcher export --project .")
    teammate = site.clone("teammate")
    said = teammate.run("install", ok=None)

    package = teammate.folder / "node_modules/shapes"
    expected = {path: text.replace(find, new) for path, (text, find, new) in EDITED.items()}
    expected |= ADDED | dict.fromkeys(DELETED)
    found = {
        p: (package / p).read_bytes().decode() if (package / p).exists() else None for p in expected
    }
    assert found == expected, said
    assert os.access(package / "new/run.sh", os.X_OK)
    assert (package / "new/deep").stat().st_mode & 0o555 == 0o555
    teammate.run("install")

    site.sh(f"patcher rollback --project {teammate.folder}")
    published = {path: text for path, (text, _, _) in EDITED.items()} | DELETED
    assert {path: (package / path).read_bytes().decode() for path in published} == published
    assert not any((package / path).exists() for path in ADDED)
