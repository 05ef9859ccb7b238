"""The text report, explain, info and post-mortems."""
from helpers.command import run
from helpers.traces import ALL, DATA, FLAG, Trace
from reports import RACE, handover, racy, recording, report_of


def test_a_race_reads_like_a_diagnostic(folder):
    text = folder.text(recording("race/flag_block_fence.bug"), "--source-root", RACE)
    assert text.startswith("flag_block_fence.cu:8: error: write and read race on global memory, between two blocks "
                           "[fence-scope]\n")
    for expected in [">    8 |     *message = 42;  // RACE\n", "      7 |   if (blockIdx.x == 0) {\n", ">   18 |",
                     "after it, its warp ran: membar.cta at flag_block_fence.cu:10, st.volatile.global.u32 at",
                     "membar.gl at flag_block_fence.cu:17\n",
                     "flag_block_fence.cu:10: membar.cta has cta scope, and needs gpu",
                     "fix: Widen the fence at flag_block_fence.cu:10", "1 error, 0 warnings"]:
        assert expected in text
    assert "\x1b" not in text


def test_the_users_call_sites_are_shown_and_the_toolkits_are_not(folder):
    stack = [{"file": "include/cuda/atomic", "line": 3}, {"file": "util.cuh", "line": 7},
             {"file": "include/cub/block.cuh", "line": 9}, {"file": "main.cu", "line": 30}]
    text = folder.text(racy(stack=stack))
    assert text.startswith("util.cuh:7: error") and "called from: main.cu:30" in text and "include/" not in text


def test_explain_lists_the_epochs_of_both_warps(folder):
    trace = Trace()
    trace.launch(grid=2)
    for line in range(1, 6):
        trace.fence(line, "cta")
    trace.store(10, DATA)
    for _ in range(3):
        trace.load(11, DATA + 8)
    trace.load(20, DATA, block=1)
    path = folder.trace(trace)
    fingerprint = folder.analyze(path)["findings"][0]["fingerprint"]
    text = run("explain", path, fingerprint[:8].upper(), "--epochs", 1, status=0).stdout
    story, writer, reader = text.split("\nWarp ")
    assert "kernel.cu:10: error" in story
    assert [" ".join(line.split()) for line in writer.splitlines()[1:]] == [
        "epoch 4", "kernel.cu:5 fence lanes 00000001", "epoch 5", f"> kernel.cu:10 store lanes 00000001 {DATA:#x}",
        f"kernel.cu:11 load lanes 00000001 {DATA + 8:#x} 3 times"]
    assert "block (1,0,0)" in reader and "> kernel.cu:20" in reader
    assert "no finding and no kept fence" in run("explain", path, "xyz", status=2).stderr


def test_explain_names_the_pair_that_keeps_a_fence(folder):
    path = folder.trace(handover(1))
    text = run("explain", path, folder.analyze(path)["kept"][0]["fingerprint"], status=0).stdout
    for expected in ["kernel.cu:11: kept: fence stays at gpu scope", "needs: gpu scope: it releases", "> kernel.cu:12",
                     "kernel.cu:20: volatile read (load) by block (1,0,0) thread (32,0,0)", "> kernel.cu:20"]:
        assert expected in text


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


def test_info_lists_launches_and_what_went_unrecorded(folder):
    trace = racy("_Z5alphaPi")
    assert "Nothing went unrecorded" in run("info", folder.trace(trace), status=0).stdout
    trace.launch("beta", block=[8, 8, 1])
    trace.site("unsupported", 8, opcode="never")
    for warp in (0, 1):
        trace.record("unsupported", 9, opcode="suld.b", warp=warp)
    trace.launch("gamma", untraced="no PTX")
    trace.launch("delta", untraced="not selected", excluded=True)
    path = folder.trace(trace)
    info = run("info", "--format", "json", path, status=3).json
    assert [(launch["kernel"], launch["records"], launch["status"]) for launch in info["launches"]] == [
        ("alpha(int*)", 2, "recorded"), ("beta", 2, "recorded"), ("gamma", 0, "untraced"), ("delta", 0, "excluded")]
    assert [(entry["reason"], entry["count"]) for entry in info["unrecorded"]] == [("untraced", 1), ("unsupported", 2)]
    text = run("info", path).stdout
    assert "(8,8,1)" in text and "unrecorded: gamma: no PTX" in text and "suld.b at kernel.cu:9" in text
