"""What is known of a service's process."""

import subprocess
import sys

import pytest

from patcher.service.service import running_state


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the start in ticks")
def test_a_process_started_right_after_a_write_is_newer_than_the_file(tmp_path):
    script = tmp_path / "main.js"
    for _ in range(20):  # so that some fall into the tick of the write
        script.write_text("")
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
            assert running_state(process.pid, runs=0).started_at > script.stat().st_mtime
