"""Draws our edit and a next release, and builds and runs the four versions that they give.

              without our edit    with it
    1.0.0     same.source         same.fixed_source
    1.1.0     next.source         next.fixed_source, as git merges the two

An edit is drawn again unless it passes the type checker, runs to its end and changes what the
driver prints. Our edit must still change that after the merge. Each version must also do in every
output of the build what it does when only its types are stripped. So the truth never rests on a
minifier's liberty, or on a compiler's bug.
"""

import random

import msgspec

from tests.behaviour.builds import BUILDS, build_package, entries_of
from tests.behaviour.cases import KINDS
from tests.behaviour.git import merge
from tests.behaviour.observing import is_sound, observe_files
from tests.behaviour.sources import source_of
from tests.behaviour.toolchain import ToolFailed

VERSION, NEXT_VERSION = "1.0.0", "1.1.0"
REFERENCE_BUILD = "tsc-esm"
TRIES = 200
TRIES_FOR_A_RELEASE = 30
TRIES_NEARBY = 8  # some places, such as a constant, have no room for a second edit


class Edit(msgspec.Struct):
    kind: str
    form: str
    place: str  # the function or the top-level statement


class Release(msgspec.Struct):
    """A release as it is published, and as it would be with our edit."""

    source: dict[str, str]
    fixed_source: dict[str, str]
    package: dict[str, str]
    fixed_package: dict[str, str]
    trace: str
    fixed_trace: str


class Scenario(msgspec.Struct):
    ours: Edit
    theirs: list[Edit]
    releases: dict[str, Release]  # "same" and "next"
    # What one side changes and the other starts to use, if this build may have inlined it.
    tangled: list[str]


class Drawer:
    def __init__(self, toolchain, drawing):
        self.toolchain = toolchain
        self.drawing = drawing
        self.random = random.Random(drawing.id)
        self.base = source_of(drawing.program)
        self._traces = {}

    def scenario(self):
        for _ in range(TRIES):
            edit, ours = self._edit_of(self.base, self.drawing.kind)
            same = edit and self._release(self.base, ours, VERSION)
            if not same:
                continue
            their_edits, following = self._next_release(edit, ours)
            if following:
                releases = {"same": same, "next": following}
                return Scenario(edit, their_edits, releases, self._tangled(ours, following.source))
        raise RuntimeError(f"No edit was found for {self.drawing.id}.")

    def _next_release(self, our_edit, ours):
        wanted = self.random.randint(1, 3)
        starts_nearby = self.random.random() < 0.6
        edits, theirs, merged = [], self.base, ours
        for attempt in range(TRIES_FOR_A_RELEASE):
            is_nearby = starts_nearby and not edits and attempt < TRIES_NEARBY
            kind = self.random.choice(KINDS)
            edit, further = self._edit_of(theirs, kind, our_edit.place if is_nearby else None)
            both = edit and merge(self.base, ours, further)
            if not both or self.toolchain.type_errors(both):
                continue
            if self._differ(theirs, further) and self._differ(further, both):
                edits, theirs, merged = [*edits, edit], further, both
            if len(edits) == wanted:
                return edits, self._release(theirs, merged, NEXT_VERSION)
        return edits, None

    def _edit_of(self, source, kind, within=None):
        drawn = self.toolchain.draw_edit(source, self.random.getrandbits(48), kind, within)
        if not drawn:
            return None, None
        return Edit(kind, drawn["form"], drawn["place"]), drawn["source"]

    def _differ(self, before, after):
        """Whether `after` runs soundly, and not as `before` does."""
        return self._trace(after) != self._trace(before) and is_sound(self._trace(after))

    def _trace(self, source):
        key = tuple(source.values())
        if key not in self._traces:
            _, [self._traces[key]] = self._built_and_run(source, REFERENCE_BUILD, VERSION)
        return self._traces[key]

    def _built_and_run(self, source, build, version):
        program = self.drawing.program
        package = build_package(self.toolchain, program, source, build, version)
        return package, list(observe_files(package, program, entries_of(build)).values())

    def _release(self, source, fixed_source, version):
        if not self._differ(source, fixed_source):
            return None
        packages = []
        for each in (source, fixed_source):
            try:
                package, traces = self._built_and_run(each, self.drawing.build, version)
            except ToolFailed:
                if each is self.base:
                    raise
                return None
            if set(traces) != {self._trace(each)}:
                return None
            packages.append(package)
        traces = self._trace(source), self._trace(fixed_source)
        return Release(source, fixed_source, *packages, *traces)

    def _tangled(self, ours, theirs):
        inlined = {sort for output in BUILDS[self.drawing.build] for sort in output.inlines}
        tangles = self.toolchain.tangles(self.base, ours, theirs)
        return sorted({each["name"] for each in tangles if each["sort"] in inlined})
