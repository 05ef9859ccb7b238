"""The text report, and info."""
from helpers.command import run
from helpers.traces import DATA, Trace
from reports import RACE, add_race, handover, racy, recording


def test_a_race_reads_like_a_diagnostic(folder):
    text = folder.text(recording("race/flag_block_fence.bug"), "--source-root", RACE)
    assert text.splitlines()[2] == ("flag_block_fence.cu:8: error: write and read race on global memory, between two "
                                    "blocks [fence-scope]")
    for expected in [">    8 |     *message = 42;  // RACE\n", "      7 |   if (blockIdx.x == 0) {\n", ">   18 |",
                     "after it, its warp ran: membar.cta at flag_block_fence.cu:10, st.volatile.global.u32 at",
                     "membar.gl at flag_block_fence.cu:17\n",
                     "flag_block_fence.cu:10: membar.cta has cta scope, and needs gpu",
                     "fix: Widen the fence at flag_block_fence.cu:10", "1 error, 0 warnings"]:
        assert expected in text
    assert "\x1b" not in text and "epoch" not in text


def test_the_users_call_sites_are_shown_and_the_toolkits_are_not(folder):
    stack = [{"file": "include/cuda/atomic", "line": 3}, {"file": "util.cuh", "line": 7},
             {"file": "include/cub/block.cuh", "line": 9}, {"file": "main.cu", "line": 30}]
    text = folder.text(racy(stack=stack))
    assert "\nutil.cuh:7: error" in text and "called from: main.cu:30" in text and "include/" not in text


def test_kernels_have_short_names_and_paths_are_relative_to_the_project(folder):
    trace = racy("_ZN2ns4scanIiEEvPT_", f"{folder.path}/src/scan.cu")
    trace.launch("_Z4gemmI" + "N7cutlass6layout8RowMajorE" * 4 + "Evv", grid=2)
    add_race(trace, 30, 40)
    trace.launch("_ZN8__main__7reverseB2v1B6cw51cXEi", grid=2)
    add_race(trace, 50, 60)
    text = folder.text(trace, cwd=folder.path)
    assert " in __main__::reverse\n" in text
    assert "\nsrc/scan.cu:10: error" in text and " in ns::scan<int>\n" in text and " in gemm<...>\n" in text


def test_repeats_get_a_line_each(folder):
    trace = Trace()
    trace.launch(grid=2)
    for line in range(1, 11):
        trace.store(line, DATA)
    for line in range(21, 26):
        trace.load(line, DATA, block=1)
    counts = [(text.count(": error: "), text.count("fingerprint:"))
              for text in (folder.text(trace, *limit) for limit in ([], ["--print-limit", 40], ["--print-limit", 0]))]
    assert counts == [(50, 20), (50, 30), (50, 50)]


def test_the_fences_that_must_stay_are_named_with_a_command_that_works(folder):
    line, = (line for line in folder.text(handover(1)).splitlines() if "must stay" in line)
    assert line.startswith("2 fences must stay: kernel.cu:11, kernel.cu:21. To see why: fencepost explain ")
    assert "kernel.cu:11: kept" in run(*line.split("fencepost ")[-1].split(), status=0).stdout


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
