"""What the command says about a .fpt file that is cut, damaged or absurd."""
import re
import resource
import struct
import subprocess

import pytest

from helpers import labels
from helpers.command import BUILD, FIXTURES, SANITIZED, run
from helpers.traces import ALL, DATA, Trace

FILE_HEADER, CHUNK_HEADER = 16, 32
EVENTS_THAT_FILL_A_CHUNK = 35000


def capped(memory=1 << 30, seconds=3):
    """Options that end the command if it takes more. A sanitizer needs far more of both."""
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    return {} if SANITIZED else {"preexec_fn": limit}


def in_three_chunks(tmp_path, racy):
    """A chunk for each of two launches, and one for the end."""
    t = Trace()
    for line in (1, 2):
        t.launch(grid=2)
        t.store(line, DATA)
        t.store(line, DATA + 4 * (not racy), block=1)
        t.end_launch()
        for _ in range(EVENTS_THAT_FILL_A_CHUNK):
            t.event("device_sync")
    run("convert", t.save(tmp_path / "trace.jsonl"), "-o", tmp_path / "trace.fpt", status=0)
    data, ends = (tmp_path / "trace.fpt").read_bytes(), [FILE_HEADER]
    while ends[-1] < len(data):
        parts, _, index = struct.unpack_from("<QQI", data, ends[-1])
        ends.append(ends[-1] + CHUNK_HEADER + index + parts)
    assert len(ends) == 4
    return data, ends


@pytest.mark.parametrize("racy", [False, True])
def test_a_cut_trace_gives_the_findings_of_its_whole_chunks_and_never_passes(racy, tmp_path):
    data, ends = in_three_chunks(tmp_path, racy)
    assert run("analyze", "-", stdin=data).status == int(racy)
    for size in sorted({1, 7, 8, *(end + step for end in ends for step in (-1, 0, 1, CHUNK_HEADER))}):
        if size >= len(data):
            continue
        expected = [[line, line] for line in (1, 2) if racy and size >= ends[line]]
        (tmp_path / "cut.fpt").write_bytes(data[:size])
        for outcome in run("analyze", tmp_path / "cut.fpt"), run("analyze", "-", stdin=data[:size]):
            assert outcome.status == (1 if expected else 3), (size, outcome.stderr)
            assert sorted(map(labels.lines, labels.races(outcome.json))) == expected
            assert "cut short" in outcome.stdout


def test_converting_a_cut_trace_does_not_make_it_whole(tmp_path):
    data, ends = in_three_chunks(tmp_path, racy=False)
    for name in ("copy.fpt", "copy.jsonl"):
        run("convert", "-", "-o", tmp_path / name, stdin=data[:ends[2] + 5])
        assert not run("analyze", tmp_path / name, status=3).json["summary"]["complete"]


@pytest.mark.parametrize("verb", [["analyze"], ["stats"], ["convert", "-o", "-"]], ids=lambda verb: verb[0])
def test_a_flipped_bit_is_located(verb, tmp_path):
    data, ends = in_three_chunks(tmp_path, racy=True)
    for at in (9, ends[1] + 3, ends[1] + CHUNK_HEADER + 9, ends[2] - 2):
        path = tmp_path / "flipped.fpt"
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1:])
        place = re.search(r"flipped\.fpt: damaged at byte (\d+)", run(*verb, path, status=2).stderr)
        assert max(end for end in [0, *ends] if end <= at) <= int(place[1]) <= at


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"\x7fELF\x02\x01\x01" + bytes(57), "not a"), (b"\x89PNG\r\n\x1a\n" + bytes(24), "not a"),
    (b"Dear reader,\n", "not a")], ids=["empty", "program", "picture", "prose"])
def test_a_file_of_another_kind_is_named_as_such(content, cause, tmp_path):
    (tmp_path / "other.fpt").write_bytes(content)
    outcome = run("analyze", tmp_path / "other.fpt", status=2)
    assert re.search(rf"other\.fpt.*{cause}", outcome.stderr) and not outcome.raw


def hostile(kind, tmp_path):
    with open(tmp_path / "hostile.fpt", "wb") as file:
        subprocess.run([BUILD / "tests" / "damage" / "hostile", kind], stdout=file, check=True)
    return tmp_path / "hostile.fpt"


def test_the_forger_can_write_a_good_trace(tmp_path):
    assert labels.advice(run("analyze", hostile("harmless", tmp_path), status=0, **capped()).json) == {1: None}


@pytest.mark.parametrize("kind, cause", [
    ("newer", "format version 3 is newer"), ("lost-chunk", "chunk is missing"), ("absurd-grid", "a grid must be"),
    ("deep-stack", "limit of 1024 frames"), ("long-name", "cannot be decoded"), ("large-index", "limit of 16 MiB"),
    ("large-part", "limit of 16 MiB"), ("understated-part", "stated size"), ("long-pattern", "limit"),
    ("part-bomb", "cannot be decoded"), ("record-bomb", "limit")])
def test_an_absurd_trace_is_refused_in_little_time_and_memory(kind, cause, tmp_path):
    outcome = run("analyze", hostile(kind, tmp_path), status=2, **capped())
    assert re.search(rf"hostile\.fpt: .*{cause}", outcome.stderr) and not outcome.raw


def test_a_small_file_with_a_gigabyte_of_names_ends_in_a_clear_error(unsanitized, tmp_path):
    assert "out of memory" in run("analyze", hostile("index-bomb", tmp_path), status=2, **capped()).stderr


@pytest.mark.parametrize("verb", ["analyze", "stats"])
def test_the_largest_grid_and_buffers_cost_only_what_ran(verb):
    t = Trace()
    grid, huge = [2**31, 65535, 65535], 2**50
    t.alloc(DATA, huge)
    t.event("copy", stream=1, size=huge, dst=DATA + huge)
    t.launch(grid=grid, block=1024, cluster=[16, 1, 1])
    for block in (0, grid[0] * grid[1] * grid[2] - 1):
        t.store(1, DATA, mask=ALL, stride=2**31 - 4, block=block, warp=31)
    outcome = run(verb, "-", stdin=t.text().encode(), status=int(verb == "analyze"), **capped())
    assert verb == "stats" or [labels.lines(race) for race in labels.races(outcome.json)] == [[1, 1]]


@pytest.mark.parametrize("threads", [1, 4])
def test_at_any_memory_cap_the_report_is_whole_or_the_error_is_clear(unsanitized, threads, tmp_path):
    t = Trace()
    t.launch(grid=4000, block=32)
    for block in range(4000):
        t.access("reduce", 1, [DATA + (block * 32 + lane)**3 % 2**26 * 4 for lane in range(32)], "relaxed", rmw="add",
                 value=1, mask=ALL, block=block)
        t.load(2, [DATA + (block * 32 + lane + 64)**3 % 2**26 * 4 for lane in range(32)], mask=ALL, block=block)
    run("convert", t.save(tmp_path / "trace.jsonl"), "-o", tmp_path / "trace.fpt", status=0)
    command = ("analyze", "--threads", threads, tmp_path / "trace.fpt")
    whole = run(*command, status=1).raw
    outcomes = [run(*command, **capped(megabytes << 20, 30)) for megabytes in (10, 14, 20, 28, 40, 80, 160, 1024)]
    for outcome in outcomes:
        if outcome.status == 3:
            assert "out-of-memory" in [entry["reason"] for entry in outcome.json["unchecked"]]
            continue
        assert outcome.raw == whole if outcome.status == 1 else (outcome.status, outcome.raw) == (2, b"")
        assert outcome.status == 1 or "out of memory" in outcome.stderr
    assert outcomes[0].status in (2, 3) and outcomes[-1].status == 1


def test_a_full_disk_is_a_clear_error():
    with open("/dev/full", "wb") as full:
        process = subprocess.run([BUILD / "fencepost", "analyze", FIXTURES / "race" / "crash.jsonl.zst"], stdout=full,
                                 stderr=subprocess.PIPE)
    assert process.returncode == 2 and b"No space left" in process.stderr
