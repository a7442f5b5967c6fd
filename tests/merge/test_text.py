"""The merge of lines, with `git merge-file` as its judge."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from patcher.engine.place.text_changes import fit_text
from patcher.merge.sequences import common
from patcher.merge.text import line_regions, merged_text
from patcher.splices import spliced

BASE = [b"line %d\n" % number for number in range(12)]
# For each line: keep it, delete it, rewrite it, or add one below.
EDITS = st.lists(st.sampled_from("kkkkkkkkdra"), min_size=len(BASE), max_size=len(BASE))


def edited(edits, hand):
    def lines(line, edit):
        return {"k": line, "d": b"", "r": hand + line, "a": line + b"after " + hand + line}[edit]

    return b"".join(map(lines, BASE, edits))


@settings(max_examples=60, deadline=None)
@given(EDITS, EDITS)
def test_what_we_merge_git_merges_alike(tmp_path_factory, our_edits, their_edits):
    folder = tmp_path_factory.getbasetemp()
    base, mine, theirs = b"".join(BASE), edited(our_edits, b"my "), edited(their_edits, b"their ")
    for name, text in (("mine", mine), ("base", base), ("theirs", theirs)):
        (folder / name).write_bytes(text)
    command = ["git", "merge-file", "-p", "mine", "base", "theirs"]
    by_git = subprocess.run(command, cwd=folder, capture_output=True)
    ours = merged_text(line_regions(base, mine, theirs), theirs)
    assert ours == (None if by_git.returncode else by_git.stdout)


@given(st.lists(st.integers(0, 4)), st.lists(st.integers(0, 4)))
def test_common_items_are_equal_and_in_order(one, other):
    pairs = common(one, other)
    assert all(one[a] == other[b] for a, b in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
    assert bool(pairs) == bool(set(one) & set(other))


def test_a_base_that_is_a_part_of_a_long_repetitive_file():
    def modules(count):
        return b"".join(b"module m%d {\n  export style;\n}\n\n" % n for n in range(count))

    def mine(text):
        return text.replace(b"module m9 ", b"module added {\n}\n\nmodule m9 ")

    theirs = modules(2000).replace(b"m8 {\n", b"m8 {\n  export more;\n")
    found = fit_text("a.txt", modules(50), mine(modules(50)), theirs)
    assert spliced(theirs, found.splices) == mine(theirs)
