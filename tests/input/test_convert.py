"""Round trips, and what convert does to files."""
import os
import resource
import signal

import pytest

from helpers.command import FIXTURES, analyze, run
from helpers.jsonl import by_warp, dump, events, parse, records
from helpers.traces import DATA, FLAG, Trace


@pytest.fixture
def trace(tmp_path):
    t = Trace()
    t.launch()
    for i in range(3000):
        t.store(1, DATA + i * i * 4)
    return t.save(tmp_path / "in.jsonl")


def test_a_round_trip_changes_no_finding(tmp_path):
    recordings = sorted(FIXTURES.glob("*/*.jsonl.zst"))
    assert len(recordings) > 50
    for recording in recordings:
        run("convert", recording, "-o", tmp_path / "a.fpt")
        run("convert", tmp_path / "a.fpt", "-o", tmp_path / "b.jsonl")
        assert analyze(tmp_path / "b.jsonl")["findings"] == analyze(recording)["findings"], recording


@pytest.mark.parametrize("order", [[0, 1, 0, 1], [1, 1, 0, 0], [0, 1, 0, "end 0", 3, 1, 3], [2, 0]])
def test_strong_accesses_of_overlapping_launches_keep_their_order(order, tmp_path):
    t = Trace()
    for launch in range(4):
        t.event("launch", id=launch, kernel="k", stream=launch + 1, grid=[1, 1, 1], block=[32, 1, 1])
    for value, launch in enumerate(order):
        if launch == "end 0":
            t.event("launch_end", id=0)
        else:
            t.store(1, FLAG, "relaxed", value=value, launch=launch)
    t.load(2, DATA, launch=2)
    t.save(tmp_path / "in.jsonl")
    run("convert", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", status=0)
    lines = dump(tmp_path / "out.jsonl")
    assert [record["launch"] for record in records(lines) if "value" in record] == [x for x in order if x != "end 0"]
    assert len(events(lines, "launch_end")) == order.count("end 0")


def test_binary_through_pipes(trace):
    binary = run("convert", trace, "--format", "fpt", "-o", "-", status=0).raw
    assert by_warp(dump("-", stdin=binary)).keys() == {(0, 0, 0)}
    assert [r["global"] for r in records(dump("-", stdin=binary))] == [
        r["global"] for r in records(parse(trace.read_text()))]


def test_a_cut_trace_stays_cut(trace, tmp_path):
    trace.write_bytes(trace.read_bytes()[:-100])
    for source, target in ("in.jsonl", "a.fpt"), ("a.fpt", "b.fpt"), ("b.fpt", "c.jsonl"):
        assert "cut short" in run("convert", tmp_path / source, "-o", tmp_path / target, status=3).stderr
        run("analyze", tmp_path / target, status=3)


def test_damage_is_not_copied(trace, tmp_path):
    binary = bytearray(run("convert", trace, "--format", "fpt", "-o", "-").raw)
    binary[-20] ^= 1
    (tmp_path / "bad.fpt").write_bytes(binary)
    for name in "out.fpt", "out.jsonl":
        run("convert", tmp_path / "bad.fpt", "-o", tmp_path / name, status=2)
        assert not (tmp_path / name).exists()


def test_failure_leaves_the_earlier_file(trace, tmp_path):
    trace.write_text(trace.read_text().replace('"end"', '"finish"'))
    (tmp_path / "out.fpt").write_text("earlier")
    run("convert", trace, "-o", tmp_path / "out.fpt", status=2)
    assert (tmp_path / "out.fpt").read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["in.jsonl", "out.fpt"]


def test_the_input_is_never_the_output(trace, tmp_path):
    before = trace.read_bytes()
    (tmp_path / "link.fpt").symlink_to(trace)
    for output in trace, tmp_path / "link.fpt":
        assert "is the input too" in run("convert", trace, "-o", output, status=2).stderr
    assert trace.read_bytes() == before


def test_replacing_keeps_links_and_permissions(trace, tmp_path):
    (tmp_path / "real.jsonl").touch(0o600)
    (tmp_path / "link.jsonl").symlink_to("real.jsonl")
    run("convert", trace, "-o", tmp_path / "link.jsonl", status=0)
    assert (tmp_path / "link.jsonl").is_symlink() and (tmp_path / "real.jsonl").stat().st_mode & 0o777 == 0o600
    assert dump(tmp_path / "real.jsonl") == dump(trace)


@pytest.mark.parametrize("room, failing", [(100, "temporary file"), (100000, "out.jsonl")])
def test_no_room_is_a_clear_error(room, failing, trace, tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    (tmp_path / "out.jsonl").write_text("earlier")
    message = run("convert", trace, "-o", tmp_path / "out.jsonl", status=2, preexec_fn=limit).stderr
    assert failing in message and "File too large" in message
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("format", ["fpt", "jsonl"])
def test_a_full_device_is_a_clear_error(format, trace):
    assert "No space left" in run("convert", trace, "--format", format, "-o", "/dev/full", status=2).stderr


def test_bad_usage(trace, tmp_path):
    assert "-o FILE" in run("convert", trace, status=2).stderr
    assert "uncompressed" in run("convert", trace, "-o", tmp_path / "a.jsonl.zst", status=2).stderr
    assert "No such file" in run("convert", trace, "-o", tmp_path / "none" / "a.fpt", status=2).stderr
    assert "No such file" in run("convert", tmp_path / "none", "-o", "-", status=2).stderr
    assert "TMPDIR" in run("convert", trace, "-o", "-", env={"TMPDIR": str(tmp_path / "none")}, status=2).stderr
