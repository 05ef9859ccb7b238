"""What the probe records, and what the options leave out."""
import collections

import pytest

from helpers.command import FIXTURES
from helpers.kept_ptx import Program, ptx_file
from programs import HERE, OLD_RUNTIME, TEST_DRIVER, TOOLKIT, nvcc, tool

KERNELS = HERE / "kernels"
VARIABLES = KERNELS / "variables.cu"


def per_lane(record, key):
    mask = int(record["mask"], 16)
    lanes = [lane for lane in range(32) if mask >> lane & 1]
    values = record[key]
    stride = record.get("stride", 0) if key in ("global", "shared") else 0
    return {lane: int(values[n], 16) if isinstance(values, list) else int(values, 16) + stride * (lane - lanes[0])
            for n, lane in enumerate(lanes)}


def by_thread(records, base, *keys):
    """For each thread, the address and the other keys of each of its records, in order."""
    found = collections.defaultdict(list)
    for record in records:
        for lane, address in per_lane(record, "global").items():
            found[record["block"], record["warp"] * 32 + lane].append(
                (address - base, *(per_lane(record, key)[lane] for key in keys)))
    return found


def check_shapes(recording, rounds, whole=True):
    """Each thread of `shapes` has all its records or, if not `whole`, the first so many."""
    base = int(recording.events("alloc")[0]["address"], 16)
    own = [record for record in recording.records() if record["launch"] == 1]

    def of(**site):
        return [record for record in own if site.items() <= recording.sites[record["site"]].items()]

    expected = [
        (by_thread(of(op="store", order="weak"), base), 4, 1, lambda t, n: (t,)),
        (by_thread(of(order="volatile"), base, "value"), 1, 0, lambda t, n: (64 + t * 7 % 64, n << 40 | t * t)),
        (by_thread(of(rmw="cas"), base, "value", "value2"), 3, 0, lambda t, n: (128 + t, n + 1, n))]
    for found, every, first, turn in expected:
        threads = {(block, t) for block in range(3) for t in range(first, 64, every)}
        assert set(found) == threads if whole else set(found) <= threads
        for (block, t), seen in found.items():
            wanted = [((block * 256 + turn(t, n)[0]) * 8, *turn(t, n)[1:]) for n in range(rounds)]
            assert seen == (wanted if whole else wanted[:len(seen)])


@pytest.mark.parametrize("settings", [{}, {"FENCEPOST_SEED": 5}, {"TEST_BLOCKING": 1}])
def test_every_lane_is_recorded_as_the_ring_wraps_and_stalls(record, host, settings):
    recording = record(host("shapes", 100), "--ring-size", "128K", "--threads", "3", **settings)
    assert (recording.status, recording.stdout) == (0, "100\n")
    check_shapes(recording, 100)


def test_a_store_says_whether_its_lanes_agree(record, host):
    recording = record(host("shapes", 1))
    told = [(line["launch"], line["agree"]) for line in recording.records() if "agree" in line]
    assert told == [(2, True), (2, False)]


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_fault_between_reserving_and_writing_leaves_a_true_history(record, host, simulated, steps):
    recording = record(host("crash", 2000), TEST_FAULT_AFTER=steps, FENCEPOST_SEED=steps)
    assert recording.events("launch_end")[0]["error"] == "CUDA_ERROR_ILLEGAL_ADDRESS"
    assert len(recording.records()) > 20 * steps
    check_shapes(recording, 2000, whole=False)


SPINS = ["load", "swap", "fence", "vote", "helper", "barrier"]


@pytest.mark.parametrize("build", [(), ("-G",)])
@pytest.mark.parametrize("how", SPINS[:-1])
def test_identical_turns_of_a_polling_loop_are_recorded_once(record, host, how, build):
    ptx = ptx_file(Program(KERNELS / "kernels.cu", build))
    recording = record(host("spin", SPINS.index(how), ptx))
    results = [line["result"] for line in recording.records(polls=True) if "result" in line]
    assert recording.stdout == f"{1 + (how == 'swap')}\n"
    # The compiler may peel the first turn off.
    assert results in (["0x0", "0x1"], ["0x0", "0x0", "0x1"]) and len(recording.records()) < 18
    assert bool(recording.records(op="fence")) == (how == "fence")
    last = [recording.sites[line["site"]] for line in recording.records(op="load")[-3:]]
    assert not any("polls" in site for site in last)


def test_a_vote_is_recorded_again_after_the_poll_that_ends_its_loop(record, host):
    recording = record(host("spin", SPINS.index("vote")))
    ops = [recording.sites[line["site"]]["op"] for line in recording.records()]
    last_poll = recording.records().index(recording.records(polls=True)[-1])
    assert ops[last_poll + 1] == "warp_collective" and "warp_sync" in ops[:last_poll]


def test_a_poll_beside_a_barrier_is_kept(record, host):
    recording = record(host("spin", SPINS.index("barrier")))
    assert len(recording.records(polls=True)) == len(recording.records(op="barrier")) > 3


def test_odd_launches(record, gpu, host):
    recording = record(host("odd_launches"))
    assert recording.stdout == gpu.run(host("odd_launches")).stdout == "1\n7\n"
    assert recording.traced == ["fill", "partial_copy"]
    assert {line["mask"] for line in recording.records(op="exit") if line["launch"] == 1} == {"0xffffffff", "0x1fff"}
    source = int(recording.events("alloc")[1]["address"], 16)
    read = sorted((address - source, recording.sites[line["site"]]["size"])
                  for line in recording.records(op="copy_read") for address in per_lane(line, "global").values())
    assert read == [(0, 16), (16, 8), (24, 4), (28, 1)]
    assert [line["mask"] for line in recording.records(op="copy_write")] == ["0x7"]


BUILDS = {"plain": [], "debug": ["-G"], "rdc": ["-rdc=true", "-DSEPARATE", KERNELS / "scaled.cu"]}


@pytest.mark.parametrize("build", BUILDS)
def test_variables_are_the_programs_own(record, gpu, build):
    program = gpu.build(VARIABLES, "-lineinfo", *BUILDS[build])
    recording = record([program])
    assert recording.stdout == gpu.run([program]).stdout == "1009 1009 1009 1009\n"
    assert len(recording.traced) == 4 and recording.verdict == 0
    variables = {alloc["name"]: alloc for alloc in recording.events("alloc") if "name" in alloc}
    assert {name: alloc["size"] for name, alloc in variables.items()} == {"totals": 16, "factor": 4}
    atomic = recording.records(rmw="add")[0]
    assert min(per_lane(atomic, "global").values()) == int(variables["totals"]["address"], 16)
    frame = recording.sites[atomic["site"]]["stack"][-1]
    assert (frame["file"], frame["line"]) == (str(VARIABLES), 9) and frame["text_hash"]
    in_callee = [line for line in recording.records(op="load") if "scaled" in recording.sites[line["site"]]["function"]]
    assert collections.Counter("shared" in line for line in in_callee) == {True: 1, False: 4}


def test_a_debug_build_of_the_toolkits_atomics(record, gpu):
    """They call through pointers, and their lines are those of the calls."""
    recording = record([gpu.build(FIXTURES / "race" / "mbarrier_arrive_wait.cu", "-G", "-DBUG")])
    assert recording.status == 0 and recording.traced and recording.races
    assert all(site["stack"][-1]["file"].endswith("mbarrier_arrive_wait.cu")
               for site in (recording.sites[line["site"]] for line in recording.records(op="mbarrier_arrive")))


def test_a_module_that_was_loaded_unseen_is_found_in_its_file(record, gpu, simulated):
    for options in [[], ["-rdc=true"]]:
        program = gpu.compile(FIXTURES / "race" / "inplace_stencil.cu", "-lineinfo", "-DBUG", *options)
        recording = record([program], LD_LIBRARY_PATH=f"{OLD_RUNTIME}:{TEST_DRIVER}")
        assert recording.traced and recording.races


def test_a_cubin_that_the_driver_linked_is_known_by_its_inputs(record, host):
    recording = record(host("linked"))
    assert (recording.stdout, len(recording.traced)) == ("9\n", 5)


@pytest.mark.parametrize("tensor_maps", [False, True])
def test_triton_matmul(record, gpu, host, shared, tmp_path, tensor_maps):
    if gpu.sm() != "90":
        pytest.skip("needs sm_90")
    ptx = shared / "workloads" / "ptx" / ("triton_matmul_tma.ptx" if tensor_maps else "triton_matmul.ptx")
    assert gpu.run([tool("ptxas"), "-arch=sm_90a", "-lineinfo", ptx, "-o", tmp_path / "m.cubin"]).returncode == 0
    recording = record(host("triton", int(tensor_maps), tmp_path / "m.cubin"))
    assert recording.status == 0 and recording.races == []
    assert recording.verdict == 0

    def cells(records, size):
        return {cell for line in records if line["block"] == 0 and "shared" in line
                for lane, at in per_lane(line, "shared").items()
                for cell in range(at, at + (size or per_lane(line, "value")[lane]), 16)}

    read = cells(recording.records(op="wgmma_read"), 0)
    written = cells(recording.records(op="bulk_write"), 0) | cells(recording.records(op="copy_write"), 16)
    assert len(read) == 4 * 64 * 64 * 2 // 16 and read <= written
    assert {site["stack"][0]["file"] for site in recording.sites.values() if site["stack"]} == {"triton_kernels.py"}


def test_a_wgmma_that_reads_before_its_copies_have_ended_is_a_race(record, host, shared, simulated, tmp_path):
    text = (shared / "workloads" / "ptx" / "triton_matmul.ptx").read_text()
    (tmp_path / "m.ptx").write_text(text.replace("cp.async.wait_group \t2;", ""))
    assert "async-wait" in record(host("triton", 0, tmp_path / "m.ptx")).races


def test_a_multicast_writes_to_each_block(record, gpu):
    if int(gpu.sm()) < 90:
        pytest.skip("needs sm_90")
    recording = record([gpu.build(KERNELS / "multicast.cu", "-lineinfo")])
    assert recording.stdout == "1010101 1010101\n" and recording.events("launch")[0]["cluster"] == [2, 1, 1]
    assert [(int(line["shared"], 16) >> 24, int(line["value2"], 16) >> 24, line["value"])
            for line in recording.records(op="bulk_write")] == [(0, 0, "0x80"), (1, 1, "0x80")]
    assert recording.races == [] and recording.verdict == 0


@pytest.mark.parametrize("options, traced", [
    (["--kernel", "inc*"], [0, 1, 1, 1, 1]),
    (["--kernel", "fill", "--kernel", "other"], [1, 0, 0, 0, 0]),
    (["--launch-skip", "1", "--launch-count", "2"], [0, 1, 1, 0, 0]),
    (["--kernel", "increment", "--launch-skip", "3"], [0, 0, 0, 0, 1]),
    (["--source", "kernels/*.cu"], [1, 1, 1, 1, 1]),
    (["--source", "other.cu"], [0, 0, 0, 0, 0])])
def test_choosing_launches(record, host, options, traced):
    recording = record(host("several"), *options)
    assert recording.stdout == "9\n"
    assert [not launch.get("excluded") for launch in recording.events("launch")] == traced
    assert {line["launch"] - 1 for line in recording.records()} == {n for n in range(5) if traced[n]}
    assert recording.verdict == (0 if any(traced) else 3)


def test_a_source_filter_keeps_synchronization_and_marks_the_launch(record, gpu):
    recording = record([gpu.build(VARIABLES, "-lineinfo")], "--source", "scaled.cu")
    assert [launch.get("sampled") for launch in recording.events("launch")] == [None, None, None, True]
    assert recording.records(op="barrier") and recording.records(op="load") and not recording.records(op="store")


def test_sampling_keeps_whole_lines_and_all_strong_accesses(record, host):
    recording = record(host("shapes", 2), "--sample", "2")
    kept = {at for line in recording.records(op="store", order="weak") if line["launch"] == 1
            for at in per_lane(line, "global").values()}
    assert 0 < len(kept) < 48 and set(collections.Counter(at // 128 for at in kept).values()) == {4}
    assert len(by_thread(recording.records(order="volatile"), 0)) == 3 * 64
    assert all(launch["sampled"] for launch in recording.events("launch")) and recording.verdict != 0


def test_a_size_limit_stops_the_recording_and_not_the_program(record, host):
    recording = record(host("shapes", 300), "--max-size", "4K", "--ring-size", "128K")
    assert (recording.status, recording.stdout) == (0, "300\n")
    assert "size limit" in recording.events("end")[0]["abnormal"]
    assert 4096 <= recording.path.stat().st_size < 12000 and recording.verdict == 3
    check_shapes(recording, 300, whole=False)


def test_the_cache_is_private_used_and_checked(record, host, tmp_path):
    def files():
        return {path: path.stat().st_ino for path in (tmp_path / "cache" / "fencepost").iterdir()}

    def sites(*options):
        recording = record(host("several"), *options, XDG_CACHE_HOME=tmp_path / "cache")
        assert recording.stdout == "9\n" and len(recording.records()) == 28
        return recording.sites

    first = sites("--no-cache")
    assert not (tmp_path / "cache").exists()
    assert sites() == first
    made = files()
    assert len(made) == 3
    assert all(path.stat().st_mode & 0o077 == 0 for path in [*made, tmp_path / "cache" / "fencepost"])
    assert sites() == first and files() == made
    for path in made:
        path.write_bytes(path.read_bytes().replace(b"ld.global", b"st.global"))
        assert sites() == first
    (tmp_path / "cache" / "fencepost").chmod(0o777)
    for path in files():
        path.unlink()
    assert sites() == first and not files()


def test_nvrtc_is_made_to_keep_its_ptx(record, host, gpu, tmp_path):
    libraries = TOOLKIT["libraries"]
    compiler = nvcc(KERNELS / "compile.c", "-cudart", "none", "-lnvrtc", "-Xlinker", f"-rpath={libraries}")
    cubin = tmp_path / "kernels.cubin"
    assert record([compiler, f"-arch=sm_{gpu.sm()}", cubin], LD_LIBRARY_PATH="").status == 0
    recording = record(host("several", 0, cubin))
    assert recording.stdout == "9\n" and len(recording.traced) == 5
    assert {site["stack"][0]["line"] for site in recording.sites.values() if site["op"] == "store"} == {1, 2}
