"""The checks that need no real openclaw. test_gateway_verify.py has the others."""

import json
import os
import time
from datetime import UTC, date, datetime

import pytest

from patcher.host.install import read_install
from patcher.host.node import find_node
from patcher.products.openclaw.state import find_state
from patcher.products.openclaw.verify import log
from patcher.products.openclaw.verify.gateway import find_gateway
from patcher.products.openclaw.verify.probe import check_probe
from patcher.products.openclaw.verify.program import Openclaw
from tests.support.cli import patcher, report
from tests.support.gateway_config import TOKEN
from tests.support.stand_in_cli import json_lines, save
from tests.support.state import MAIN, listing_gateway, live_row

MIRRORED = "[cli-transcript] mirrored output to a"
FAILED = "[cli-transcript] mirror failed for a: disk full"
# Runs the stand-in CLI of the config, and records its reply COPIES times.
ENTRY = """
import { execFileSync } from "node:child_process";
import fs from "node:fs";
const state = `${process.env.HOME}/.openclaw`;
const config = JSON.parse(fs.readFileSync(`${state}/openclaw.json`));
const [{ command, args }] = Object.values(config.agents.defaults.cliBackends);
const content = execFileSync(command, args).toString();
const line = JSON.stringify({ type: "message", message: { role: "assistant", content } });
fs.mkdirSync(`${state}/agents/main/sessions`, { recursive: true });
fs.writeFileSync(`${state}/agents/main/sessions/a.jsonl`, `${line}\\n`.repeat(COPIES));
console.log(content, process.env.OPENAI_API_KEY ?? "");
process.exit(process.env.OPENAI_API_KEY ? 1 : 0);
"""


def logged(message, seconds_ago=0):
    moment = datetime.fromtimestamp(time.time() - seconds_ago, UTC).isoformat()
    return {"0": '{"subsystem":"any"}', "1": message, "time": moment}


@pytest.fixture
def verify(home, package):
    home.log.touch()
    home.env["OPENAI_API_KEY"] = "never reaches the self-test"

    def checks(*arguments, code=1, entry=ENTRY, copies=1):
        save(package / "openclaw.mjs", entry.replace("COPIES", str(copies)))
        os.utime(package / "openclaw.mjs", (0, 0))
        document = report("verify", "--root", package, *arguments, code=code, env=home.env)
        assert document["ok"] == (code == 0)
        return {check["id"]: check for check in document["checks"]}

    return checks


@pytest.mark.parametrize(("copies", "result"), [(0, "failed"), (1, "passed"), (2, "failed")])
def test_the_self_test_wants_exactly_one_copy(verify, copies, result):
    assert verify(copies=copies)["self-test"]["result"] == result


@pytest.mark.parametrize(
    ("said", "result"),
    [("Node is too old", "failed"), ('Unrecognized key: "cliBackends"', "skipped")],
)
def test_a_self_test_that_cannot_run_says_why(verify, said, result):
    check = verify(entry=f"console.error('{said}'); process.exit(1)")["self-test"]
    assert check["result"] == result
    assert (said in check["evidence"]) == (result == "failed")


def test_a_drifted_patch_fails_the_first_check_with_exit_1(verify, package, tmp_path):
    patcher("--apply", "--root", package)
    assert verify()["patches"]["result"] == "passed"
    patch = 'summary = "s"\npackage = "openclaw"\n[[edit]]\nfind = "nowhere()"\nreplace = "1"\n'
    check = verify("--patches", save(tmp_path / "gone.toml", patch))["patches"]
    assert (check["result"], "gone: drifted" in check["evidence"]) == ("failed", True)


def test_a_patchs_own_check_runs_on_the_installed_files(verify, package, tmp_path):
    module = save(package / "dist/sum.js", "function sum() { return 1 + other; }\nvar other = 1;\n")
    save(package / "dist/data.json", "3")
    code = 'assert.equal(sum(), (await import("node:fs")).readFileSync(data) * 1)'
    code = f'const data = new URL("dist/data.json", import.meta.url); {code}'
    patch = (
        'summary = "s"\npackage = "openclaw"\n[[edit]]\nfind = "1 + other"\nreplace = "2 + other"\n'
        f"[[check]]\nimports = ['sum']\ncode = '{code}'\n"
    )
    patcher("--apply", "--root", package, "--patches", save(tmp_path / "three.toml", patch))
    assert verify()["checks"]["evidence"] == ["three: passed in dist/sum.js"]
    save(module.with_name("data.json"), "4")
    assert verify()["checks"]["result"] == "failed"


def test_a_gateway_that_is_down_fails_and_leaves_the_runtimes_unjudged(verify, home):
    home.add("a", endedAt=home.now - 1)
    checks = verify()
    assert (checks["gateway"]["result"], checks["runtimes"]["result"]) == ("failed", "skipped")
    assert "end before they start: 1" in checks["runtimes"]["evidence"][1]
    assert checks["probe"]["result"] == "skipped"


def test_runtimes_are_judged_as_the_gateway_lists_them(verify, home):
    home.add("a", endedAt=home.now - 1)
    rows = {MAIN: [live_row("a", runtimeMs=0)]}
    with listing_gateway(home.port, rows):
        assert verify()["runtimes"]["result"] == "passed"
        rows[MAIN].append(live_row("not-on-disk", runtimeMs=-1))
        assert verify()["runtimes"]["result"] == "failed"


def test_a_unit_that_is_named_must_exist(verify, home):
    with listing_gateway(home.port, {}):
        assert verify("--unit", "patcher-test")["gateway"]["result"] == "failed"


def test_the_text_fits_80_columns_and_holds_no_token(verify, home, package):
    verify()
    home.log.write_text(json_lines(logged(f"{FAILED} \x1b[2J {TOKEN} {'word ' * 30}")))
    printed = patcher("verify", "--root", package, code=1, env=home.env).stdout
    assert "failed   The log shows no failure" in printed
    assert printed.endswith("1 passed, 3 failed, 2 skipped.\n")
    assert TOKEN not in printed
    assert "\x1b" not in printed
    assert [line for line in printed.splitlines() if len(line) > 84 and "/" not in line] == []


@pytest.fixture
def check_log(home, monkeypatch):
    monkeypatch.setattr(log, "USUAL_FOLDER", home.path / "usual")
    env = {"TMPDIR": str(home.path)}
    return lambda started_at: log.check_log(find_state(None, env, home.path), 0, started_at)


def test_only_a_failure_since_the_restart_fails_the_log(home, check_log):
    others = [f"A reply that quotes {FAILED}", f"{MIRRORED}gent:patcher-self-test:main"]
    old = [logged(message, 3 * 86_400) for message in (MIRRORED, FAILED)]
    home.log.write_text(
        json_lines(*old, logged(FAILED, 2), logged(MIRRORED), *map(logged, others)) + '{"0": "[cli'
    )
    before, since = check_log(time.time() - 1), check_log(time.time() - 60)
    assert (before.result, since.result) == ("passed", "failed")
    assert since.evidence[0].endswith("1 recorded, 1 failed.")
    assert [line.endswith(FAILED) for line in before.evidence[1:]] == [True]


def test_with_no_process_the_log_itself_dates_the_restart(home, check_log):
    home.log.write_text(json_lines(logged(FAILED, 2)))
    assert check_log(None).result == "failed"
    home.log.write_text(json_lines(logged(FAILED, 2), logged("listening on ws://127.0.0.1:1", 1)))
    assert check_log(None).result == "passed"


def test_a_named_log_that_the_gateway_ignores_gives_way_to_the_usual_one(home, check_log):
    assert check_log(None).result == "skipped"
    os.utime(save(home.log, ""), (1, 1))
    save(home.path / f"usual/openclaw-{date.today()}.log", json_lines(logged(FAILED)))
    assert check_log(time.time() - 60).result == "failed"


def said(text, **more):
    return {"role": "assistant", "content": [{"type": "text", "text": text}], **more}


@pytest.mark.parametrize(
    ("reply", "history", "result", "words"),
    [
        ("pong", [{"role": "user", "content": "say pong"}], "failed", "does not hold"),
        ("pong", [said("I will answer."), said("pong")], "passed", "once"),
        ("pong", [said("pong"), said("pong")], "failed", "2 times"),
        ("400 no", [said("", errorMessage="400 no"), said("400 no")], "failed", "400 no"),
        (None, [said("(The run ended with no output.)")], "failed", "no reply"),
    ],
)
def test_the_probe_wants_a_real_reply_once(
    home, package, monkeypatch, reply, history, result, words
):
    answers = {
        "agent": {"result": {"payloads": [{"text": reply}]}},
        "chat.history": {"messages": history},
    }
    save(
        package / "openclaw.mjs",
        "console.error('a warning');"
        f"console.log(JSON.stringify({json.dumps(answers)}[process.argv[4]]));"
        f"process.exit(+process.argv.join().includes('{TOKEN}'))",
    )
    monkeypatch.setattr(os, "environ", home.env)
    install = read_install(package)
    openclaw = Openclaw(install, find_node(None), lambda: find_node(None))
    finding = check_probe(openclaw, find_gateway(install, None, home.state), "cli")
    assert finding.result == result
    assert words in finding.evidence[-1]
