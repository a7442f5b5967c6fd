"""The pipeline's result as text."""

from collections.abc import Mapping, Sequence

from patcher.apply.location import Location
from patcher.apply.request import Request
from patcher.apply.result import InstallResult, RestartResult, Result
from patcher.cli.locate import print_location
from patcher.cli.output import say
from patcher.cli.summary import counted, print_install, print_outcomes
from patcher.store.ledger import BACKUPS

_VERDICTS = {
    "restarted": ("restarted", "bold green"),
    "not-needed": ("not restarted", "bold"),
    "recovered": ("restored", "bold yellow"),
    "down": ("down", "bold red"),
}


def print_result(result: Result, request: Request, location: Location) -> None:
    print_location(location)
    for each in result.installs:
        if each is not result.main:
            say()
            print_install(each.install)
        print_work(each, request)
    say()
    print_conclusion(result, request, bool(location.against))
    if result.changed and not result.restart:
        say("A running service needs a restart to load the change.")
    print_restart(result.restart)


def print_explanations(verdicts: Mapping[str, Sequence[str]]) -> None:
    for name, lines in verdicts.items():
        say((name, "bold"))
        for line in lines or ["no other code came into question"]:
            say(f"  {line}")
        say()


def print_restart(restart: RestartResult | None) -> None:
    for service in restart.services if restart else ():
        if service.log:
            say((f"The last lines from {service.service}:", "bold"))
            for line in service.log:
                say((f"  {line[:300]}", "dim"))
        say(f"{service.service}: ", _VERDICTS[service.result], f"\n  {service.reason}")


def print_work(done: InstallResult, request: Request) -> None:
    """One install's diff and table."""
    if done.differences:
        from patcher.cli.preview import print_differences

        print_differences(done.differences, {each.id: each.summary for each in done.outcomes})
    if not request.rollback:
        print_outcomes(done.outcomes)
    elif request.force and done.rolled_back:
        saved = "is saved" if request.write else "would be saved"
        say(f"A copy of each overwritten file {saved} in {done.install.root / BACKUPS}.")


def print_conclusion(result: Result, request: Request, is_other_release: bool = False) -> None:
    count = sum(len(each.files) for each in result.installs)
    files = counted(count, "file")
    names = ", ".join(dict.fromkeys(name for each in result.installs for name in each.rolled_back))
    has_error = any(each.error for each in result.installs)
    if result.restart and result.restart.restored:
        say(("The restart failed, so the files were put back.", "bold red"))
    elif request.rollback and names and request.write:
        say((f"Rolled back {names}", "bold green"), f" in {files}.")
    elif request.rollback and names:
        say(f"This would roll back {names} in {files}. Leave out --dry-run to do it.")
    elif request.rollback:
        say("No file was changed." if has_error else "Nothing to roll back.")
    elif not count:
        say("No file was changed." if has_error or result.restart else "Nothing to do.")
    elif request.write:
        say((f"Patched {files}.", "bold red" if result.main.failure else "bold green"))
    elif is_other_release:
        say(f"On this release, {files} would change.")
    else:
        say(f"{files} would change. Add ", ("--apply", "bold"), " to write them.")
