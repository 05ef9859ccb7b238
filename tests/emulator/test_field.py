"""The programs of fixtures/field against their labels, under several schedules."""
import re

import pytest

from helpers import kept_ptx
from helpers.command import FIXTURES, run

FIELD = FIXTURES / "field"
LABELS = {name: label for name, *label in map(str.split, (FIELD / "labels.tsv").read_text().splitlines())}
SCHEDULES = [[], ["--seed", 1], ["--seed", 2]]


def findings(name, flags, schedule, status):
    program = kept_ptx.build(kept_ptx.Program(FIELD / f"{name}.cu", flags))
    report = run("check", "--emulate", "--format", "json", *schedule, "--", program, status=status).json
    return [finding for finding in report["findings"] if finding["category"] != "advice"]


def lines(finding):
    """With those that called an inlined function."""
    places = [*finding.get("accesses", []), finding.get("site", {})]
    return {frame.get("line") for place in places for frame in [place, *place.get("stack", [])]}


def test_every_program_has_a_label():
    assert {path.stem for path in FIELD.glob("*.cu")} == set(LABELS)


@pytest.mark.parametrize("name", LABELS)
def test_the_correct_build_is_clean(name):
    for schedule in SCHEDULES:
        assert not [finding for finding in findings(name, (), schedule, 0) if finding["severity"] != "note"]


@pytest.mark.parametrize("name", LABELS)
def test_the_bug_is_found_at_a_marked_line(name):
    outcome, kinds = LABELS[name]
    source = (FIELD / f"{name}.cu").read_text().splitlines()
    marked = {number for number, line in enumerate(source, 1) if re.search("// (RACE|BUG)", line)}
    for schedule in SCHEDULES:
        found = findings(name, ("-DBUG",), schedule, None if outcome == "reported" else 1)
        seen = [(finding["kind"], lines(finding)) for finding in found]
        assert any(kind in kinds.split(",") and (outcome == "fails-on-host" or marked & where)
                   for kind, where in seen), schedule
