"""What operators use today: text replace, backup, and `node --check` on each changed file."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

RUNTIME = "(entry.endedAt ?? now) - (entry.startedAt ?? entry.createdAt)"
ANCHOR = "const effectiveSessionKey = outboundSession?.key ?? opts.sessionKey;"
MIRROR = (Path(__file__).parents[1] / "patches/transcript-mirror.js").read_text()

if __name__ == "__main__":
    for path in Path(sys.argv[1], "dist").rglob("*.js"):
        old = path.read_text()
        new = old.replace(RUNTIME, f"Math.max(0, {RUNTIME})").replace(ANCHOR, ANCHOR + MIRROR)
        if new != old:
            shutil.copy2(path, f"{path}.bak.fix-{time.time():.0f}")
            path.write_text(new)
            subprocess.run(["node", "--check", path], check=True)
