"""`patcher test`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from patcher.cli import options
from patcher.cli.output import print_error, print_json, say
from patcher.cli.summary import counted
from patcher.engine.library import check_ids, load_patches
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import PatchFile

if TYPE_CHECKING:
    from patcher.authoring.cases import Verdict


def test(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Test only these patches.")
    ] = None,
    patches: options.Patches = None,
    only: options.Only = None,
    as_json: options.Json = False,
) -> Exit:
    """Run each patch's [[test]] cases. Exits 1 if one fails."""
    from patcher.authoring.cases import run_cases
    from patcher.engine.compiling import compile_file

    files = load_patches([*(patches or ()), *(paths or ())])
    check_ids(only or (), (file.id for file in files))
    results: dict[str, list[Verdict]] = {}
    unreadable: list[PatcherError] = []
    for file in files:
        if (not only or file.id in only) and (not paths or _is_among(file, paths)):
            try:
                results[file.id] = list(run_cases(compile_file(file)))
            except PatcherError as error:
                unreadable.append(error)
    if as_json:
        rows = [{"id": name, "tests": [*map(_as_json, found)]} for name, found in results.items()]
        print_json({"patches": rows} | ({"error": unreadable[0].as_json()} if unreadable else {}))
    else:
        for name, verdicts in results.items():
            _print(name, verdicts)
        for problem in unreadable:
            print_error(problem)
    has_failed = any(verdict.failure for verdicts in results.values() for verdict in verdicts)
    return Exit.USAGE if unreadable else Exit.NEGATIVE if has_failed else Exit.OK


def _is_among(file: PatchFile, paths: list[Path]) -> bool:
    return any(Path(file.origin).is_relative_to(path) for path in paths)


def _as_json(verdict: "Verdict") -> dict[str, object]:
    return {"passed": verdict.failure is None, **verdict._asdict()}


def _print(name: str, verdicts: list["Verdict"]) -> None:
    failed = [verdict for verdict in verdicts if verdict.failure]
    if not verdicts:
        say((name, "bold"), (": no tests", "yellow"))
    elif not failed:
        say((name, "bold"), (f": {counted(len(verdicts), 'test')} passed", "green"))
    for verdict in failed:
        say((name, "bold"), (f": test {verdict.number} failed: ", "red"), verdict.failure or "")
        for label, code in (("expected", verdict.expected), ("got", verdict.actual)):
            if code is not None:
                say((f"  {label}:", "dim"), *(f"\n    {line}" for line in code.strip().split("\n")))
