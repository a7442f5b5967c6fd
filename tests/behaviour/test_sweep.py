"""A short run of `make behaviour`, in the builds that hold a program more than once."""

import pytest

from tests.behaviour.builds import BUILDS
from tests.behaviour.cases import choose_cases
from tests.behaviour.judge import RIGHT, WRONG
from tests.behaviour.report import describe
from tests.behaviour.sweep import sweep

pytestmark = pytest.mark.real


def test_no_result_is_wrong_and_most_are_right():
    several = [name for name, outputs in BUILDS.items() if len(outputs) > 1]
    results = sweep(choose_cases([1], 12, ["new", "import"], several), jobs=1)
    assert [describe(each) for each in results if each.verdict == WRONG] == []
    assert sum(each.verdict == RIGHT for each in results) >= 18
