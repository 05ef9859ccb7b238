"""Public Accel-Sim traces, against counts made by an independent script."""
import csv

import pytest

from helpers.command import run

COUNTERS = {"blocks": "blocks", "warps": "warps", "lines": "lines", "lanes": "lanes",
            "zero_mask_lines": "zero_mask_lines", "zero_mask_mem": "zero_mask_memory_lines",
            "mode0": "listed_addresses", "mode1": "strided_addresses", "mode2": "delta_addresses"}


@pytest.fixture
def samples(shared):
    return shared / "accelsim" / "samples"


def counts_of(launch):
    def add(key, ops, space=None):
        return sum(row[key] for row in launch["operations"] if row["op"] in ops and space in (None, row["space"]))
    counts = {column: launch["counters"][name] for column, name in COUNTERS.items()}
    groups = {f"{space}_{short}": ([op], space)
              for space in ("global", "shared", "local") for short, op in (("ld", "load"), ("st", "store"))}
    groups.update(atomic=(["atomic", "reduce"],), barrier=(["barrier"],), fence=(["fence"],))
    for column, group in groups.items():
        counts[column], counts[column + "_lanes"] = add("instructions", *group), add("lanes", *group)
    counts["fence"] += launch["counters"]["compiler_fences"]
    counts["fence_lanes"] += launch["counters"]["compiler_fence_lanes"]
    return {**counts, "stream": launch["stream"], "global_bytes": add("bytes", ["load", "store"], "global"),
            "global_sectors32": launch["sectors"], "global_unique_sectors32": launch["footprint"]["sectors"],
            "addr_sum64": launch["address_sum"]}


def test_counts_and_checksums(samples):
    with open(samples / "expected.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 78
    for row in rows:
        name = row.pop("file")
        (launch,) = run("stats", samples / name, status=3 if "trimmed" in name else 0).json["launches"]
        expected = {key: value for key, value in row.items() if key not in ("version", "sm", "layout")}
        assert {key: str(value) for key, value in counts_of(launch).items()} == expected, name


def test_only_bfs_has_races(samples):
    """Its threads set the same flags and costs with plain stores."""
    for folder in sorted(path for path in samples.iterdir() if path.is_dir()):
        run("analyze", folder, status=1 if "bfs" in folder.name else 3 if "trimmed" in folder.name else 0)


@pytest.mark.parametrize("removed", [["BAR.SYNC"], ["BAR.SYNC", "MEMBAR"]])
def test_matmul_races_without_its_barriers(removed, samples):
    lines = (samples / "v4-sm61-matmul" / "kernel-1.traceg").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if not any(opcode in line for opcode in removed))
    findings = run("analyze", "-", stdin=text.encode(), status=1).json["findings"]
    assert {(f["kind"], f["severity"], f["space"]) for f in findings} == {
        ("missing-barrier", "error", "shared"), ("undecided", "note", "shared")}


def test_streams_add_up_to_the_whole(samples):
    stats = run("stats", samples / "v5-sm75-two-streams", status=0).json
    assert [stream["stream"] for stream in stats["streams"]] == ["47005056", "47004944"]
    for key in "launches", "warps", "instructions", "lanes", "bytes", "sectors":
        assert sum(stream[key] for stream in stats["streams"]) == stats["total"][key] > 0
