"""What the host's calls promise, and calls that the tracer does not know."""
import sys

import pytest

from programs import HERE, TEST_DRIVER


@pytest.fixture
def scene(record, simulated):
    def play(*arguments):
        recording = record([sys.executable, "-S", "-B", HERE / "host_calls.py", *arguments])
        assert recording.status == 0, recording.stderr
        return recording
    return play


@pytest.mark.parametrize("to, source, how, expected", [
    ("device", "pageable", "sync", "wait dst+staged"), ("device", "pageable", "async", "dst"),
    ("device", "pinned", "sync", "dst+src wait"), ("device", "pinned", "async", "dst+src"),
    ("pageable", "device", "async", "src wait"), ("pinned", "device", "async", "dst+src"),
    ("device", "device", "sync", "dst+src"), ("managed", "device", "sync", "dst+src wait"),
    ("device", "fill", "sync", "dst+fills"), ("pinned", "fill", "sync", "dst+fills wait"),
    ("managed", "fill", "sync", "dst+fills wait")])
def test_how_long_a_copy_makes_the_host_wait(scene, to, source, how, expected):
    recording = scene("copy", to, source, how)
    after = recording.lines[recording.lines.index(recording.events("alloc")[-1]) + 1:-1]
    assert " ".join("wait" if line["type"] == "stream_sync" else
                    "+".join(key for key in ("dst", "src", "fills", "staged") if line.get(key))
                    for line in after) == expected


def test_only_a_free_of_plain_memory_waits(scene):
    assert [(free.get("async", False), free.get("ordered", False)) for free in scene("frees").events("free")] \
        == [(False, False), (True, False), (True, True)]


@pytest.mark.parametrize("aliased", ["apart", "aliased"])
def test_one_unmapping_covers_several_mappings(scene, aliased):
    recording = scene("mappings", aliased)
    assert sorted((free["address"], free["async"]) for free in recording.events("free")) \
        == [(alloc["address"], True) for alloc in recording.events("alloc")[-2:]]
    assert ["two addresses" in gap["reason"] for gap in recording.events("gap")] == [True] * (aliased == "aliased")


def test_a_handle_that_comes_back_is_another_event(scene):
    assert len({event["event"] for event in scene("events").events("event_record")}) == 20


def work(recording):
    """The launches and the events that are recorded, in order."""
    lines = [line for line in recording.lines if line.get("type") in ("launch", "event_record")]
    return " ".join(("dependent" if line.get("dependent") else "launch") if line["type"] == "launch" else
                    "trigger" if line.get("programmatic") else "event" for line in lines)


@pytest.mark.parametrize("attribute, expected", [(7, "launch trigger"), (12, "event launch")],
                         ids=["programmatic", "launch completion"])
def test_an_event_of_a_launch_does_not_wait_for_its_end(scene, attribute, expected):
    recording = scene("launch_event", attribute)
    assert work(recording) == expected and recording.verdict == 0


@pytest.mark.parametrize("edges, expected", [
    (["0111", "1211"], "launch dependent dependent"), (["0100", "0211"], "launch trigger launch launch"),
    (["0100", "1220"], "launch event launch")])
def test_a_graphs_edges_keep_their_ports(scene, edges, expected):
    assert expected in work(scene("graph_edges", *edges))


def test_the_tracer_is_preloaded_before_any_other_wrapper_of_dlsym(record, unsanitized):
    recording = record(["sh", "-c", 'echo "$LD_PRELOAD"'], LD_PRELOAD="libc.so.6")
    assert recording.stdout.endswith("libfencepost-tracer.so:libc.so.6\n")


@pytest.mark.parametrize("calls", ["calls", "only finds"])
@pytest.mark.parametrize("how", ["dlsym", "cuGetProcAddress", TEST_DRIVER.with_name("newer_user") / "libnewer.so"],
                         ids=["dlsym", "cuGetProcAddress", "linked"])
def test_a_newer_variant_leaves_a_gap_when_it_is_called(scene, how, calls):
    recording = scene("unknown", how, calls)
    assert recording.stdout == ("0\n" if calls == "calls" else "")
    assert ["cuCtxSynchronize" in gap["reason"] for gap in recording.events("gap")] == [True] * (calls == "calls")


@pytest.mark.parametrize("known, traced", [("known", ["wait", "set"]), ("new", ["wait"])])
def test_nothing_is_loaded_while_a_kernel_waits_for_it(scene, known, traced):
    recording = scene("waiting", known)
    assert recording.stdout == "[1, 1]\n" and recording.traced == traced
    assert ("CUDA_MODULE_LOADING=EAGER" in recording.stderr) == (known == "new")
