"""Accel-Sim instruction lines: layouts, addresses and opcodes."""
import random

import pytest

from helpers.command import run
from helpers.jsonl import by_warp, dump, events, records
from helpers.sass import ALL, DATA, LOCAL_BASE, SHARED_BASE, Kernel


def read(text, status=0):
    return dump("-", stdin=text.encode(), status=status)


def steps(kernel, status=0):
    """Those of the first warp, less its exit."""
    return by_warp(read(kernel.grouped(), status))[1, 0, 0][:-1]


def ops(kernel):
    return [(step["site"]["op"], step["site"].get("order"), step["site"].get("scope")) for step in steps(kernel)]


def sample(version, line=None):
    kernel = Kernel(grid=2, version=version)
    for block in range(2):
        kernel.all("IMAD.WIDE", block=block, sources="2 R1 UR4", immediates=[-4, 7], line=line)
        kernel.all("STG.E", [DATA + 8, DATA, DATA + 400], mask=0x10101, block=block, immediates=[12], line=line)
        kernel.all("LDS", 0x40, mask=0xF0, stride=-4, block=block, line=line)
        kernel.all("LDG.E", "1 0x0 0", mask=0, block=block, line=line)
        kernel.all("EXIT", block=block, line=line)
    return kernel


CLUSTER_LINES = "cluster id = 0,0,0\ncluster cta = 0,0,0\ncluster rank = 0\n"
LAYOUTS = {
    "1.2 grouped": lambda line: sample(1.2, line).grouped("{block} 0 0 {warp} "),
    "3 raw": lambda line: sample(3, line).raw(),
    "4 grouped": lambda line: sample(4, line).grouped(),
    "4 with an immediate": lambda line: sample(5, line).grouped().replace("version = 5", "version = 4"),
    "5 raw with cores": lambda line: sample(5, line).raw("17 3 "),
    "5 grouped with cores": lambda line: sample(5, line).grouped("17 3 "),
    "5 with a fork's tail": lambda line: sample(5, line).raw().replace(" 12 \n", " 12 STORE_DATA I32 1 T0:0x0\n"),
    "6 raw": lambda line: sample(6, line).raw("0 0 0 0 0 0 0 "),
    "6 raw with cores": lambda line: sample(6, line).raw("0 0 0 0 0 0 0 17 3 "),
    "6 grouped": lambda line: sample(6, line).grouped(block_lines=CLUSTER_LINES),
}


@pytest.mark.parametrize("line", [None, 42])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_trace(layout, line):
    lines = read(LAYOUTS[layout](line))
    assert by_warp(lines) == by_warp(read(sample(5, line).grouped()))
    store, load, _ = by_warp(lines)[1, 1, 1]
    assert store["global"] == [DATA + 8, DATA, DATA + 400] and load["shared"] == [0x40, 0x3C, 0x38, 0x34]
    assert store["site"]["stack"] == ([{"file": "kernel", "line": 42}] if line else [])
    counters = events(lines, "launch_end")[0]["counters"]
    assert (counters["lines"], counters["zero_mask_memory_lines"], counters["delta_addresses"]) == (20, 4, 4)


def test_random_addresses_in_every_mode():
    rng, kernel, expected = random.Random(5), Kernel(), []
    for _ in range(300):
        mode, stride = rng.randrange(3), rng.choice([0, 4, -8, 2**33])
        mask = (2**rng.randrange(2, 17) - 1) << rng.randrange(17) if mode == 1 else rng.randrange(1, 2**32)
        addresses = [DATA + (stride * i if mode == 1 else rng.randrange(-2**40, 2**40))
                     for i in range(bin(mask).count("1"))]
        kernel.add("STG.E", addresses, mask=mask, mode=mode, stride=stride, immediates=[rng.randrange(-9, 9)])
        expected.append((mask, addresses))
    assert [(step["mask"], step["global"]) for step in steps(kernel)] == expected


@pytest.mark.parametrize("sm, opcode, op, order, scope, size", [
    (35, "LD.E", "load", "weak", None, 4),
    (35, "LDG.E", "load", "readonly", None, 4),
    (35, "ST.E.WT", "store", "relaxed", "sys", 4),
    (61, "LDG.E.CI.S16", "load", "readonly", None, 2),
    (61, "LDG.E.CG", "load", "weak", None, 4),
    (61, "LDG.E.CV", "load", "relaxed", "sys", 4),
    (61, "RED.E.ADD.F32.FTZ.RN", "reduce", "relaxed", "gpu", 4),
    (70, "LDG.E.S8.SYS", "load", "weak", None, 1),
    (70, "LDG.E.128.CONSTANT.SYS", "load", "readonly", None, 16),
    (70, "STG.E.STRONG.CTA", "store", "relaxed", "cta", 4),
    (80, "LDG.E.LTC128B.64", "load", "weak", None, 8),
    (80, "LDG.E.STRONG.SYS", "load", "relaxed", "sys", 4),
    (80, "ATOMG.E.MIN.S64.STRONG.GPU", "atomic", "relaxed", "gpu", 8),
    (80, "ATOMG.E.MAX.S32.STRONG.SM", "atomic", "acquire", "cta", 4),
    (90, "REDG.E.ADD.F64.RN.STRONG.GPU", "reduce", "relaxed", "gpu", 8),
    (90, "REDG.E.ADD.F32x4.FTZ.RN.STRONG.GPU", "reduce", "relaxed", "gpu", 16),
    (90, "ATOM.E.ADD.F16x2.RN.STRONG.GPU", "atomic", "relaxed", "gpu", 4),
    (61, "MEMBAR.GL.IVALLD", "fence", "sc", "gpu", None),
    (80, "MEMBAR.SC.CTA", "fence", "sc", "cta", None),
    (80, "MEMBAR.ALL.SYS", "fence", "acq_rel", "sys", None),
    (90, "CCTL.IVALL", "fence", "acquire", "gpu", None),
])
def test_opcodes(sm, opcode, op, order, scope, size):
    kernel = Kernel(sm=sm)
    kernel.add(opcode, DATA if size else None, stride=16)
    (step,) = steps(kernel)
    assert [step["site"].get(key) for key in ("op", "order", "scope", "size")] == [op, order, scope, size]
    assert step["site"]["opcode"] == opcode + " at pc 0x0000"


def test_look_alikes_touch_no_memory():
    kernel = Kernel()
    for opcode in "REDUX.SUM", "ERRBAR", "DEPBAR.LE", "R2UR", "LDC.64", "CCTL.PF2", "SHFL.IDX", "REPLAY_START":
        kernel.add(opcode)
    assert steps(kernel) == []


def test_generic_lanes_each_find_their_space():
    kernel = Kernel()
    kernel.add("ST.E", [SHARED_BASE + 8, DATA, LOCAL_BASE + 0xFFFBD0, SHARED_BASE + (1 << 24)], mask=15)
    assert [(step["mask"], step.get("global"), step.get("shared"), step.get("local")) for step in steps(kernel)] == [
        (10, [DATA, SHARED_BASE + (1 << 24)], None, None), (1, None, [8], None), (4, None, None, [0xFFFBD0])]


@pytest.mark.parametrize("settings, opcode, address", [
    ({"shmem_base_addr": None}, "LD.E", DATA),
    ({"sm": 90}, "LD.E", SHARED_BASE + (3 << 24)),
    ({}, "LDG.E", "1 0x0 0"),
    ({}, "LDG.E", None),
    ({}, "TEX.LL", None),
    ({"sm": 90}, "HGMMA.64x128x16.F32", "0 0 0"),
    ({"sm": 90}, "UTMALDG.2D", "0x400 0 128 0 4 0x7f0000000000 2 16"),
])
def test_what_the_trace_hides_is_never_clean(settings, opcode, address):
    kernel = Kernel(**settings)
    kernel.add(opcode, address)
    assert ops(kernel) == [("unsupported", None, None)]
    run("analyze", "-", stdin=kernel.grouped().encode(), status=3)


@pytest.mark.parametrize("opcode, rows", [("LDSM.16.M88", 8), ("LDSM.16.MT88.2", 16), ("STSM.16.M88.4", 32)])
def test_matrix_rows(opcode, rows):
    kernel = Kernel(sm=90)
    kernel.add(opcode, 0, stride=16, width=2)
    (step,) = steps(kernel)
    assert step["shared"] == list(range(0, 16 * rows, 16)) and step["site"]["size"] == 16


def test_idioms_of_several_instructions():
    kernel = Kernel(sm=90)
    for opcode, address in [("MEMBAR.SC.GPU", None), ("ERRBAR", None), ("CGAERRBAR", None), ("CCTL.IVALL", None),
                            ("LDG.E.STRONG.GPU", DATA), ("CCTL.IVALL", None),
                            ("LDS", 0), ("FADD", None), ("ATOMS.CAST.SPIN", 0),
                            ("LDS", 0x100), ("ATOMS.CAS", 0x200),
                            ("MEMBAR.ALL.GPU", None), ("FENCE.VIEW.ASYNC.S", None)]:
        kernel.add(opcode, address)
    assert ops(kernel) == [("fence", "sc", "gpu"), ("load", "acquire", "gpu"),
                           ("load", "relaxed", "cta"), ("atomic", "acquire", "cta"),
                           ("load", "weak", None), ("atomic", "acquire", "cta"), ("proxy_fence", None, None)]


def test_pascal_adds_a_fence_to_each_barrier():
    kernel = Kernel(sm=61, version=3, threads=32)
    for opcode in "BAR.SYNC", "MEMBAR.CTA", "MEMBAR.CTA":
        kernel.add(opcode)
    assert [op for op, _, _ in ops(kernel)] == ["barrier", "fence"]


def test_an_early_tracer_lists_lanes_outside_the_mask():
    kernel = Kernel(version=3, nvbit_version="1.5")
    kernel.add("STG.E", "2 " + hex(DATA) + " 8" * 31, mask=0b10010)
    kernel.add("STS", "1 0x0 0", mask=1)
    assert [step.get("global") or step["shared"] for step in steps(kernel)] == [[DATA + 8, DATA + 32], [0]]

    kernel = Kernel(version=3, nvbit_version="1.4")
    kernel.add("BRA", mask=0x0000FFFF)
    kernel.add("MOV", mask=0xFFFF0000)
    kernel.add("STG.E", f"1 {hex(DATA)} 4", mask=0x000C0000)
    assert steps(kernel, status=3)[0]["global"] == [DATA + 8, DATA + 12]
    assert "before November 2020" in events(read(kernel.grouped(), 3), "gap")[0]["reason"]


def test_streams_and_partial_warps():
    for handle, stream in (94558239887392, 94558239887392), (-16, 2**32 - 16):
        lines = read(Kernel(threads=40, cuda_stream_id=handle).raw())
        assert events(lines, "launch")[0]["stream"] == stream
        assert [record["mask"] for record in records(lines)] == [ALL, 0xFF]
