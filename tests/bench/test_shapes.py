"""The benchmark's shapes, at sizes that reach the threaded and the large-scale paths. Nothing here is timed."""
import subprocess

import pytest

from helpers.command import BUILD, analyze, run

CLEAN = {"tiled-blocks": 200_000, "tiled-loops": 200_000, "tiled-launches": 600_000, "in-place": 200_000,
         "pipeline": 20_000, "scatter": 40_000, "streams": 8_000, "ticket": 6_000, "look-back": 80_000,
         "locks": 100_000, "one-lock": 100_000, "lock-queues": 80_000, "grid-barrier": 80_000,
         "levels": 20_000, "halo": 20_000, "split-k": 40_000, "radix": 20_000}
RACY = {"all-racing": (6_000, "unsynchronized", [[1, 2], [2, 2]]),
        "racing-streams": (4_000, "cross-stream", [[2, 3], [3, 3]])}


def generate(folder, shape, records, seed=1):
    trace = folder / f"{shape}-{seed}.fpt"
    with trace.open("wb") as out:
        subprocess.run([BUILD / "fencepost_generate", shape, str(records), str(seed)], stdout=out, check=True)
    return trace


def races(report):
    return sorted((sorted(a["line"] for a in f["accesses"]), f["kind"]) for f in report["findings"]
                  if f["category"] == "race")


def report_for_any_thread_count(trace, status):
    alone = run("analyze", "--threads", 1, trace, status=status)
    assert run("analyze", "--threads", 3, trace, status=status).raw == alone.raw
    return alone.json


@pytest.mark.parametrize("shape", CLEAN)
def test_correct_shapes_have_no_race_and_no_fence_to_spare(tmp_path, shape):
    assert report_for_any_thread_count(generate(tmp_path, shape, CLEAN[shape]), 0)["findings"] == []


@pytest.mark.parametrize("shape", RACY)
def test_racy_shapes_give_their_races(tmp_path, shape):
    records, kind, lines = RACY[shape]
    assert races(report_for_any_thread_count(generate(tmp_path, shape, records), 1)) == [(pair, kind) for pair in lines]


def without_last(trace, site):
    """The trace as text, less the last record but 50 of a site, numbered from 0."""
    lines = run("convert", trace, "-o", "-", status=0).raw.splitlines(keepends=True)
    del lines[[i for i, line in enumerate(lines) if b'"site":%d,' % site in line][-51]]
    return b"".join(lines)


@pytest.mark.parametrize("shape, site, lines", [
    ("ticket", 1, [1, 6]), ("look-back", 4, [3, 4]), ("locks", 1, [3, 4]), ("one-lock", 1, [3, 4]),
    ("lock-queues", 1, [3, 4]), ("grid-barrier", 8, [1, 3]), ("in-place", 2, [1, 2]), ("split-k", 2, [4, 5]),
    ("pipeline", 4, [4, 7]),
])
def test_one_missing_record_among_many_is_found(tmp_path, shape, site, lines):
    report = analyze("-", stdin=without_last(generate(tmp_path, shape, CLEAN[shape]), site))
    assert lines in [pair for pair, _ in races(report)]


def test_a_seed_fixes_the_trace(tmp_path):
    first, other = (generate(tmp_path, "locks", 1000, seed).read_bytes() for seed in (7, 8))
    assert generate(tmp_path, "locks", 1000, 7).read_bytes() == first != other


def test_regular_kernels_take_under_a_byte_a_record(tmp_path):
    assert generate(tmp_path, "tiled-blocks", 1_000_000).stat().st_size < 100_000
