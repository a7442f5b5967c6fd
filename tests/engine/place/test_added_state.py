"""A variable that a patch adds is state once anything assigns it, and no constant."""

import pytest

from patcher.patchfile.states import State
from tests.support.derived import derived, planned
from tests.support.packages import make_package

QUEUE = """\
export const LIMITS = { retries: 3, label: "queue" };
%sexport function enqueue(jobs, job) {
  jobs.push(job);%s
  console.log("queued", jobs.length, LIMITS.label);
  return jobs.at(-1);
}
"""


@pytest.mark.parametrize(
    ("step", "is_state"),
    [
        ("job.id = nextId++;", True),
        ("job.id = ++nextId;", True),
        ("[nextId] = job.ids;", True),
        ("({ nextId, size: job.size } = jobs);", True),
        ("for (nextId of job.ids) console.log(nextId);", True),
        ("job.ids = [nextId, 1];", False),
        ("jobs[nextId] = job;", False),
        ("job.nextId = nextId in jobs;", False),
    ],
)
def test_every_kind_of_assignment_counts(tmp_path, step, is_state):
    root = make_package(tmp_path / "package", {"queue.js": QUEUE % ("", "")})
    text = derived(root, {"queue.js": (QUEUE % ("let nextId = 0;\n", f"\n  {step}")).encode()})
    assert ("assigned = true" in text) == is_state


def test_a_counter_that_upstream_has_added_too_is_not_doubled(tmp_path):
    root = make_package(tmp_path / "old", {"dist/old.js": QUEUE % ("", "")})
    mine = QUEUE % ("let nextId = 0;\n", "\n  job.id = ++nextId;")
    text = derived(root, {"dist/old.js": mine.encode()})
    theirs = QUEUE % ("let nextId = 0;\n", "") + "export const takeId = () => ++nextId;\n"
    later = make_package(tmp_path / "new", {"dist/renamed.js": theirs}, version="1.1.0")
    outcome, _ = planned(later, text)
    assert outcome.state is State.DRIFTED
    assert "upstream may have added it too" in outcome.reason
