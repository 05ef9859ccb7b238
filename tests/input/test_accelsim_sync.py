"""What analyze finds in Accel-Sim traces, raw and grouped alike."""
import pytest

from helpers.command import run
from helpers.sass import DATA, FLAG, SHARED_BASE, Kernel


@pytest.fixture(params=["kernel-1.trace", "kernel-1.traceg"])
def check(request, tmp_path):
    def kinds(kernel, status, *options):
        report = run("analyze", *options, kernel.save(tmp_path / request.param), status=status).json
        return sorted({finding["kind"] for finding in report["findings"]})
    return kinds


def exchange(kernel, between):
    """Warp 1 writes what warp 0 reads, so a grouped file lists the read first."""
    kernel.add("STS", 0, warp=1)
    between(kernel)
    kernel.add("LDS", 0, warp=0)
    return kernel


@pytest.mark.parametrize("version", [3, 5, 6])
def test_barriers_order_warps(check, version):
    assert check(exchange(Kernel(version=version), lambda k: k.all("BAR.SYNC")), 0) == []
    assert check(exchange(Kernel(version=version), lambda k: k.all("NOP")), 1) == ["missing-barrier"]


def test_a_barrier_with_exited_and_divergent_lanes(check):
    def between(kernel):
        kernel.add("EXIT", warp=2)
        for warp in range(2):
            kernel.add("BAR.SYNC", warp=warp, mask=0xFFFF, pc=0x100 + 0x10 * warp)
            kernel.add("BAR.SYNC", warp=warp, mask=0xFFFF0000, pc=0x200)
    assert check(exchange(Kernel(threads=96, version=3), between), 0) == []


def test_lanes_of_one_warp_are_accused_only_on_request(check):
    kernel = Kernel()
    kernel.add("STS", 0)
    kernel.add("LDS", 4)
    assert check(kernel, 3) == ["undecided"]
    assert check(kernel, 1, "--check-lanes") == ["missing-syncwarp"]


def test_warpsync_orders_lanes(check):
    kernel = Kernel()
    kernel.add("STS", 0)
    kernel.add("WARPSYNC", immediates=[-1])
    kernel.add("LDS", 4)
    assert check(kernel, 0, "--check-lanes") == []


def named(arriving, **fields):
    def between(kernel):
        kernel.add("BAR.ARV", warp=arriving, **fields)
        kernel.add("BAR.SYNC", warp=0, **fields)
    return between


def test_named_barriers(check):
    known = {"immediates": [2, 64]}
    in_register = {"immediates": [64], "sources": "1 R3", "values": "Val 1 0x2"}
    for fields in known, in_register:
        assert check(exchange(Kernel(threads=96, version=6), named(1, **fields)), 0) == []
    assert check(exchange(Kernel(threads=96, version=6), named(2, **known)), 1) == ["missing-barrier"]


@pytest.mark.parametrize("version", [3, 5])
def test_a_named_barrier_that_lost_its_number_decides_nothing(check, version):
    assert check(exchange(Kernel(threads=96, version=version), named(1, immediates=[2, 64])), 3) == ["undecided"]


def test_barriers_that_cannot_be_syncthreads_invent_no_race(check):
    kernel = Kernel(threads=128, version=3)
    for warp in 2, 3:
        kernel.add("BAR.SYNC", warp=warp, pc=0x100)
    kernel.add("STS", 0, warp=3)
    kernel.all("BAR.SYNC", pc=0x200)
    kernel.add("LDS", 0, warp=0)
    assert set(check(kernel, 3)) <= {"undecided"}


def test_mbarriers_decide_nothing(check):
    def between(kernel):
        kernel.all("SYNCS.ARRIVE.TRANS64.A1T0", 0x400, stride=0)
        kernel.all("SYNCS.PHASECHK.TRANS64.TRYWAIT", 0x400, stride=0)
    assert check(exchange(Kernel(sm=90), between), 3) == ["undecided"]


@pytest.mark.parametrize("opcode, kinds", [
    ("ATOMG.E.ADD.STRONG.GPU", []), ("RED.E.ADD.STRONG.SYS", []), ("ATOM.E.ADD.STRONG.SM", ["atomic-scope"]),
    ("STG.E", ["unsynchronized"])])
def test_two_blocks_on_one_address(check, opcode, kinds):
    kernel = Kernel(grid=2)
    for block in range(2):
        kernel.add(opcode, DATA, block=block, mask=1)
    assert check(kernel, 1 if kinds else 0) == kinds


def test_shared_and_local_memory_are_not_shared_between_blocks(check):
    kernel = Kernel(grid=2)
    for block in range(2):
        kernel.add("ST.E", SHARED_BASE, block=block)
        kernel.all("STL", 0xFFFBD0, block=block, stride=0)
    assert check(kernel, 0) == []


def test_a_generic_access_meets_a_shared_one(check):
    kernel = Kernel()
    kernel.add("ST.E", SHARED_BASE + 0x80, warp=1)
    kernel.add("LDS", 0x80)
    assert check(kernel, 1) == ["missing-barrier"]


def test_a_shared_float_add_is_no_race(check):
    kernel = Kernel()
    for opcode in "LDS", "FADD", "ATOMS.CAST.SPIN":
        kernel.all(opcode, None if opcode == "FADD" else 0, stride=0)
    assert check(kernel, 0) == []


def test_a_fenced_flag_leaves_the_pair_undecided(check):
    kernel = Kernel(grid=2)
    kernel.add("STG.E", DATA)
    kernel.add("MEMBAR.SC.GPU")
    kernel.add("STG.E.STRONG.GPU", FLAG, mask=1)
    kernel.add("LDG.E.STRONG.GPU", FLAG, mask=1, block=1)
    kernel.add("CCTL.IVALL", mask=1, block=1)
    kernel.add("LDG.E", DATA, mask=1, block=1)
    assert check(kernel, 3) == ["undecided"]


@pytest.mark.parametrize("second_fence, kinds", [("GPU", ["undecided"]), ("CTA", ["fence-scope"])])
def test_a_block_fence_may_be_handed_on_by_another_warp(check, second_fence, kinds):
    kernel = Kernel(grid=2)
    kernel.add("STG.E", DATA, warp=1)
    kernel.add("MEMBAR.SC.CTA", warp=1)
    kernel.add("STG.E.STRONG.GPU", FLAG, mask=1, warp=1)
    kernel.add("LDG.E.STRONG.GPU", FLAG, mask=1)
    kernel.add("MEMBAR.SC." + second_fence)
    kernel.add("STG.E.STRONG.GPU", FLAG + 4, mask=1)
    kernel.add("LDG.E.STRONG.GPU", FLAG + 4, mask=1, block=1)
    kernel.add("CCTL.IVALL", mask=1, block=1)
    kernel.add("LDG.E", DATA, mask=1, block=1)
    assert check(kernel, 3 if kinds == ["undecided"] else 1) == kinds


def test_advice_is_only_speculative(check):
    kernel = Kernel(grid=2)
    for block in range(2):
        kernel.add("STG.E", DATA + 128 * block, block=block)
        kernel.add("MEMBAR.SC.GPU", block=block)
        kernel.add("STG.E.STRONG.GPU", FLAG + 4 * block, mask=1, block=block)
    assert check(kernel, 0) == []
    assert check(kernel, 0, "--speculative") == ["narrow-scope"]


def copy(pending, shared_line=True):
    kernel = Kernel()
    if shared_line:
        kernel.add("LDGSTS.E.BYPASS.128", 0, stride=16, width=16, warp=1)
    kernel.add("LDGSTS.E.BYPASS.128", DATA, stride=16, width=16, warp=1)
    kernel.add("LDGDEPBAR", warp=1)
    kernel.add("DEPBAR.LE", immediates=[pending], warp=1)
    kernel.all("BAR.SYNC")
    kernel.add("LDS", 0)
    return kernel


def test_asynchronous_copies(check):
    assert check(copy(pending=0), 0) == []
    assert check(copy(pending=1), 1) == ["async-wait"]
    assert check(copy(pending=0, shared_line=False), 3) == []
