"""Streams, graphs, memory, threads, devices and processes; and kernels that must run untouched."""
import subprocess
import sys

import pytest

from helpers.command import analyze
from programs import HERE, nvcc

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
    recording = record(host("devices", int(waits)), SIM_DEVICES=2)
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


@pytest.mark.parametrize("scene", ["several", "graph"])
@pytest.mark.parametrize("refusal, why", [(1, "(CUDA_ERROR_INVALID_PTX: the test says no)"), (2, "would not launch"),
                                          (3, "--ring-size"), (4, "could not be set up")])
def test_what_the_driver_refuses_runs_untouched(record, gpu, host, simulated, scene, refusal, why):
    recording = record(host(scene), SIM_REFUSE=refusal)
    assert (recording.status, recording.stdout) == (0, gpu.run(host(scene)).stdout)
    assert recording.events("launch") and all(why in launch["untraced"] for launch in recording.events("launch"))
    assert "kernel fill is unchecked" in recording.stderr and recording.verdict == 3


def test_an_older_driver_gets_an_older_version_of_ptx(record, host, simulated):
    assert len(record(host("several"), SIM_REFUSE=5).traced) == 5


def test_a_kernel_without_ptx_is_named_with_the_flag_that_helps(record, host, simulated):
    cubin = nvcc(HERE / "kernels" / "kernels.cu", "-fatbin", "-gencode", "arch=compute_90,code=sm_90", suffix=".fatbin")
    recording = record(host("several", 0, cubin))
    assert recording.status == 0 and recording.verdict == 3 and not recording.traced
    assert "kernel increment is unchecked: it has no PTX" in recording.stderr
    assert "-gencode arch=compute_90,code=compute_90" in recording.events("launch")[0]["untraced"]


def test_a_kernel_with_function_pointers_runs_untouched(record, host):
    recording = record(host("indirect"))
    assert recording.traced == ["fill"] and "function" in recording.events("launch")[0]["untraced"]


def test_an_old_gpu_is_named(record, host, simulated):
    assert "sm_61" in record(host("several"), SIM_SM=61).events("launch")[0]["untraced"]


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
