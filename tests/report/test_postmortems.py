import pytest

from helpers.traces import ALL, DATA, FLAG, LOCK, Trace
from reports import recording, report_of


def hung():
    trace = Trace()
    trace.alloc(DATA, 0x20000)
    trace.launch(grid=3, block=96)
    for block in (0, 1):
        trace.barrier(30, warps=[0], block=block, value=2)
    trace.barrier(30, warps=[1], mask=ALL - 1, value=2)
    for _ in range(2):
        trace.load(20, FLAG, "volatile", result=0, polls=True, warp=1)
        trace.fence(21, warp=1)
    trace.record("exit", 40, warp=2, mask=ALL)
    trace.store(10, DATA + 0x20000 - 6, block=1, warp=1, mask=0b111, stride=4)
    return trace


def test_a_hang_shows_who_waits_where(folder):
    path = folder.trace(hung(), whole=False)
    postmortem, = folder.analyze(path, status=3)["postmortems"]
    assert [postmortem[key] for key in ("error", "warps", "started", "finished")] == [None, 9, 5, 1]
    groups = {group["state"]: group for group in postmortem["unfinished"]}
    assert {state: (group["site"]["line"], group["warps"], group["threads"]) for state, group in groups.items()} == {
        "at-barrier": (30, 3, 95), "spinning": (20, 1, 1), "running": (10, 1, 3)}
    assert groups["at-barrier"]["examples"][2] == {"block": [1, 0, 0], "warp": 0, "barrier": 2}
    assert groups["spinning"]["examples"][0]["address"] == hex(FLAG)
    stray, = postmortem["outside_allocations"]
    assert (stray["address"], stray["count"], stray["site"]["thread"]) == (hex(DATA + 0x20000 - 2), 2, [33, 0, 0])
    text = folder.text(path)
    for expected in ["1 finished, 4 unfinished, 4 with no record", "kernel.cu:30: 3 warps (95 threads) waiting at",
                     f"block (0,0,0) warp 1, on global address {FLAG:#x}", "The check is incomplete."]:
        assert expected in text


def test_a_hang_shows_what_its_mbarriers_lack(folder):
    """Block 0 has finished. In the others a copy brought fewer bytes than were expected."""
    trace = Trace()
    trace.launch(grid=3, block=32)
    for block in range(3):
        def mbarrier(verb, line, address, **fields):
            trace.record(f"mbarrier_{verb}", line, address, "shared", block=block, **fields)
        for line, address, count in [(1, 0x100, 32), (2, 0x108, 1), (3, 0x110, 1)]:
            mbarrier("init", line, address, value=count)
        mbarrier("inval", 4, 0x110)
        for size in (64, 48):
            mbarrier("arrive_expect", 5, 0x108, value=64)
            trace.record("bulk_write", 6, 0x400 + 4 * size, "shared", value=size, value2=0x108, block=block)
    trace.record("exit", 7, mask=ALL)
    path = folder.trace(trace, whole=False)
    postmortem, = folder.analyze(path, status=3)["postmortems"]
    assert [(group["site"]["line"], *(group[key] for key in ("count", "arrivals", "arrivals_due", "bytes_due")),
             group["block"], group["address"]) for group in postmortem["mbarriers"]] == [
        (2, 2, 1, 0, 16, [1, 0, 0], "0x108"), (1, 2, 32, 32, 0, [1, 0, 0], "0x100")]
    assert "kernel.cu:2: 2 mbarriers initialized here, with 0 of 1 arrivals and 16 bytes still due" in folder.text(path)


def test_a_crash_shows_the_stray_access():
    postmortem, = report_of("analyze", recording("race/crash"))["postmortems"]
    assert postmortem["error"] == "CUDA_ERROR_ILLEGAL_ADDRESS"
    assert [(stray["site"]["line"], stray["address"]) for stray in postmortem["outside_allocations"]] == [(6, "0x7000")]


def first_lines(folder, trace):
    """Those of the post-mortem, which comes first."""
    return [line.strip() for line in folder.text(folder.trace(trace, whole=False)).split("\n\n")[1].splitlines()[1:]]


def contended_lock(rmw):
    trace = Trace()
    trace.alloc(LOCK, 4, name="table_lock")
    trace.launch(grid=3, block=64)
    expected = 0 if rmw == "cas" else None
    for block in (0, 1):
        trace.atomic(5, LOCK, rmw, 1, 0, expected, polls=True, block=block)
        trace.atomic(5, LOCK, rmw, 1, 1, expected, polls=True, block=2)
        if block == 0:
            trace.atomic(9, LOCK, "exch", 0, 1)
            trace.record("exit", 12, mask=ALL)
            trace.record("exit", 12, mask=ALL, warp=1)
    trace.barrier(11, warps=[1], block=2)
    return trace


@pytest.mark.parametrize("rmw", ["cas", "exch"])
@pytest.mark.parametrize("op, fate", [("exit", "exited at kernel.cu:7 without releasing it"),
                                      ("barrier", "waits at the barrier at kernel.cu:7")])
def test_a_lock_is_named_with_its_holder(folder, rmw, op, fate):
    trace = contended_lock(rmw)
    trace.record(op, 7, block=1, value=0 if op == "barrier" else None)
    lines = first_lines(folder, trace)
    assert lines[0] == ("cause: The lock 'table_lock' is held by block (1,0,0) thread (0,0,0), which took it at "
                        f"kernel.cu:5 and {fate}.")
    assert "kernel.cu:11: 1 warp (32 threads) waiting at barrier" in lines[-2:]


def test_a_lock_that_was_released_after_the_last_try_is_no_cause(folder):
    trace = contended_lock("cas")
    trace.atomic(9, LOCK, "exch", 0, 1, block=1)
    assert not any(line.startswith("cause") for line in first_lines(folder, trace))


def test_a_flag_that_nobody_wrote(folder):
    trace = Trace()
    trace.launch()
    trace.load(20, FLAG, "volatile", result=0, polls=True)
    assert first_lines(folder, trace)[0] == (f"cause: The flag at global address {FLAG:#x} has been 0 since before the "
                                             "launch: no thread that ran has written it.")


def test_a_wait_with_a_stale_parity_is_blamed_and_not_the_barrier_that_all_passed(folder):
    trace = Trace()
    trace.launch(block=64)
    trace.record("mbarrier_init", 17, 0x80, "shared", value=32)
    for turn in range(2):
        trace.barrier(21)
        trace.record("mbarrier_arrive", 24, 0x80, "shared", warp=1, mask=ALL, value=1, stride=0)
        if turn == 0:
            trace.record("mbarrier_wait", 8, 0x80, "shared", mask=ALL, result=0, stride=0)
    trace.barrier(34, warps=[1])
    lines = first_lines(folder, trace)
    assert lines[0] == ("cause: The wait at kernel.cu:8 does not end: the mbarrier initialized at kernel.cu:17 has "
                        "completed 2 phases, and the next lacks 32 of its 32 arrivals. If the wait is meant for the "
                        "last phase that completed, its parity must be 1.")
    assert lines[-1] == "kernel.cu:34: 1 warp (32 threads) waiting at barrier" and "kernel.cu:21" not in str(lines)
