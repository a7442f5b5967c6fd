"""The programs are fit to judge with: their drivers reach them, and every build runs alike."""

import json

import pytest

from tests.behaviour.builds import BUILDS, build_package, entries_of
from tests.behaviour.drawing import REFERENCE_BUILD, VERSION
from tests.behaviour.files import write_files
from tests.behaviour.observing import is_sound, observe, observe_files
from tests.behaviour.sources import PROGRAMS, source_of

pytestmark = pytest.mark.real


def package_of(toolchain, program, build):
    return build_package(toolchain, program, source_of(program), build, VERSION)


def traces_of(toolchain, program, build):
    package = package_of(toolchain, program, build)
    return set(observe_files(package, program, entries_of(build)).values())


@pytest.mark.parametrize("program", PROGRAMS)
def test_its_types_are_right(toolchain, program):
    assert toolchain.type_errors(source_of(program), strict=True) == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_build_does_the_same(toolchain, program):
    [truth] = traces_of(toolchain, program, REFERENCE_BUILD)
    assert is_sound(truth)
    assert [build for build in BUILDS if traces_of(toolchain, program, build) != {truth}] == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_its_driver_reaches_nearly_all_of_it(toolchain, program, tmp_path):
    package = package_of(toolchain, program, REFERENCE_BUILD)
    root = write_files(tmp_path / "package", package)
    observe(root, program, entries_of(REFERENCE_BUILD), NODE_V8_COVERAGE=tmp_path / "coverage")

    [record] = (tmp_path / "coverage").iterdir()
    scripts = {each["url"]: each for each in json.loads(record.read_text())["result"]}
    reached = []
    for name in package.keys() - {"package.json"}:
        is_run = [False] * len(package[name])
        # V8 lists a range before those inside it.
        for function in scripts[(root / name).resolve().as_uri()]["functions"]:
            for part in function["ranges"]:
                start, end = part["startOffset"], part["endOffset"]
                is_run[start:end] = [part["count"] > 0] * (end - start)
        reached += is_run
    # The rest is helpers that nothing calls, which are there for bundlers to drop.
    assert sum(reached) / len(reached) > 0.97
