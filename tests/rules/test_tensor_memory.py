"""tcgen05: the tensor core's pipeline, and loads and stores of tensor memory."""
import pytest

from helpers.command import analyze
from helpers.traces import ALL
from verdicts import launched, races

OPERAND, DONE, ACCUMULATOR = 0x400, 0x100, 0x800000


def started():
    t = launched(grid=1)
    t.record("mbarrier_init", 100, DONE, "shared", value=1)
    t.barrier(101)
    return t


def multiply(t, line, **fields):
    t.record("mma_read", line, OPERAND, "shared", value=128, **fields)
    t.record("mma_write", line, ACCUMULATOR, "shared", value=1024, **fields)


def commit_and_wait(t, waits=True):
    t.record("mma_commit", 10, DONE, "shared")
    if waits:
        t.record("mbarrier_wait", 11, DONE, "shared", result=0, warp=1, mask=ALL)


def use(t, op, line):
    t.record(op, line, ACCUMULATOR, "shared", value=4, stride=32, mask=ALL, warp=1)


@pytest.mark.parametrize("waits", [True, False])
def test_an_accumulator_is_read_only_after_the_wait_for_its_commit(waits):
    t = started()
    multiply(t, 1)
    multiply(t, 2)
    commit_and_wait(t, waits)
    use(t, "tmem_read", 3)
    assert races(t) == ["error async-wait 1 3", "error async-wait 2 3"] * (not waits)


def test_a_finding_names_the_tensor_space():
    t = started()
    multiply(t, 1)
    use(t, "tmem_read", 3)
    report = analyze("-", stdin=t.text().encode())
    assert [finding["space"] for finding in report["findings"] if finding["category"] == "race"] == ["tensor"]


@pytest.mark.parametrize("barrier", [True, False])
def test_the_pipeline_orders_two_threads_products_if_they_were_started_in_order(barrier):
    t = started()
    multiply(t, 1)
    if barrier:
        t.barrier(2)
    multiply(t, 3, warp=1)
    assert races(t) == ["error async-wait 1 3"] * (not barrier)


@pytest.mark.parametrize("op, wait, clean", [
    ("tmem_read", ["reads"], True), ("tmem_read", [], False),
    ("tmem_write", [], True), ("tmem_write", ["reads"], False)])
def test_loads_and_stores_each_have_their_own_wait(op, wait, clean):
    t = started()
    use(t, op, 1)
    t.record("tmem_wait", 2, modifiers=wait, warp=1, mask=ALL)
    t.barrier(3)
    multiply(t, 4)
    assert races(t) == ["error async-wait 1 4"] * (not clean)


def test_a_warp_may_store_where_it_has_just_loaded():
    t = started()
    use(t, "tmem_read", 1)
    use(t, "tmem_write", 2)
    assert races(t) == []


@pytest.mark.parametrize("fenced", [True, False])
def test_an_operand_in_shared_memory_needs_a_proxy_fence(fenced):
    t = started()
    t.store(1, OPERAND, space="shared")
    if fenced:
        t.record("proxy_fence", 2)
    multiply(t, 3)
    assert races(t) == ["error missing-proxy-fence 1 3"] * (not fenced)
