import pytest

from patcher.service.running_copy import install_launched
from patcher.service.service import Launch
from tests.support import served


@pytest.mark.parametrize(
    ("script", "is_known"),
    [('exec openclaw "$@"', True), (". ~/.nvm/nvm.sh\nexec openclaw", False)],
)
def test_a_wrapper_that_calls_the_command_by_name(tmp_path, script, is_known):
    root = served.unpacked(tmp_path / "lib/openclaw")
    (tmp_path / "openclaw").symlink_to(root / "openclaw.mjs")
    (tmp_path / "start.sh").write_text(f"#!/bin/sh\n{script}\n")
    launch = Launch((f"{tmp_path}/start.sh",), {"PATH": str(tmp_path)}, 0)
    found = install_launched(launch, "openclaw", "")
    assert (found and found.root) == (root if is_known else None)
