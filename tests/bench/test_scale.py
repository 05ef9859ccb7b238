"""Large launches give one report under any memory limit, number of threads and number of shards. Nothing is timed."""
import os
import subprocess

import pytest

from helpers.command import BUILD, SANITIZED, run
from test_shapes import generate, races

# With enough records to be sampled and divided. Each has its races' lines and kinds.
WORKLOADS = {
    "spmv": (70_000, []), "hash": (70_000, []), "attention": (70_000, []), "queue": (150_000, []),
    "training": (40_000, []), "blocks": (70_000, []),
    "racing": (70_000, [([11, 12], "unsynchronized"), ([12, 12], "unsynchronized")]),
    "narrow": (70_000, [([12, 12], "atomic-scope")]), "no-wait": (80_000, [([10, 11], "cross-stream")] * 2),
    "no-release": (70_000, [([15, 16], "missing-fence")]),
}


def text_of(shape, records):
    return subprocess.run([BUILD / "fencepost_workloads", shape, str(records)], capture_output=True, check=True).stdout


def save(folder, text):
    run("convert", "-", "-o", folder / "shape.fpt", stdin=text, status=0)
    return folder / "shape.fpt"


def one_report_every_way(trace, folder):
    whole = run("analyze", "--threads", 1, trace)
    for options in ["--threads", 3], ["--memory-limit", "2M"]:
        assert run("analyze", *options, trace, status=whole.status).raw == whole.raw, options
    for shard in range(3):
        limit = ["--memory-limit", "4M"] if shard == 1 else []
        run("analyze", "--shard", f"{shard}/3", *limit, trace, "-o", folder / f"{shard}.json")
    assert run("merge", *(folder / f"{shard}.json" for shard in range(3)), status=whole.status).raw == whole.raw
    return whole.json


@pytest.mark.parametrize("shape", WORKLOADS)
def test_workloads(shape, tmp_path):
    records, expected = WORKLOADS[shape]
    report = one_report_every_way(save(tmp_path, text_of(shape, records)), tmp_path)
    assert [lines for lines, _ in races(report)] == [lines for lines, _ in expected] and not report["unchecked"]
    assert all(kind in finding["kinds"] for (_, kind), finding in zip(expected, report["findings"]))


@pytest.mark.parametrize("shape", ["look-back", "grid-barrier", "split-k", "pipeline", "locks", "in-place"])
def test_shapes_with_one_record_missing(shape, tmp_path):
    site = {"look-back": 4, "grid-barrier": 8, "split-k": 2, "pipeline": 4, "locks": 1, "in-place": 2}[shape]
    lines = run("convert", generate(tmp_path, shape, 70_000), "-o", "-", status=0).raw.splitlines(keepends=True)
    del lines[[i for i, line in enumerate(lines) if b'"site":%d,' % site in line][-51]]
    assert races(one_report_every_way(save(tmp_path, b"".join(lines)), tmp_path))


def test_a_race_that_a_sample_misses_is_found_beside_those_that_it_shows(tmp_path):
    """The last block also stores to the histogram's input, which the first block read."""
    lines = text_of("racing", 70_000).splitlines(keepends=True)
    first_load = next(line for line in lines if b'"site":0,' in line)
    last = max(i for i, line in enumerate(lines) if b'"site":2,' in line)
    start = lines[last][:lines[last].index(b',"site"')]
    lines.insert(last, start + first_load[first_load.index(b',"site"'):].replace(b'"site":0', b'"site":2'))
    report = one_report_every_way(save(tmp_path, b"".join(lines)), tmp_path)
    assert [lines for lines, _ in races(report)] == [[10, 12], [11, 12], [12, 12]]
    assert [finding["count"] for finding in report["findings"] if finding["accesses"][0]["line"] == 10] == [32]


def test_shards_each_find_a_part_of_one_launch(tmp_path):
    """Its volatile stores are only warnings, so that no sample settles them."""
    weak = b'"op":"store","size":4,"order":"weak"'
    text = text_of("racing", 70_000).replace(weak, weak.replace(b'"weak"', b'"volatile","scope":"sys"'))
    trace = save(tmp_path, text.replace(b'"site":1,', b'"site":2,'))
    count = run("analyze", trace).json["findings"][0]["count"]
    parts = [run("analyze", "--shard", f"{shard}/3", trace).json["findings"][0]["count"] for shard in range(3)]
    assert sum(parts) == count and max(parts) < count / 2


@pytest.mark.parametrize("shape", ["hash", "embedding", "queue", "training"])
def test_statistics_are_the_same_under_any_limit(shape, tmp_path):
    trace = save(tmp_path, text_of(shape, 70_000))
    assert run("stats", "--memory-limit", "2M", trace, status=0).raw == run("stats", "--threads", 1, trace).raw


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory counts, and it replaces the heap that is measured")
def test_the_limit_holds_where_the_launch_must_be_held_whole(tmp_path, program):
    trace = generate(tmp_path, "locks", 1_000_000)
    peaks = []
    for limit in "4G", "48M":
        subprocess.run([program("time"), "-f", "%M", "-o", tmp_path / "peak", BUILD / "fencepost", "analyze",
                        "--memory-limit", limit, trace, "-o", tmp_path / limit], check=True)
        peaks.append(int((tmp_path / "peak").read_text()) / 1024)
    assert peaks[1] < 0.7 * peaks[0] and (tmp_path / "4G").read_bytes() == (tmp_path / "48M").read_bytes()


@pytest.mark.skipif(SANITIZED, reason="a sanitizer replaces the heap that is measured")
def test_a_launch_that_cannot_fit_is_named_and_the_rest_stands(tmp_path):
    traces = generate(tmp_path, "locks", 400_000), generate(tmp_path, "all-racing", 100)
    no_room = {**os.environ, "TMPDIR": str(tmp_path / "none")}
    outcome = run("analyze", "--memory-limit", "8M", *traces, env=no_room, status=1)
    assert races(outcome.json) == races(run("analyze", traces[1]).json)
    assert [(entry["reason"], entry["launch"]) for entry in outcome.json["unchecked"]] == [("out-of-memory", 0)]
    run("analyze", "--memory-limit", "8M", traces[0], env=no_room, status=3)
    assert "memory limit" in run("stats", "--memory-limit", "1M", traces[0], env=no_room, status=2).stderr


@pytest.mark.parametrize("size, status", [("512M", 0), ("1.5gib", 0), ("4 GB", 0), ("1000000000", 0), ("0", 2),
                                          ("-1G", 2), ("4X", 2), ("", 2), ("1e9", 2), ("G", 2)])
def test_sizes(size, status, tmp_path):
    run("analyze", "--memory-limit", size, generate(tmp_path, "radix", 100), status=status)
