"""The figures of a run."""

import re
from collections import Counter

from tests.behaviour.builds import BUILDS, is_lowered
from tests.behaviour.cases import KINDS, ROUTES
from tests.behaviour.judge import EXCUSED, REFUSED, RIGHT, TARGETS, VERDICTS, WRONG

LABEL_WIDTH, CELL_WIDTH = 20, 15
COMMONEST = 12


def describe(result):
    drawing = result.case.drawing
    about = f"{result.case.id} on {result.target} ({drawing.build}, {drawing.kind})"
    return f"{about}: {result.verdict} {' '.join(result.reason.split())[:240]}".rstrip()


def report(results):
    sections = [
        ["Each cell is right/refused/wrong."],
        _table(results, "build", BUILDS),
        _table(results, "kind", KINDS),
        _totals(results),
        _refusals(results),
        [describe(each) for each in results if each.verdict == EXCUSED],
        [describe(each) for each in results if each.verdict == WRONG],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _table(results, aspect, values):
    present = {each.case.route for each in results}
    columns = [(route, target) for route in ROUTES if route in present for target in TARGETS]
    lines = [_line(aspect, [" ".join(column) for column in columns])]
    for value in values:
        if chosen := [each for each in results if getattr(each.case.drawing, aspect) == value]:
            lines.append(_line(value, [_cell(chosen, *column) for column in columns]))
    return [*lines, _line("all", [_cell(results, *column) for column in columns])]


def _line(label, cells):
    return label.ljust(LABEL_WIDTH) + "".join(cell.rjust(CELL_WIDTH) for cell in cells)


def _cell(results, route, target):
    chosen = (each for each in results if (each.case.route, each.target) == (route, target))
    counts = Counter(each.verdict for each in chosen)
    return f"{counts[RIGHT]}/{counts[REFUSED]}/{counts[WRONG]}"


def _totals(results):
    counts = Counter(each.verdict for each in results)
    figures = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    lines = [f"{len(results) // len(TARGETS)} cases, each on two releases: {figures}"]
    modern = [each for each in results if not is_lowered(each.case.drawing.build)]
    for target in TARGETS:
        if chosen := [each for each in modern if each.target == target]:
            landed = sum(each.verdict == RIGHT for each in chosen)
            share = f"{landed} of {len(chosen)} ({landed / len(chosen):.0%})"
            lines.append(f"Landed on the {target} release, in builds that are not lowered: {share}")
    return lines


def _refusals(results):
    # A patch that was never made is refused on both releases, and counts once here.
    refused = {(each.case, _gist(each.reason)): each for each in results if each.verdict == REFUSED}
    counts = Counter(gist for _, gist in refused)
    example = {gist: case.id for case, gist in reversed(refused)}
    commonest = counts.most_common(COMMONEST)
    lines = [f"{count:5}  {gist}  (as in {example[gist]})" for gist, count in commonest]
    return ["The commonest refusals:", *lines] if lines else []


def _gist(message):
    """The start of a message, without the paths, code, names and numbers of one case."""
    text = " ".join(_opening(message).split())
    text = re.sub(r"^\S+: (edit|file) \d+: ", "", text)  # the patch's name, and its table
    text = re.sub(r"`.*`", "`_`", text)
    text = re.sub(r"\S*\.(?:[cm]?js|ts)\b\S*", "FILE", text)
    text = re.sub(r"\b(?:copy|twin) of \S+|[\w$#]*(?:[a-z][A-Z]|[A-Z]_|\$)[\w$]*", "NAME", text)
    return re.sub(r"\d+", "N", text)[:120]


def _opening(message):
    """The first line, and the second too if the first only announces a list."""
    first, _, rest = message.partition("\n")
    return " ".join([first, rest.partition("\n")[0]]) if first.endswith(":") else first
