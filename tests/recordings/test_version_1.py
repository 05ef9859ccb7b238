"""Traces of format version 1, with every kind of event and operation, which each later build must read alike."""
import collections
import json
import subprocess

import pytest

from helpers.command import FIXTURES, run
from helpers.labels import verdicts

FOLDER = FIXTURES / "format-v1"
TRACES = ["trace.fpt", "trace.jsonl.zst"]


@pytest.mark.parametrize("name", TRACES)
def test_findings(name):
    assert verdicts(run("analyze", FOLDER / name, status=1).json) == [
        "error async-wait 54 60", "error fence-scope 20 34", "error missing-barrier 11 13"]


@pytest.mark.parametrize("name", TRACES)
def test_every_field_is_read_as_it_was_written(name, program):
    frozen = subprocess.check_output([program("zstd"), "-dc", FOLDER / "trace.jsonl.zst"]).splitlines()
    known = {key for line in frozen for key in json.loads(line)} - {"version"}

    def rows(lines):
        return collections.Counter(json.dumps({key: row[key] for key in sorted(known & row.keys())})
                                   for row in map(json.loads, lines))

    assert rows(run("convert", FOLDER / name, "-o", "-").raw.splitlines()) == rows(frozen)
