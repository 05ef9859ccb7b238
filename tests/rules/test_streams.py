"""Launches and copies: rule 8."""
import pytest

from helpers.traces import DATA, FLAG, Trace
from verdicts import races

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
