"""Launches and copies: rule 8."""
import pytest

from helpers.command import run
from helpers.traces import DATA, FLAG, Trace
from verdicts import advice, launched, races

LEGACY, BLOCKING, BLOCKING_TOO, FREE_RUNNING, FREE_RUNNING_TOO = range(5)


def after_a_store(stream):
    t = Trace()
    t.alloc(FLAG)
    for other in range(1, 5):
        t.event("stream", id=other, blocking=other < FREE_RUNNING)
    t.launch("producer", stream=stream)
    t.store(1, DATA)
    return t


@pytest.mark.parametrize("first, second, ordered", [
    (FREE_RUNNING, FREE_RUNNING, True), (LEGACY, BLOCKING, True), (BLOCKING, LEGACY, True),
    (BLOCKING, BLOCKING_TOO, False), (LEGACY, FREE_RUNNING, False), (FREE_RUNNING, LEGACY, False)])
def test_streams_and_the_legacy_stream(first, second, ordered):
    t = after_a_store(first)
    t.launch("consumer", stream=second)
    t.load(2, DATA)
    assert races(t) == ["error cross-stream 1 2"] * (not ordered)


RECORD = ("event_record", {"event": 7, "stream": FREE_RUNNING})
WAIT = ("event_wait", {"event": 7, "stream": FREE_RUNNING_TOO})


@pytest.mark.parametrize("calls, ordered", [
    ([RECORD, WAIT], True), ([WAIT, RECORD], False), ([RECORD], False),
    ([RECORD, ("event_record", {"event": 7, "stream": BLOCKING}), WAIT], False),
    ([RECORD, ("event_sync", {"event": 7})], True),
    ([("stream_sync", {"stream": FREE_RUNNING})], True), ([("stream_sync", {"stream": LEGACY})], False),
    ([("device_sync", {})], True), ([("free", {"address": FLAG})], True)])
def test_events_and_host_waits(calls, ordered):
    t = after_a_store(FREE_RUNNING)
    t.end_launch()
    for call, fields in calls:
        t.event(call, **fields)
    t.launch("consumer", stream=FREE_RUNNING_TOO)
    t.load(2, DATA)
    assert races(t) == ["error cross-stream 1 2"] * (not ordered)


@pytest.mark.parametrize("end, start, expected", [("src", -8, []), ("src", -7, [1]), ("dst", 3, [1, 2]),
                                                  ("src", 4, []), ("dst", 7, [2]), ("dst", 8, [])])
def test_a_copy_races_with_a_launch_byte_for_byte(end, start, expected):
    t = after_a_store(FREE_RUNNING)
    t.load(2, DATA + 4)
    t.end_launch()
    t.event("copy", stream=LEGACY, size=8, **{end: DATA + start})
    assert races(t) == [f"error cross-stream {line}" for line in expected]


@pytest.mark.parametrize("order, clean", [("acquire", True), ("relaxed", False)])
def test_a_flag_carries_stream_order_to_another_stream(order, clean):
    t = after_a_store(FREE_RUNNING)
    t.launch("signal", stream=FREE_RUNNING)
    t.store(2, FLAG, "release", value=1)
    t.launch("consumer", stream=FREE_RUNNING_TOO)
    t.load(3, FLAG, order, result=1)
    t.load(4, DATA)
    assert races(t) == ["error cross-stream 1 4"] * (not clean)


def test_launches_do_not_share_shared_memory():
    t = after_a_store(FREE_RUNNING)
    t.store(2, 0x400, space="shared")
    t.launch("producer", stream=FREE_RUNNING_TOO)
    t.store(2, 0x400, space="shared", warp=1)
    assert races(t) == []


def test_a_failed_swap_only_reads_what_a_copy_touches():
    def against(end, result):
        t = after_a_store(FREE_RUNNING)
        t.atomic(2, FLAG, "cas", value=1, value2=0, result=result)
        t.end_launch()
        t.event("copy", stream=LEGACY, size=4, **{end: FLAG})
        return races(t)
    assert against("src", result=5) == []
    assert against("src", result=0) == against("dst", result=5) == ["error cross-stream 2"]


def signal(t, stream, order="release", value=1, flag=FLAG):
    t.launch("signal", stream=stream)
    t.store(20, flag, order, value=value)
    t.end_launch()


def wait(t, stream, order="acquire", value=1, flag=FLAG):
    t.launch("wait", stream=stream)
    t.load(30, flag, order, result=value, polls=True)
    t.end_launch()


@pytest.mark.parametrize("release, acquire, clean", [("release", "acquire", True), ("relaxed", "acquire", False),
                                                     ("release", "relaxed", False)])
@pytest.mark.parametrize("own_flag", [True, False])
def test_a_flag_orders_a_copy_after_a_launch(own_flag, release, acquire, clean):
    t = after_a_store(FREE_RUNNING)
    if own_flag:
        t.store(2, FLAG, release, value=1)
    else:
        signal(t, FREE_RUNNING, release)
    wait(t, FREE_RUNNING_TOO, acquire)
    t.event("copy", stream=FREE_RUNNING_TOO, size=4, src=DATA)
    assert races(t) == ["error cross-stream 1"] * (not clean)


def serving(rounds, early=None):
    """One launch stays resident. Each round's input comes by a copy, and flags say when it is there and when spent."""
    t = after_a_store(FREE_RUNNING)
    t.launch("server", stream=FREE_RUNNING)
    server, t.running = t.running, None
    for number in range(1, rounds + 1):
        t.event("copy", stream=FREE_RUNNING_TOO, size=4, dst=DATA + 8)
        signal(t, FREE_RUNNING_TOO, value=number)
        if number == early:
            t.load(3, DATA + 8, launch=server)
        t.load(2, FLAG, "acquire", result=number, polls=True, launch=server)
        t.load(4, DATA + 8, launch=server)
        t.store(5, FLAG + 4, "release", value=number, launch=server)
        wait(t, FREE_RUNNING_TOO, value=number, flag=FLAG + 4)
    t.running = server
    return t


@pytest.mark.parametrize("early", [None, 1, 4, 7])
def test_flags_order_each_of_many_copies(early):
    assert races(serving(7, early)) == ["error cross-stream 3"] * bool(early)


def round_trip(reply, space="global"):
    """Warp 0 writes and asks another launch, whose reply lets warp 1 read."""
    t = after_a_store(FREE_RUNNING)
    data = DATA + 8 if space == "global" else 0x400
    t.store(2, data, space=space)
    t.fence(3)
    t.store(4, FLAG, "relaxed", value=1)
    client, t.running = t.running, None
    t.launch("server", stream=FREE_RUNNING_TOO)
    t.load(5, FLAG, "acquire", result=1, polls=True)
    t.store(6, FLAG + 4, reply, value=1)
    t.end_launch()
    t.running = client
    t.load(7, FLAG + 4, "acquire", result=1, polls=True, warp=1)
    t.load(8, data, space=space, warp=1)
    return t


@pytest.mark.parametrize("space", ["global", "shared"])
def test_order_may_leave_a_launch_and_come_back(space):
    assert races(round_trip("release", space)) == []
    assert advice(round_trip("release", space)) == {}
    assert races(round_trip("relaxed", space)) == ["error missing-fence 2 8"]


@pytest.mark.parametrize("reply, status", [("release", 0), ("relaxed", 1)])
def test_shards_and_first_follow_a_round_trip(tmp_path, reply, status):
    path = round_trip(reply).save(tmp_path / "t.jsonl")
    whole = run("analyze", path, status=status)
    assert run("analyze", "--first", path, status=status).json["findings"] == whole.json["findings"]
    for count in (2, 3):
        for shard in range(count):
            (tmp_path / f"{shard}.json").write_bytes(run("analyze", path, "--shard", f"{shard}/{count}").raw)
        assert run("merge", *(tmp_path / f"{shard}.json" for shard in range(count))).raw == whole.raw


def test_a_race_within_a_launch_stands_if_no_flag_leaves_it():
    t = after_a_store(FREE_RUNNING)
    t.store(2, FLAG, "release", value=1)
    t.load(3, DATA, warp=1)
    t.launch("other", stream=FREE_RUNNING_TOO)
    t.load(4, FLAG + 4, "acquire", result=0)
    assert races(t) == ["error missing-barrier 1 3"]


@pytest.mark.parametrize("first, second, clean", [
    ({"dst": DATA}, {"dst": DATA + 60}, False), ({"src": DATA}, {"dst": DATA}, False),
    ({"dst": DATA}, {"src": DATA, "dst": FLAG}, False), ({"src": DATA}, {"src": DATA}, True),
    ({"dst": DATA}, {"dst": DATA + 64}, True)])
@pytest.mark.parametrize("waits", [True, False])
def test_two_copies_race_even_with_no_launch_beside_them(first, second, clean, waits):
    t = launched()
    t.load(1, FLAG + 128)
    t.end_launch()
    t.event("device_sync")
    t.event("copy", stream=1, size=64, **first)
    if waits:
        t.event("stream_sync", stream=1)
    t.event("copy", stream=2, size=64, **second)
    assert races(t) == ["error cross-stream"] * (not clean and not waits)


@pytest.mark.parametrize("untraced, found", [
    ((1, 2), "note undecided 1 2"), ((1,), "error cross-stream 1 2"), ((2,), "error cross-stream 1 2")])
def test_untraced_launches_could_order_two_streams_by_their_flags(untraced, found):
    t = launched(stream=1)
    t.store(1, DATA)
    for stream in untraced:
        t.launch("library", stream=stream, untraced="no PTX")
    t.launch(stream=2)
    t.load(2, DATA)
    assert races(t) == [found]


def test_a_lock_is_not_trusted_if_another_launch_opens_it():
    t = launched(stream=1)
    t.event("launch", id=9, kernel="meddler", stream=2, grid=[1], block=[1])
    for block in 0, 1:
        t.atomic(1, FLAG, "cas", 1, 0, value2=0, order="acquire", block=block)
        t.store(2, DATA, block=block)
        if not block:
            t.store(3, FLAG, "relaxed", value=0, launch=9)
    for block in 0, 1:
        t.store(4, FLAG, "release", value=0, block=block)
    assert [race.split()[0] for race in races(t) if race.endswith(" 2 2")] == ["error"]
