"""Streams, graphs, memory, threads, devices and processes; and kernels that must run untouched."""
import pathlib
import re
import subprocess
import sys

import pytest

from helpers.command import ROOT, analyze
from programs import HERE, TOOLKIT, nvcc

ORDERS = ["nothing", "event", "wait", "callback", "pageable copy", "pool"]


@pytest.mark.parametrize("order", ORDERS)
def test_streams(record, host, order):
    recording = record(host("streams", ORDERS.index(order)))
    assert recording.races == (["cross-stream"] if order == "nothing" else [])
    assert [stream["blocking"] for stream in recording.events("stream")] == [False, False]


def test_launches_have_shapes_and_times(record, host):
    recording = record(host("several"))
    assert recording.events("header")[0]["sm"] >= 70
    assert all((launch["grid"], launch["block"]) == ([1, 1, 1], [64, 1, 1]) for launch in recording.events("launch"))
    times = [time for end in recording.events("launch_end") for time in (end.get("start_ns", 0), end["end_ns"])]
    assert len(times) == 10 and times == sorted(times) and 0 < times[-1] < 60e9


def test_allocations_and_pitched_copies(record, host):
    recording = record(host("pitched"))
    a, b, _, managed = (int(alloc["address"], 16) for alloc in recording.events("alloc"))
    assert [alloc["memory"] for alloc in recording.events("alloc")] == ["device"] * 3 + ["managed"]
    assert [(int(copy["dst"], 16) - b, int(copy["src"], 16) - a, copy["size"]) for copy in recording.events("copy")] \
        == [(0, 512, 16), (16, 1024, 16), (32, 1536, 16)]
    assert [int(free["address"], 16) for free in recording.events("free")] == [a]


def test_each_thread_has_a_default_stream_of_its_own(record, host):
    recording = record(host("threads"))
    assert recording.stdout == "4\n" and len(recording.traced) == 20 and len(recording.records()) == 80
    assert [stream["blocking"] for stream in recording.events("stream")] == [True] * 4
    assert recording.races == ["cross-stream"]


@pytest.mark.parametrize("waits", [False, True])
def test_two_devices(record, host, simulated, waits):
    recording = record(host("devices", int(waits)), TEST_DEVICES=2)
    assert recording.traced == ["fill", "increment"]
    assert [(stream["device"], stream["legacy"]) for stream in recording.events("stream")] == [(1, True)]
    assert recording.events("alloc")[-1]["memory"] == "peer"
    assert recording.races == ([] if waits else ["cross-stream"])


def test_each_process_gets_a_trace(record, host, tmp_path):
    recording = record(["sh", "-c", '"$@"; true', "sh", *host("children")])
    assert recording.stdout == "9\n" * 3
    traces = sorted(tmp_path.glob("app*.fpt"))
    assert len(traces) == 3 and all(str(trace) in recording.stderr for trace in traces)
    assert all(analyze(trace, status=0)["kernels"] for trace in traces)


@pytest.mark.parametrize("shape, output, launches", [(0, "12\n22\n32\n", 20), (1, "12\n", 12), (2, "12\n", 12)],
                         ids=["updated", "edge missing", "child"])
def test_graphs(record, host, shape, output, launches):
    recording = record(host("graph", shape))
    assert recording.stdout == output and len(recording.traced) == launches
    assert sorted(line["launch"] for line in recording.records(op="exit")) == sorted([*range(1, launches + 1)] * 2)
    assert recording.races == (["cross-stream"] if shape == 1 else [])
    assert not recording.report["unchecked"]


def test_choosing_among_replays(record, host):
    recording = record(host("graph", 2), "--launch-skip", "4", "--launch-count", "4")
    assert {line["launch"] for line in recording.records()} == {5, 6, 7, 8} and recording.verdict == 0


@pytest.mark.parametrize("skip, count, rewritten", [(4, 4, [1]), (6, 4, [1, 2]), (12, 1, [3]), (17, 9, [4])])
def test_replays_that_are_left_out_run_the_programs_own_kernels(record, host, simulated, skip, count, rewritten):
    """The last two follow changes to the executable graph, which both of its forms must have taken."""
    recording = record(host("graph", 0), "--launch-skip", skip, "--launch-count", count, TEST_TELL=1)
    assert recording.stdout == "12\n22\n32\n" and recording.verdict == 0
    assert re.findall(r"test driver: (\w+)", recording.stderr) == ["rewritten" if n // 4 in rewritten else "own"
                                                                   for n in range(20)]
    assert {line["launch"] - 1 for line in recording.records()} == set(range(20)[skip:skip + count])


def test_every_way_to_change_an_executable_graph_is_followed(toolkit):
    header = "".join(path.read_text() for folder in TOOLKIT["include"].split(";")
                     for path in pathlib.Path(folder).glob("cuda.h"))
    calls = (ROOT / "lib" / "tracer" / "preload" / "calls.h").read_text()
    changes = set(re.findall(r"CUDAAPI (cuGraphExec\w*(?:Set|Update)\w*|cuGraphNodeSetEnabled)", header))
    assert len(changes) > 10 and changes <= set(re.findall(r"(?m)^(?:CHANGE|AROUND(?=.*MIRRORED))\((\w+)", calls))


@pytest.mark.parametrize("scene", ["several", "graph"])
@pytest.mark.parametrize("refusal, why", [(1, "(CUDA_ERROR_INVALID_PTX: the test says no)"), (2, "would not launch"),
                                          (3, "--ring-size"), (4, "could not be set up")])
def test_what_the_driver_refuses_runs_untouched(record, gpu, host, simulated, scene, refusal, why):
    recording = record(host(scene), TEST_REFUSE=refusal)
    assert (recording.status, recording.stdout) == (0, gpu.run(host(scene)).stdout)
    assert recording.events("launch") and all(why in launch["untraced"] for launch in recording.events("launch"))
    assert "kernel fill is unchecked" in recording.stderr and recording.verdict == 3


def test_a_driver_that_cannot_register_the_ring_still_records(record, host, simulated):
    recording = record(host("shapes", 100), "--ring-size", "128K", TEST_REFUSE=6)
    assert (recording.stdout, recording.verdict) == ("100\n", record(host("shapes", 100)).verdict)
    assert len(recording.records(order="volatile")) == 3 * 2 * 100


def test_an_older_driver_gets_an_older_version_of_ptx(record, host, simulated):
    assert len(record(host("several"), TEST_REFUSE=5).traced) == 5


def test_a_kernel_without_ptx_is_named_with_the_flag_that_helps(record, host, simulated):
    cubin = nvcc(HERE / "kernels" / "kernels.cu", "-fatbin", "-gencode", "arch=compute_80,code=sm_90", suffix=".fatbin")
    recording = record(host("several", 0, cubin), TEST_MACHINE_CODE=host("several")[1])
    assert recording.status == 0 and recording.verdict == 3 and not recording.traced
    assert "kernel increment is unchecked: it has no PTX" in recording.stderr
    assert "-gencode arch=compute_80,code=compute_80" in recording.events("launch")[0]["untraced"]


@pytest.mark.parametrize("options", [[], ["--source", "kernels.cu"]])
def test_a_kernel_with_function_pointers_runs_untouched_and_is_timed(record, host, options):
    """Its first launch is one that the driver refuses."""
    recording = record(host("indirect"), *options)
    assert recording.stdout == "1\n0\n" and recording.traced == ["fill"] and len(recording.events("launch")) == 2
    assert "function" in recording.events("launch")[0]["untraced"] and "indirect is unchecked" in recording.stderr
    first, second = recording.events("launch_end")
    assert first.get("start_ns", 0) < first["end_ns"] <= second["start_ns"]
    assert {line["launch"] for line in recording.records()} == {2}
    assert "fencepost_timer" not in {site["function"] for site in recording.sites.values()}


def test_a_fault_in_an_untouched_kernel_is_given_to_its_launch(record, host):
    recording = record(host("indirect", 2))
    assert recording.stdout == "1\n700\n" and recording.verdict == 3
    assert recording.events("launch_end")[0]["error"] == "CUDA_ERROR_ILLEGAL_ADDRESS"


def test_a_fault_that_a_launch_call_itself_reports_is_not_lost(record, host, simulated):
    recording = record(host("indirect", 2), TEST_BLOCKING=1)
    assert any("CUDA_ERROR_ILLEGAL_ADDRESS" in gap["reason"] for gap in recording.events("gap"))


def test_a_launch_that_the_user_left_out_is_not_timed(record, host, simulated):
    recording = record(host("several"), "--kernel", "fill", TEST_TELL=1)
    assert re.findall(r"test driver: (\w+)", recording.stderr) == ["rewritten"] + ["own"] * 4


def test_an_old_gpu_is_named(record, host, simulated):
    assert "sm_61" in record(host("several"), TEST_SM=61).events("launch")[0]["untraced"]


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_nvidias_runtime_behaves_as_it_does_untraced(record, gpu, runtime):
    """On the test driver it gets as far as looking up the driver's functions, and then refuses to work."""
    program = nvcc(HERE / "kernels" / "variables.cu", "-arch=sm_90", "-cudart", runtime)
    native, recording = gpu.run([program]), record([program], "--quiet")
    assert (recording.status, recording.stdout) == (native.returncode, native.stdout)


def test_fixtures_match_their_labels(gpu, simulated):
    """A few of each kind of synchronization. The script with --simulate does them all."""
    chosen = ["race/bulk_load*", "race/cluster_shared*.bug*", "race/cooperative*.ok*", "race/spinlock*.bug*",
              "race/block_reduce_temp*.bug*", "race/crash*", "scope/atomic_ref*", "scope/system_fence_host*"]
    outcome = subprocess.run([sys.executable, HERE / "on_gpu.py", "--simulate", *(f"--only={glob}" for glob in chosen)],
                             capture_output=True, text=True)
    assert outcome.returncode == 0 and "| 9 of 9 |" in outcome.stdout, outcome.stdout + outcome.stderr
