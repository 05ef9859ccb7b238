"""Programmatic dependent launch."""
import pytest

from helpers.traces import ALL, DATA, FLAG
from verdicts import advice, launched, races

RACE = ["error cross-stream 1 2"]


def primary(trigger=True):
    t = launched(kernel="primary", grid=1, stream=1)
    if trigger:
        t.record("dependent_trigger", 10)
    return t


def dependent(t, kernel="dependent", **launch):
    t.launch(kernel, **{"stream": 1, "dependent": True, **launch})


def wait(t, **fields):
    t.record("dependent_wait", 11, **fields)


@pytest.mark.parametrize("trigger", [True, False])
@pytest.mark.parametrize("waits", ["before", "after", "never"])
def test_a_write_is_visible_only_after_the_wait(waits, trigger):
    t = primary(trigger)
    t.store(1, DATA)
    dependent(t)
    if waits == "before":
        wait(t)
    t.load(2, DATA)
    if waits == "after":
        wait(t)
    assert races(t) == RACE * (waits != "before")


@pytest.mark.parametrize("barrier", [True, False])
def test_a_wait_counts_for_its_own_thread_and_those_that_it_orders(barrier):
    t = primary()
    t.store(1, DATA)
    dependent(t)
    wait(t, mask=ALL)
    if barrier:
        t.barrier(12)
    t.load(2, DATA, warp=1)
    assert races(t) == RACE * (not barrier)


@pytest.mark.parametrize("trigger, clean", [("before", False), ("after a barrier", True), ("never", True)])
def test_a_read_is_over_if_a_barrier_puts_it_before_the_trigger(trigger, clean):
    t = primary(trigger == "before")
    t.load(1, DATA, warp=1)
    t.barrier(12)
    if trigger == "after a barrier":
        t.record("dependent_trigger", 10)
    dependent(t)
    t.store(2, DATA)
    assert races(t) == RACE * (not clean)


@pytest.mark.parametrize("between", [
    ("stream_sync", {"stream": 1}), ("copy", {"stream": 1, "size": 4, "dst": FLAG}), ("device_sync", {})])
def test_a_wait_or_a_copy_between_the_two_ends_the_first(between):
    t = primary()
    t.store(1, DATA)
    t.end_launch()
    t.event(between[0], **between[1])
    dependent(t)
    t.load(2, DATA)
    assert races(t) == []


@pytest.mark.parametrize("waits_first", [True, False])
def test_a_launch_that_triggers_before_its_wait_lets_three_overlap(waits_first):
    t = primary()
    t.store(1, DATA)
    dependent(t, "middle")
    for op in ["dependent_wait", "dependent_trigger"][::1 if waits_first else -1]:
        t.record(op, 13, mask=ALL)
    dependent(t)
    t.load(2, DATA)
    assert races(t) == RACE * (not waits_first)


@pytest.mark.parametrize("programmatic", [True, False])
def test_a_programmatic_event_makes_a_dependent_in_another_stream(programmatic):
    t = primary()
    t.store(1, DATA)
    t.end_launch()
    t.event("event_record", event=1, stream=1, programmatic=programmatic)
    t.event("event_wait", event=1, stream=2)
    dependent(t, stream=2, dependent=False)
    t.load(2, DATA)
    assert races(t) == RACE * programmatic


def test_a_flag_may_stand_in_for_the_wait_and_keeps_its_fence():
    t = primary()
    t.store(1, DATA)
    t.fence(3)
    t.store(4, FLAG, "volatile", value=1)
    dependent(t)
    t.load(5, FLAG, "volatile", result=1, polls=True)
    t.fence(6)
    t.load(2, DATA)
    assert (races(t), advice(t)) == ([], {})
