"""Input past a limit is refused with little time and memory."""
import gzip
import resource
import subprocess

import pytest

from helpers.command import run
from helpers.sass import DATA, Kernel

HEADER = b'{"type":"header","format":"fencepost","version":1}\n'
START = (HEADER + b'{"type":"site","id":0,"op":"load","size":4}\n'
         b'{"type":"launch","id":0,"grid":[1,1,1],"block":[32,1,1]}\n')
RECORD = b'{"launch":0,"block":0,"warp":0,"site":0,"mask":1,"global":16}\n'


def capped(memory):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    return limit


def frame(program, data):
    return subprocess.run([program("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


def refusal(data):
    return run("analyze", "-", stdin=data, status=2, preexec_fn=capped(1 << 30)).stderr


@pytest.mark.parametrize("start, filler, cause", [
    (HEADER, b"\0", ":2: the line is longer than the limit of 16 MiB"),
    (HEADER, b"\n", "decompression bomb"),
    (START, RECORD, "decompression bomb"),
    (HEADER, b'{"type":"device_sync"}\n', "decompression bomb"),
    (Kernel().head().encode(), b"0 0 0 0 0010 ffffffff 0 NOP 0 0\n", "decompression bomb"),
    (b"kernel-1.trace\n", b"k\n", "over the limit of 1048576"),
], ids=["zeros", "newlines", "records", "events", "sass", "list"])
def test_a_bomb_is_refused(start, filler, cause, program, unsanitized):
    assert cause in refusal(frame(program, start) + frame(program, filler * ((16 << 20) // len(filler))) * 1000)


def test_a_gzip_bomb_is_refused(unsanitized):
    assert "decompression bomb" in refusal(gzip.compress(HEADER) + gzip.compress(b"\n" * (16 << 20)) * 100)


def test_a_long_regular_loop_is_no_bomb(program):
    turn = RECORD * 3000
    packed = frame(program, turn)
    assert 1200 < len(turn) / len(packed) < 3000
    end = b'{"type":"launch_end","id":0}\n{"type":"end"}\n'
    run("analyze", "-", stdin=frame(program, START) + packed * 400 + frame(program, end), status=0)


def test_a_line_just_within_the_limit_is_read():
    line = b'{"type":"end","pad":"%s"}'
    run("convert", "-", "-o", "-", stdin=HEADER + line % (b"x" * ((16 << 20) - len(line) + 2)), status=0)
    run("convert", "-", "-o", "-", stdin=HEADER + line % (b"x" * ((16 << 20) - len(line) + 3)), status=2)


@pytest.mark.parametrize("line", [RECORD, b'{"type":"device_sync"}\n'])
def test_nesting(line):
    def nested(depth):
        return START + line[:-2] + b',"x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b'}\n{"type":"end"}\n'
    run("convert", "-", "-o", "-", stdin=nested(64), status=0)
    for depth in 65, 1000000:
        assert "nests more than 64" in run("convert", "-", "-o", "-", stdin=nested(depth), status=2).stderr


def test_an_absurd_grid_is_refused(unsanitized):
    assert ":3: a grid must be" in refusal(START.replace(b"[1,1,1]", b"[4000000000,4000000000,4000000000]"))
    kernel = Kernel(block_dim="(65536,65536,1)")
    assert "a block must have" in refusal(kernel.raw().encode())


def test_a_grouped_block_larger_than_memory_holds(tmp_path, unsanitized):
    kernel = Kernel()
    for warp in range(2):
        kernel.add("STG.E", [DATA + 128 * warp + lane * 7 % 32 * 4 for lane in range(32)], warp=warp)
        kernel.add("BAR.SYNC", warp=warp)
    kernel.lines *= 100000
    stats = run("stats", kernel.save(tmp_path / "kernel-1.traceg"), status=0).json["total"]
    assert (stats["sectors"], stats["barriers"]["cta"], stats["footprint"]["bytes"]) == (800000, 200000, 256)
    assert int(stats["address_sum"], 0) == 100000 * sum(range(DATA, DATA + 256, 4)) % 2**64
