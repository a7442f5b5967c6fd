"""A script in the editor's place, and the commands that open it, run in this process."""

import json
import shlex
import sys
from types import SimpleNamespace

from patcher.cli.main import run

# It keeps what it was given, takes one side of each conflict if told to, and then replaces text.
_SCRIPT = r"""
import json, pathlib, re, sys
plan, file = json.loads(pathlib.Path(sys.argv[1]).read_text()), pathlib.Path(sys.argv[2])
pathlib.Path(plan["opened"]).write_bytes(file.read_bytes())
text = file.read_bytes().decode()
if plan["takes"]:
    sides = r"<{7} .*?\n(?P<ours>.*?)\|{7} .*?\n.*?={7}\n(?P<theirs>.*?)>{7} .*?\n"
    text = re.sub(sides, lambda found: found[plan["takes"]], text, flags=re.DOTALL)
for old, new in plan["replacements"]:
    assert old in text, f"{old!r} is not in:\n{text}"
    text = text.replace(old, new, -1 if old == "\n" else 1)
file.write_bytes(text.encode())
"""


class ScriptedEditor:
    def __init__(self, folder, monkeypatch):
        self._plan, self._opened = folder / "editor.json", folder / "opened"
        (folder / "editor.py").write_text(_SCRIPT)
        words = [sys.executable, "-S", folder / "editor.py", self._plan]
        self.command = shlex.join(map(str, words))
        monkeypatch.setenv("EDITOR", self.command)
        monkeypatch.delenv("VISUAL", raising=False)
        self.will()

    def will(self, *replacements, takes=None):
        self._opened.unlink(missing_ok=True)
        plan = {"opened": str(self._opened), "replacements": replacements, "takes": takes}
        self._plan.write_text(json.dumps(plan))

    @property
    def opened(self):
        """None if it has not run since it was told what to do."""
        return self._opened.read_text() if self._opened.exists() else None


def runner(capfd):
    def patcher(*arguments, code=0):
        capfd.readouterr()
        exit_code = run([str(word) for word in arguments])
        out, err = capfd.readouterr()
        assert exit_code == code, f"exit {exit_code}\n{out}{err}"
        return json.loads(out) if "--json" in arguments else SimpleNamespace(out=out, err=err)

    return patcher


def advice(text, start):
    """The arguments of the last command that was printed and starts so."""
    *_, line = (line for line in text.splitlines() if start in line)
    return shlex.split(line[line.index(start) :].partition("`")[0])[1:]
