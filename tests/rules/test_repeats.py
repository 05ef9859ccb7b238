"""Work that is skipped because it repeats what was checked: it must hide nothing."""
import pytest

from helpers import labels
from helpers.command import analyze, run
from helpers.traces import ALL, DATA, Trace
from verdicts import faults, races

REPEATS = 40


def repeat(t, **launch):
    for _ in range(REPEATS):
        t.launch(**launch)
        t.store(1, DATA, mask=ALL, stride=4)
        t.store(2, 128, space="shared")
    t.end_launch()


@pytest.mark.parametrize("freed", [False, True])
def test_a_clean_launch_is_not_clean_again_once_its_memory_is_freed(freed):
    t = Trace(version=2, all_allocations=True)
    t.alloc(DATA)
    repeat(t)
    if freed:
        t.event("free", address=DATA)
    repeat(t)
    assert faults(t) == ["error use-after-free 1"] * freed


@pytest.mark.parametrize("shared_bytes, wrong", [(256, False), (128, True)])
def test_nor_with_less_shared_memory(shared_bytes, wrong):
    t = Trace(version=2)
    for size in 256, shared_bytes:
        repeat(t, shared_known=True, shared_start=0, shared_bytes=size)
    assert faults(t) == ["error out-of-bounds 2"] * wrong


@pytest.mark.parametrize("waits", [False, True])
def test_nor_beside_itself_on_another_stream(waits):
    t = Trace()
    repeat(t, stream=1)
    if waits:
        t.event("device_sync")
    repeat(t, stream=2)
    assert races(t) == ["error cross-stream 1 1"] * (not waits)


def test_damage_to_the_last_repeat_is_noticed(tmp_path):
    t = Trace()
    repeat(t)
    run("convert", t.save(tmp_path / "trace.jsonl"), "-o", tmp_path / "trace.fpt", status=0)
    data = bytearray((tmp_path / "trace.fpt").read_bytes())
    data[-1] ^= 1
    assert "damaged" in run("analyze", "--threads", 1, "-", stdin=bytes(data), status=2).stderr


@pytest.mark.parametrize("last_block_is_weak", [False, True])
def test_a_warning_from_a_sample_does_not_hide_an_error_between_the_same_lines(last_block_is_weak):
    blocks = 1 << 14
    t = Trace()
    t.launch(grid=blocks)
    for block in range(blocks):
        order = "weak" if last_block_is_weak and block == blocks - 1 else "volatile"
        t.store(1, 0, order, space="shared", block=block, value=1 if order == "volatile" else None)
        t.load(2, 0, "volatile", space="shared", block=block, warp=1, result=1)
        t.load(3, DATA, block=block)
    [race] = labels.races(analyze("-", stdin=t.text().encode()))
    assert (labels.lines(race), race["severity"]) == ([1, 2], "error" if last_block_is_weak else "warning")
    assert race["partly_counted"]
