"""Correct code that looks like a race: widened loads, sequence locks, and traces that stop early."""
import random
import subprocess

import pytest

from helpers import labels
from helpers.command import FIXTURES, analyze
from helpers.traces import DATA, FLAG, LOCK
from verdicts import launched, races


@pytest.mark.parametrize("offset, clean", [(8, True), (11, True), (7, False), (12, False)])
@pytest.mark.parametrize("writer", ["block", "launch", "copy"])
def test_only_the_used_bytes_of_a_widened_load_count(offset, clean, writer):
    t = launched(stream=1)
    t.load(1, DATA, size=16, used_bytes=0xF0FF)
    if writer == "launch":
        t.launch(grid=2, stream=2)
    if writer == "copy":
        t.event("copy", stream=2, size=1, dst=DATA + offset)
    else:
        t.store(2, DATA + offset, size=1, block=1)
    assert (races(t) == []) == clean


WRITER = ["odd", "fence", "data", "fence", "even"]
READER = ["count", "fence", "data", "fence", "count"]


def seqlock(writer, reader, scope="gpu"):
    """The reader's first try overlaps the write."""
    t = launched()
    for block, steps in enumerate([writer, reader]):
        for line, step in enumerate(steps, 10 * block + 10):
            if step == "fence":
                t.fence(line, scope, block=block)
            elif block:
                t.load(2 if step == "data" else line, DATA if step == "data" else FLAG, "volatile", result=0, block=1,
                       polls=step == "count")
            else:
                if step == "data":  # A first word, which would pass for a flag because it follows a fence.
                    t.store(3, DATA + 4, "volatile", value=1)
                t.store(1 if step == "data" else line, DATA if step == "data" else FLAG, "volatile", value=line)
    return t


def test_a_sequence_lock_may_read_what_is_being_written():
    assert races(seqlock(WRITER, READER)) == []


@pytest.mark.parametrize("writer, reader, scope", [
    (["odd", "fence", "data", "even", "fence", "odd"], READER, "gpu"),
    (["odd", "data", "fence", "even"], READER, "gpu"),
    (WRITER, ["count", "fence", "data", "count"], "gpu"), (WRITER, ["count", "fence", "data", "fence"], "gpu"),
    (WRITER, READER, "cta")])
def test_but_not_with_a_fence_missing_misplaced_or_too_narrow(writer, reader, scope):
    found = races(seqlock(writer, reader, scope))
    assert [race.split()[0] for race in found if race.endswith(" 1 2")] == ["warning"]


def test_a_lock_that_is_held_when_the_trace_stops_is_undecided():
    t = launched()
    for block in 0, 1:
        t.atomic(1, LOCK, "cas", 1, 0, value2=0, order="acquire", block=block)
        t.store(2, DATA, block=block)
        if not block:
            t.store(3, LOCK, "release", value=0)
    assert labels.verdicts(analyze("-", stdin=t.text(whole=False).encode())) == ["note undecided 2 2"]


@pytest.mark.parametrize("waited, expected", [(False, "note undecided 1 2"), (True, "warning unsynchronized 1 2")])
def test_a_launch_after_the_cut_could_show_that_volatile_data_is_a_flag(waited, expected):
    t = launched(stream=1)
    t.store(1, FLAG, "volatile", value=1)
    t.load(2, FLAG, "volatile", result=1, block=1)
    t.end_launch()
    if waited:
        t.event("stream_sync", stream=1)
    assert labels.verdicts(analyze("-", stdin=t.text(whole=False).encode())) == [expected]


def test_a_flag_that_needs_no_order_is_not_blamed_for_having_it_by_a_lock():
    t = launched()
    for block in 0, 1:
        t.atomic(1, LOCK, "exch", 1, result=0, order="acquire", block=block)
        if block == 0:
            t.store(2, FLAG, "volatile", value=1)
        t.store(3, LOCK, "release", value=0, block=block)
    t.store(4, FLAG, "volatile", value=1, block=1)
    assert races(t) == []


@pytest.mark.parametrize("trace", [label["trace"] for label in labels.read_labels(FIXTURES) if not label["race"]])
def test_no_prefix_of_a_clean_recording_fails(trace, program, tmp_path):
    lines = subprocess.check_output([program("zstd"), "-dc", FIXTURES / trace]).splitlines(keepends=True)
    paths = []
    for end in random.Random(trace).sample(range(1, len(lines)), min(len(lines) - 1, 25)):
        paths.append(tmp_path / f"{end}.jsonl")
        paths[-1].write_bytes(b"".join(lines[:end]))
    assert [finding for finding in analyze(*paths)["findings"] if finding["severity"] != "note"] == []
