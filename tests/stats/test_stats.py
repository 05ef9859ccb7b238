"""Each statistic, on a trace small enough to count in one's head."""
import pytest

from helpers.command import run
from helpers.traces import ALL, DATA, FLAG, LOCK, Trace


def stats(t, *options, status=0):
    return run("stats", *options, "-", stdin=t.text().encode(), status=status).json


def started(**launch):
    t = Trace()
    t.launch(**launch)
    return t


def buckets(histogram):
    return {(bucket["from"], bucket["to"]): bucket["count"] for bucket in histogram}


def test_operations_fences_and_barriers():
    t = started()
    t.load(1, DATA, mask=ALL, stride=8, size=8)
    t.atomic(2, FLAG, "add", 1, [0, 1], mask=3, scope="cta")
    t.record("bulk_read", 3, DATA + 4096, value=512)
    t.fence(4, scope="sys")
    t.barrier(5)
    t.record("warp_sync", 6, mask=ALL, value=ALL)
    total = stats(t)["total"]
    assert [tuple(row.values()) for row in total["operations"]] == [
        ("load", "global", None, 1, 32, 256), ("atomic", "global", "cta", 1, 2, 8), ("fence", None, "sys", 1, 1, 0),
        ("barrier", None, None, 2, 64, 0), ("warp_sync", None, None, 1, 32, 0),
        ("bulk_read", "global", None, 1, 1, 512)]
    assert total["fences"] == {"cta": 0, "cluster": 0, "gpu": 0, "sys": 1}
    assert total["barriers"] == {"warp": 1, "cta": 2, "cluster": 0}
    assert (total["instructions"], total["bytes"], total["global_requests"], total["sectors"]) == (7, 776, 3, 25)


@pytest.mark.parametrize("offset, stride, size, sectors", [
    (0, 4, 4, 4), (4, 4, 4, 5), (0, 0, 4, 1), (0, 8, 4, 8), (0, 128, 4, 32), (0, 16, 16, 16), (124, -4, 4, 4),
    (0, 1, 1, 1)])
def test_sectors_per_request(offset, stride, size, sectors):
    t = started()
    t.load(1, DATA + offset, mask=ALL, stride=stride, size=size)
    assert stats(t)["total"]["sectors_per_request"] == sectors


@pytest.mark.parametrize("stride, size, conflicts", [
    (4, 4, 0), (0, 4, 0), (8, 4, 1), (128, 4, 31), (132, 4, 0), (1, 1, 0), (8, 8, 0), (16, 8, 2), (16, 16, 0),
    (128, 16, 28)])
def test_bank_conflicts(stride, size, conflicts):
    t = started()
    t.load(1, 0, space="shared", mask=ALL, stride=stride, size=size)
    assert stats(t)["lines"][0]["bank_conflicts"] == conflicts


def test_sharing_is_by_word_and_within_a_launch():
    t = Trace()
    for _ in range(2):
        t.launch(grid=2)
        for block in range(2):
            t.store(1, DATA + 4 * block, block=block)
            t.load(2, DATA + 8, block=block)
        t.store(3, DATA + 12)
        t.load(4, DATA + 12, block=1)
    result = stats(t)
    assert result["launches"][0]["sharing"] == {"private_bytes": 8, "read_only_bytes": 4, "shared_bytes": 4,
                                                "private": 0.5, "read_only": 0.25, "shared": 0.25}
    assert result["total"]["footprint"] == {"sectors": 1, "bytes": 16, "written_bytes": 12}
    assert result["kernels"][0]["sharing"]["private_bytes"] == 16


def test_reuse_distance_counts_distinct_lines():
    t = started()
    for line in 0, 0, 1, 2, 1, 2, 0:
        t.load(1, DATA + 128 * line)
    total = stats(t)["total"]
    assert total["first_uses"] == 3 and buckets(total["reuse_distance"]) == {(0, 0): 1, (1, 1): 2, (2, 3): 1}


def test_epochs():
    t = started()
    for _ in range(4):
        t.load(1, DATA)
    t.barrier(2)
    t.load(1, DATA)
    t.fence(3)
    total = stats(t)["total"]
    assert [total["epochs_per_warp"][key] for key in ("min", "mean", "max")] == [2, 2.5, 3]
    assert buckets(total["epoch_length"]) == {(0, 0): 3, (1, 1): 1, (4, 7): 1}


def test_polls_and_contention():
    t = started(grid=3)
    for result in 0, 0, 0, 0, 1:
        t.load(1, FLAG, "acquire", result=result)
    for block, results in enumerate([[0, 0], [1, 1, 0]]):
        for result in results:
            t.atomic(2, LOCK, "cas", 1, result, value2=0, block=block + 1)
    t.load(3, DATA, "volatile", result=0)
    t.load(4, FLAG + 4, "relaxed", result=1, polls=True)
    result = stats(t)
    assert [buckets(line["polls"]) for line in result["lines"]] == [
        {(4, 7): 1}, {(0, 0): 2, (2, 3): 1}, {}, {(0, 0): 1}]
    assert [(c["address"], c["accesses"], c["blocks"], c["line"]) for c in result["total"]["contended"]] == [
        (hex(LOCK), 5, 2, 2)]


def test_the_dram_model_is_named_and_can_be_set():
    t = started()
    for offset in 0, 128, 256, 512, 1024, 0:
        t.load(1, DATA + offset)
    result = stats(t, "--dram", "channels=2,banks=2,interleave=128,row=256")
    assert "model" in result["dram_model"]["description"] and result["dram_model"]["row"] == 256
    assert result["total"]["dram"] == {"accesses": 6, "row_activations": 5, "row_locality": 1.2, "by_channel": [5, 1],
                                       "by_bank": [[4, 1], [1, 0]]}
    for bad in "channels=0", "row=100", "rows=128", "banks=2x", "":
        assert "--dram" in run("stats", "--dram", bad, "-", status=2).stderr


def timed():
    t = Trace()
    for kernel, stream, start, end in ("a", 1, 0, 100), ("b", 2**63, 60, 150), ("a", 1, 140, 200), ("a", 1, 300, 310):
        t.launch(kernel, stream=stream)
        t.store(1, DATA + start * 4)
        t.end_launch(start_ns=hex(2**61 + start), end_ns=hex(2**61 + end), counters={"polls_dropped": 2})
    t.event("copy", stream=3, size=64, dst=DATA)
    return t


def test_times_and_overlap():
    result = stats(timed())
    assert result["total"]["time"] == {"start_ns": 0, "end_ns": 310, "busy_ns": 210, "overlap_ns": 50}
    assert [(s["stream"], s["launches"], s["copied_bytes"], s["time"] and s["time"]["busy_ns"])
            for s in result["streams"]] == [("1", 3, 0, 170), (str(2**63), 1, 0, 90), ("3", 0, 64, None)]
    assert result["launches"][1]["time"] == {"start_ns": 60, "end_ns": 150}
    assert result["total"]["counters"] == {"polls_dropped": 8}


def test_selecting():
    for options, launches in (["--stream", 2**63], [1]), (["--kernel", "a"], [0, 2, 3]), (["--launch", "2-"], [2, 3]):
        result = stats(timed(), *options)
        assert [launch["launch"] for launch in result["launches"]] == launches
        assert result["total"]["instructions"] == result["lines"][0]["instructions"] == len(launches)
    assert {"streams", "kernels", "launches", "lines"} & stats(timed(), "--by", "line").keys() == {"lines"}
    assert "no launch matches" in run("stats", "--stream", 9, "-", stdin=timed().text().encode(), status=2).stderr


def test_a_cut_trace_says_so():
    t = started()
    t.load(1, DATA)
    outcome = run("stats", "-", stdin=t.text(whole=False).encode(), status=3)
    assert outcome.json["total"]["instructions"] == 1 and outcome.json["unrecorded"] and "incomplete" in outcome.stderr


def test_one_line_has_every_statistic():
    t = Trace(file="/src/scan.cu")
    t.launch(grid=2)
    for block in range(2):
        t.load(7, DATA, mask=ALL, stride=4, block=block)
        t.atomic(8, FLAG, "add", 1, block, block=block)
    total = stats(t, "--line", "scan.cu:7")["total"]
    assert (total["instructions"], total["footprint"]["bytes"], total["sharing"]["read_only"]) == (2, 128, 1)
    assert total["contended"] == [] and sum(total["dram"]["by_channel"]) == 8
    assert stats(t, "--line", "/src/scan.cu:8")["total"]["contended"][0]["accesses"] == 2
    assert "nothing ran" in run("stats", "--line", "can.cu:7", "-", stdin=t.text().encode(), status=2).stderr
