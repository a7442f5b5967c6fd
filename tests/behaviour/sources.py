"""Our programs. Each folder in programs/ has TypeScript in src/, and a driver that calls it."""

from pathlib import Path

from tests.behaviour.files import read_files

FOLDER = Path(__file__).with_name("programs")
PROGRAMS = sorted(path.parent.name for path in FOLDER.glob("*/driver.cjs"))
TSCONFIG = (FOLDER / "tsconfig.json").read_text()


def source_of(program):
    return {f"src/{name}": text for name, text in read_files(FOLDER / program / "src").items()}


def driver_of(program):
    return FOLDER / program / "driver.cjs"


def has_classes(program):
    return any("export class " in text for text in source_of(program).values())
