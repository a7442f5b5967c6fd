"""`patcher --help`, with the commands grouped by what people come to do."""

from typing import Any

from typer.core import TyperGroup

from patcher.engine.library import SYSTEM_PATCHES, user_patches

_GROUPS = {
    "Look after the patches": ("status", "diff", "rollback", "disable", "enable", "prune"),
    "Keep them across upgrades": ("hook", "rebase", "export"),
    "Write a patch": ("find", "show", "edit", "backport", "new", "import", "test"),
    "Check an openclaw gateway": ("verify", "runs"),
}
_EXAMPLES = [
    ("patcher", "Preview what the patches would change."),
    ("patcher --apply --restart", "Put them in place, and restart the service."),
    ("patcher show TARGET", "Read a function, by its name or a line of a trace."),
    ("patcher edit ID TARGET", "Change it in your editor, and get a patch."),
    ("patcher backport COMMIT", "Turn a fix in upstream's source into a patch."),
    ("patcher hook install", "Put them back after every upgrade."),
    ("patcher rebase", "Repair those that no longer fit."),
    ("patcher rollback ID", "Take one patch out."),
]


class GroupedHelp(TyperGroup):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples"):
            formatter.write_dl(_EXAMPLES)
        with formatter.section("Patches are read from these folders, and from --patches"):
            for folder in (user_patches(), SYSTEM_PATCHES):
                formatter.write(f"  {folder}\n")

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        titles = {name: title for title, names in _GROUPS.items() for name in names}
        sections: dict[str, list[tuple[str, str]]] = {}
        for name in filter(self.commands.__contains__, {**titles, **self.commands}):
            row = (f"{name:8}", self.commands[name].get_short_help_str(formatter.width - 12))
            sections.setdefault(titles.get(name, "Other commands"), []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
