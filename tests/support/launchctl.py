"""A stand-in for launchctl, which keeps jobs as real processes and logs each call.

It knows the four calls that we make, and prints in the form of `launchctl print`.
"""

import json
import math
import os
import plistlib
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

JOBS = Path("/tmp/launchd")


def put_in(box):
    box.write("/usr/bin/launchctl", f"#!{sys.executable}\n{Path(__file__).read_text()}", box.root)
    box.root("chmod +x /usr/bin/launchctl")


def alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def start(job):
    definition = plistlib.loads(Path(job["path"]).read_bytes())
    with open(definition.get("StandardErrorPath", os.devnull), "a") as log:
        job["pid"] = subprocess.Popen(
            definition["ProgramArguments"],
            env={"HOME": os.environ["HOME"], **definition.get("EnvironmentVariables", {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        ).pid
    job["runs"] += 1


def stop(job):
    while alive(job["pid"]):
        with suppress(ProcessLookupError):
            os.kill(job["pid"], signal.SIGKILL)


def main(verb, *arguments):
    JOBS.mkdir(exist_ok=True)
    with (JOBS / "calls").open("a") as calls:
        print(verb, *arguments, file=calls)
    target = arguments[-1]
    if verb == "bootstrap":
        target = f"{arguments[0]}/{plistlib.loads(Path(target).read_bytes())['Label']}"
    record = JOBS / target.replace("/", "_")
    if record.exists() and json.loads(record.read_text()).get("gone_at", math.inf) < time.time():
        record.unlink()
    if record.exists() == (verb == "bootstrap"):
        sys.exit(f"{verb} failed for {target}")
    if verb == "bootstrap":
        job = {"path": arguments[1], "runs": 0, "pid": None}
    else:
        job = json.loads(record.read_text())
    if verb == "print":
        running = f"state = running\n\tpid = {job['pid']}"
        state = running if alive(job["pid"]) else "state = not running\n\tlast exit code = 1"
        nested = "resource coalition = {\n\t\tstate = active\n\t}"
        print(f"{target} = {{\n\t{state}\n\truns = {job['runs']}\n\t{nested}\n}}")
        return
    if verb == "bootout" or "-k" in arguments:
        stop(job)
    if verb == "bootout":  # it returns while the job is still listed
        job["gone_at"] = time.time() + 1
    else:
        start(job)
    record.write_text(json.dumps(job))


if __name__ == "__main__":
    main(*sys.argv[1:])
