"""Stands in for patcher, to test the judge: `python stand_in.py PLAN ARGUMENT...`.

PLAN is a JSON file. For each `--root`, it has the files to write there, what to print and the
exit code.
"""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    root = sys.argv[sys.argv.index("--root") + 1]
    step = json.loads(Path(sys.argv[1]).read_text()).get(root, {})
    for name, text in step.get("files", {}).items():
        Path(root, name).write_text(text)
    print(step.get("prints", ""))
    sys.exit(step.get("code", 0))
