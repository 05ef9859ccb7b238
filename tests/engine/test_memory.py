"""Loads, stores, atomics and copies in every space, and bad addresses."""
import itertools
import random
import struct

import pytest
from running import ILLEGAL_ADDRESS, MISALIGNED, VECTOR_LEVELS, kernel, run

DATA = random.Random(1).randbytes(1 << 14)
SHAPES = {1: "u8 r1", 2: "u16 r1", 4: "u32 r1", 8: "v2.u32 {r1, r2}", 16: "v2.u64 {d1, d2}",
          32: "v4.u64 {d1, d2, d3, d4}"}
# Each sets r9 to an element's index, which is different for each thread.
PATTERNS = {"mov.u32 r9, t": lambda t: t, "mul.lo.u32 r9, t, 3": lambda t: 3 * t, "sub.u32 r9, 99, t": lambda t: 99 - t,
            "xor.b32 r9, t, 21": lambda t: t ^ 21}


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("lanes", [0xffffffff, 0x00ffff00, 0x80000405, 0x10])
def test_a_copy_through_every_space(size, pattern, lanes):
    kind, registers = SHAPES[size].split(" ", 1)
    body = f""".shared .align 32 .b8 tile[4096]; .local .align 32 .b8 own[4096]; {pattern};
        shr.b32 r8, {lanes}, t; and.b32 r8, r8, 1; setp.eq.u32 p1, r8, 0; @p1 ret;
        mov.u64 d8, tile; cvta.shared.u64 d8, d8; mov.u64 d9, own;"""
    for n, (base, space) in enumerate([("in", ".global"), ("d8", ""), ("d9", ".local"), ("out", "")]):
        body += f"mad.wide.u32 d10, r9, {size}, {base};"
        body += f"st{space}.{kind} [d10], {registers};" if n else ""
        body += f"mov.b32 r1, 0; mov.b64 d1, 0; ld{space}.{kind} {registers}, [d10];"
    wanted = bytearray(4096)
    for index in (PATTERNS[pattern](t) for t in range(32) if lanes >> t & 1):
        wanted[index * size:(index + 1) * size] = DATA[index * size:(index + 1) * size]
    for level in VECTOR_LEVELS:
        assert bytes(run(kernel(body), DATA, level=level).words(4096, "B")) == wanted


def test_narrow_loads_extend_by_their_type():
    body = """ld.global.s8 d1, [in]; ld.global.u8 d2, [in]; ld.global.v2.s16 {r1, r2}, [in];
        ld.global.v4.u8 {h0, h1, h2, h3}, [in];
        st.global.v2.u64 [out], {d1, d2}; st.global.v2.u32 [out+16], {r1, r2};
        st.global.v4.u8 [out+24], {h3, h2, h1, h0};"""
    output = run(kernel(body), b"\xfe\x01\x02\x80", block=1).output
    assert struct.unpack_from("<qqii4s", output) == (-2, 254, 0x1fe, -0x7ffe, b"\x80\x02\x01\xfe")


def test_the_lanes_of_one_generic_access_may_be_in_different_spaces():
    body = """.shared .b32 s; .local .b32 l; st.shared.u32 [s], 1; st.local.u32 [l], 2;
        cvta.shared.u64 d1, s; cvta.local.u64 d2, l; rem.u32 r1, t, 3;
        setp.eq.u32 p1, r1, 1; selp.b64 d1, d2, d1, p1; setp.eq.u32 p1, r1, 2; selp.b64 d1, in, d1, p1;
        ld.u32 r1, [d1]; isspacep.global p1, d1; @p1 add.u32 r1, r1, 10; isspacep.shared p1, d1; @p1 add.u32 r1, r1, 20;
        st.global.u32 [mine], r1;"""
    assert run(kernel(body), b"\3").words(6) == [21, 2, 13] * 2


def test_constants_are_not_global():
    body = "".join(f"mov.u64 d1, {name}; isspacep.{space} p1, d1; selp.u32 r1, 1, 0, p1;"
                   f"st.global.u32 [out+{4 * n}], r1;"
                   for n, (name, space) in enumerate(itertools.product("cv", ["const", "global"])))
    assert run(".const .u32 c; .global .u32 v;" + kernel(body)).words(4) == [1, 0, 0, 1]


def test_initializers():
    declarations = """.global .u16 grid[2][3] = {{1, 2}, {4, 5, 2 * 3}}; .const .f32 half = 0.5;
        .global .u64 pointer = generic(grid) + 8;
        .global .align 8 .u8 bytes[8] = {0xFF(half), 0xFF00(half), 0xFF0000(half), 0xFF000000(half), 0xFF00000000(half),
                                         0xFF0000000000(half), 0, 0};"""
    body = """ld.global.u64 d1, [pointer]; ld.u32 r1, [d1]; ld.global.u32 r2, [grid+4]; ld.global.u64 d1, [bytes];
        ld.const.u32 r3, [d1]; st.global.v4.u32 [out], {r1, r2, r3, 0};"""
    assert run(declarations + kernel(body)).words(3) == [0x60005, 0x40000, 0x3f000000]


@pytest.mark.parametrize("text, status, message", [
    ("st.global.u32 [8], t", ILLEGAL_ADDRESS, "writes 4 bytes at the invalid global address 0x8"),
    ("st.global.u32 [mine+65412], t", ILLEGAL_ADDRESS, "thread (31,0,0)"),
    ("ld.global.u32 r1, [in+-4]", ILLEGAL_ADDRESS, "reads 4 bytes"),
    ("ld.global.u64 d1, [mine]", MISALIGNED, "thread (1,0,0) of block (0,0,0) reads 8 bytes at the misaligned global"),
    (".shared .b32 s; st.shared.u32 [s+4096], t", ILLEGAL_ADDRESS, "invalid shared address 0x1400"),
    (".shared .b32 s; mapa.shared::cluster.u32 r1, s, 1; st.shared::cluster.u32 [r1], t", ILLEGAL_ADDRESS, "shared"),
    (".local .b32 l; st.local.u32 [l+4096], t", ILLEGAL_ADDRESS, "invalid local address"),
    ("mov.u64 d1, first; st.u32 [d1], t", ILLEGAL_ADDRESS, "invalid parameter address"),
    ("red.global.add.u32 [out+65536], 1", ILLEGAL_ADDRESS, "writes 4 bytes"),
    (".shared .align 16 .b8 s[64]; cp.async.bulk.global.shared::cta.bulk_group [out+65520], [s], 32", ILLEGAL_ADDRESS,
     "32 bytes"),
])
def test_a_bad_address_fails_the_launch(text, status, message):
    outcome = run(kernel(text + ";"))
    assert outcome.status == status and message in outcome.stderr


def test_a_load_at_the_very_end_of_memory_is_good():
    assert run(kernel("setp.lt.u32 p1, t, 4; @p1 ld.global.u32 r1, [mine+65520];")).status == 0


@pytest.mark.parametrize("text, before, after", [
    ("atom.global.add.u32 r1, [out], t", 0, 496),
    ("atom.global.inc.u32 r1, [out], 9", 0, 2),
    ("atom.global.dec.u32 r1, [out], 9", 0, 8),
    ("neg.s32 r2, t; red.global.min.s32 [out], r2", 5, 2**32 - 31),
    ("neg.s32 r2, t; red.global.min.u32 [out], r2", 5, 0),
    ("add.u32 r2, t, 1; atom.global.cas.b32 r1, [out], t, r2", 0, 32),
    ("atom.global.cas.b16 h1, [out+2], 0, 7", 0xffff, 0x7ffff),
    ("red.global.add.f32 [out], 0.5", 0, 0x41800000),
    ("red.global.add.f32 [out], 0f00000001", 0, 0),
    ("mov.b32 r2, 0x40003c00; red.global.add.noftz.f16x2 [out], r2", 0, 0x54005000),
    ("red.global.add.v2.f32 [out], {1.0, 2.0}", 0, 0x42800000_42000000),
    ("red.global.add.u64 [out], 0xffffffff", 0, 32 * 0xffffffff),
])
def test_atomic(text, before, after):
    assert run(kernel(text + ";"), bytes(16) + struct.pack("<Q", before), size=16).words(1, "Q") == [after]


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_a_bulk_copy_reaches_both_blocks_and_completes_their_mbarriers(seed):
    body = """.shared .align 16 .b8 tile[128]; .shared .align 8 .b64 full; setp.eq.u32 p1, t, 0; setp.eq.u32 p2, g, 0;
        @p1 mbarrier.init.shared.b64 [full], 1; barrier.cluster.arrive; barrier.cluster.wait;
        @p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
        @p2 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
            [tile], [in], 128, [full], 3;
        WAIT: mbarrier.try_wait.parity.shared.b64 p3, [full], 0; @!p3 bra WAIT;
        @p1 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [out], [tile], 128;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    outcome = run(kernel(body), struct.pack("<32I", *range(32)), grid=2, cluster=2, seed=seed)
    assert outcome.words(32) == list(range(0, 64, 2))


@pytest.mark.parametrize("pending, stale", [(1, False), (2, True)])
def test_under_a_seed_a_copy_that_is_not_waited_for_is_late(pending, stale):
    body = f""".shared .align 16 .b8 tile[32];
        cp.async.ca.shared.global [tile], [in], 8, 4; cp.async.commit_group;
        cp.async.ca.shared.global [tile+16], [in], 4; cp.async.commit_group; cp.async.wait_group {pending};
        ld.shared.u64 d1, [tile]; st.global.u64 [out], d1;"""
    assert run(kernel(body), b"\1" * 8, block=1, seed=1).words(1, "Q") == [0 if stale else 0x01010101]
