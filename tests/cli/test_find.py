import pytest

from tests.support.cli import report
from tests.support.packages import make_package

FILES = {
    "a.js": """\
const DEFAULT_HANDSHAKE_TIMEOUT_MS = 3e4;
function greet(user) {
  if (user.isNew) track("first visit");
  track("visit");
  return `<p>${user.name}</p><b>Nothing to show here.</b>`;
}
const hint = String.raw`C:\\users greet`;
""",
    "b.js": "function a(e){e.isStale&&e.close(),e.done=!0}",
}


@pytest.mark.parametrize(
    ("arguments", "context"),
    [
        (["HANDSHAKE_TIMEOUT"], "const DEFAULT_HANDSHAKE_TIMEOUT_MS = 3e4;"),
        (["30000"], "const DEFAULT_HANDSHAKE_TIMEOUT_MS = 3e4;"),
        (['"to show"'], "Nothing to show here."),
        (["--text", "to show"], "Nothing to show here."),
        (["track($_)", "--within", "if ($_) $_"], 'if (user.isNew) track("first visit");'),
        (["track($_)", "--inside", "greet", "--precedes", "return $_"], 'track("visit");'),
        (["$_.done = true", "--has", ".isStale"], "e.done=!0}"),
        (["$_.close()", "--most", ".isStale", "--most", ".done", "--most", ".gone"], "e.close()"),
        (["if ($S.isStale) $S.close();"], "e.close()"),
    ],
)
def test_one_match_is_shown_in_its_line(tmp_path, arguments, context):
    root = make_package(tmp_path, FILES)
    (hit,) = report("find", *arguments, "--root", root)["matches"]
    assert context in hit["context"]
