"""Each fixture program gets the findings of its H100 recording, under any schedule and however it is recorded."""
import os

import pytest

from helpers import kept_ptx
from helpers.command import BUILD, FIXTURES, analyze, run
from helpers.labels import advice, check_label, races, read_labels

LABELS = {label["trace"].removesuffix(".jsonl.zst"): label for label in read_labels(FIXTURES)}
REWRITING = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "cache"),
             "LD_LIBRARY_PATH": f"{BUILD}/tests/tracer/driver/test_driver:{kept_ptx.EMULATOR}"}
SEEDS = range(1, 1 + int(os.environ.get("FENCEPOST_TEST_SEEDS", 3)))


def build(name):
    return kept_ptx.build(kept_ptx.Program(FIXTURES / f"{name.split('.')[0]}.cu", ("-DBUG",) if ".bug" in name else ()))


def check(name, *options, **settings):
    report = run("check", "--format", "json", *options, "--", build(name), **settings).json
    check_label(LABELS[name], report)
    assert bool(report["unchecked"]) == ("crash" in name), report["unchecked"]
    return report


def findings(report):
    """What is reported where. Which of two racing accesses came first follows the schedule."""
    return ({(race["severity"], race["kind"], *sorted(access.get("line") or 0 for access in race["accesses"]))
             for race in races(report) if race["severity"] != "note"}, advice(report))


def test_the_kept_ptx_is_of_the_present_sources():
    assert not [program.path for program in kept_ptx.programs() if not program.kept()], "run fixtures/compile"
    assert set(kept_ptx.FOLDER.glob("*/*")) <= {program.path for program in kept_ptx.programs()}


@pytest.mark.parametrize("name", LABELS)
def test_direct_rewritten_and_h100_recordings_agree(name):
    expected = findings(analyze(FIXTURES / LABELS[name]["trace"]))
    if name == "race/block_reduce_temp_reuse.bug":
        # That recording puts the first call's read at the second call of the same inlined function.
        expected = ({("error", "missing-barrier", 10, 14)}, {})
    # In some schedules the crash comes before the other block has run, so its schedules are checked together.
    seeded = [["--schedules", len(SEEDS)]] if name == "race/crash" else [["--seed", seed] for seed in SEEDS]
    for options in [[], *seeded]:
        assert findings(check(name, "--emulate", *options)) == expected, options
    assert findings(check(name, "--ring-size", "1M", env=REWRITING)) == expected
