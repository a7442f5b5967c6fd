"""The loop on large real releases, with a script as the editor. It takes minutes: `make loop`."""

import os
import subprocess

import pytest

from tests.support.editor import advice
from tests.support.installs import modern_node
from tests.support.releases import unpack

pytestmark = pytest.mark.real

# The program catches this error, so its trace is printed where it is made.
PRINT_TRACE = """
globalThis.Error = new Proxy(Error, {
  apply(Real, _, [message]) {
    const error = new Real(message);
    if (/setting source/.test(message)) console.log(error.stack), process.exit(0);
    return error;
  },
});
"""


def test_from_a_trace_in_minified_code_to_a_later_release(cli, editor, tmp_path):
    old, new = (unpack(v, tmp_path / v, "@anthropic-ai/claude-code") for v in ("2.1.20", "2.1.63"))
    (tmp_path / "trace.cjs").write_text(PRINT_TRACE)

    def trace(root):
        """It stops as it reads its options, before it does anything else."""
        options = ["-r", tmp_path / "trace.cjs", root / "cli.js", "--setting-sources", "Nope"]
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        lines = subprocess.check_output(["node", *options], env=env, text=True).splitlines()
        return lines[0], next(line for line in lines if "cli.js:" in line)

    stock, patches = (old / "cli.js").read_bytes(), ["--patches", tmp_path / "patches"]
    assert 'case "project":' in cli("show", trace(old)[1]).out
    editor.will(("Invalid setting", "Unknown setting"))
    cli(*advice(cli("edit", "fix", trace(old)[1], *patches).out, "patcher --apply"))
    said = b"setting source: ${Y}"
    assert (old / "cli.js").read_bytes() == stock.replace(b"Invalid " + said, b"Unknown " + said)

    editor.will(("${Y}", "${Y.toLowerCase()}"))
    cli(*advice(cli("edit", "fix", trace(old)[1], *patches).out, "patcher --apply"))
    assert "Unknown setting source: nope." in trace(old)[0]

    cli(*advice(cli("rebase", "fix", "--root", new, *patches).out, "patcher --apply"))
    assert "Unknown setting source: nope." in trace(new)[0]


def test_a_function_with_twins_and_a_conflict(cli, editor, tmp_path):
    old, new = (unpack(version, tmp_path / version) for version in ("2026.9.1", "2026.9.6"))
    options = ["--patches", tmp_path / "patches", "--node", modern_node()]
    last_run = "agent.lastRunStartedAtMs = now;\n\t\tagent.cooldownUntilMs = now + "

    def holders(root):
        scripts = (path for path in root.glob("dist/**/*.*js") if path.is_file())
        return sum(b"Math.max(987654," in path.read_bytes() for path in scripts)

    editor.will((f"{last_run}agent.intervalMs", f"{last_run}Math.max(987654, agent.intervalMs)"))
    edited = cli("edit", "fix", "startHeartbeatRunner", "--root", old, *options).out
    drifted = cli("--root", new, "--only", "fix", *options, code=3).err
    ours = f"{last_run}Math.max(987654, agent.intervalMs ?? 0)"
    editor.will((f"{last_run}(agent.intervalMs ?? 0)", ours), takes="theirs")
    cli(*advice(cli(*advice(drifted, "patcher rebase")).out, "patcher --apply"))
    assert editor.opened.count("<<<<<<<") == 1
    cli(*advice(edited, "patcher --apply"))
    assert (holders(old), holders(new)) == (2, 3)
