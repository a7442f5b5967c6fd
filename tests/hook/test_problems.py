import pytest

from patcher.errors import PatcherError
from patcher.hook.problems import Problem, ProblemLog

# As the first release wrote it. Every later one must open it.
FORMAT_1 = """{"format": 1, "problems": [{"kind": "drifted", "subject": "a", "version": "1.0.0",
"message": "m", "hint": "h", "patches": [], "count": 3, "first_seen": "2026-03-02T10:00:00Z",
"last_seen": "2026-03-03T10:00:00Z", "closed_at": null, "announced": true}]}"""


def problem(subject, message="m", version="1.0.0"):
    return Problem("drifted", subject, version, message, "h")


def record(log, *seen, complete=True, delivered=True):
    """The subjects that were announced."""
    announced = []
    log.record(seen, complete, lambda each: announced.append(each.subject) or delivered)
    return announced


@pytest.fixture
def log(tmp_path):
    return ProblemLog(tmp_path / "hook")


def test_a_quiet_hook_writes_nothing(log):
    assert record(log) == []
    assert not log.path.parent.exists()


def test_the_same_problem_is_one_entry_and_is_announced_once(log):
    log.path.parent.mkdir()
    log.path.write_text(FORMAT_1)
    assert record(log, problem("a", "in other words"), problem("b")) == ["b"]
    old, new = log.open_problems()
    assert (old.count, old.message, new.count) == (4, "in other words", 1)
    assert old.first_seen.isoformat() == "2026-03-02T10:00:00+00:00"
    assert old.last_seen == new.last_seen == new.first_seen


def test_it_closes_only_after_a_complete_look_and_can_come_back(log):
    record(log, problem("a"))
    record(log, problem("b"), complete=False)
    assert [each.subject for each in log.open_problems()] == ["a", "b"]
    record(log)
    assert log.open_problems() == []
    assert record(log, problem("a")) == ["a"]
    assert log.open_problems()[0].count == 2


def test_a_new_release_is_a_new_problem(log):
    record(log, problem("a"))
    assert record(log, problem("a", version="2.0.0")) == ["a"]
    assert [each.version for each in log.open_problems()] == ["2.0.0"]


def test_one_that_could_not_be_announced_is_tried_again(log):
    record(log, problem("a"), delivered=False)
    assert record(log, problem("a")) == ["a"]
    assert record(log, problem("a")) == []


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format": 2}', "newer patcher")])
def test_an_unreadable_log_is_reported_then_set_aside(log, text, cause):
    log.path.parent.mkdir()
    log.path.write_text(text)
    with pytest.raises(PatcherError, match=cause):
        log.open_problems()
    assert record(log, problem("a")) == ["a"]
    assert log.path.with_suffix(".unreadable").read_text() == text
