"""ldmatrix, stmatrix and movmatrix."""
import random

import pytest
from operands import results_of, run_with, vector, words_of
from running import ILLEGAL_ADDRESS, MISALIGNED, VECTOR_LEVELS

MEMORY = random.Random(1).randbytes(2048)
ADDRESS = "xor.b32 r1, t, 5; mov.u32 r2, tile; mad.lo.u32 r1, r1, 48, r2;"
ROWS = [MEMORY[(lane ^ 5) * 48:][:16] for lane in range(32)]
# For each form: the row and the byte in it that a byte of a lane's register has.
PLACES = {
    "m8n8.b16": lambda reg, lane, i: (8 * reg + lane // 4, lane % 4 * 4 + i),
    "m8n8.trans.b16": lambda reg, lane, i: (8 * reg + lane % 4 * 2 + i // 2, lane // 4 * 2 + i % 2),
    "m16n16.trans.b8": lambda reg, lane, i: (reg // 2 * 16 + lane % 4 * 4 + i, lane // 4 + reg % 2 * 8),
    "m16n8.trans.b8": lambda reg, lane, i: (8 * reg + lane % 4 * 2 + i % 2, lane // 4 + i // 2 * 8),
}


def registers(form: str, count: int, rows: list[bytes] = ROWS) -> list[list[int]]:
    return [words_of(bytes(rows[row][byte] for row, byte in (PLACES[form](reg, lane, i) for reg in range(count)
                                                             for i in range(4)))) for lane in range(32)]


@pytest.mark.parametrize("form, matrices, count", [*((form, n, n) for form in list(PLACES)[:2] for n in (1, 2, 4)),
                                                   ("m16n16.trans.b8", 1, 2), ("m16n16.trans.b8", 2, 4)])
def test_loads_use_only_the_addresses_of_the_first_lanes(form, matrices, count):
    body = f"""{ADDRESS} setp.ge.u32 p1, t, {8 * count}; @p1 mov.u32 r1, -1;
        ldmatrix.sync.aligned.x{matrices}.shared.{form} {vector('x', count)}, [r1];"""
    assert results_of(run_with(body, {}, count, [MEMORY]), count) == registers(form, count)


@pytest.mark.parametrize("bits, source", [(4, "b4x16_p64"), (6, "b6x16_p32")])
def test_a_load_unpacks(bits, source):
    rows = [bytes(int.from_bytes(row, "little") >> bits * i & (1 << bits) - 1 for i in range(16)) for row in ROWS]
    body = f"{ADDRESS} ldmatrix.sync.aligned.m8n16.x2.shared.b8x16.{source} {{x0, x1}}, [r1];"
    assert results_of(run_with(body, {}, 2, [MEMORY]), 2) == registers("m8n8.b16", 2, rows)


@pytest.mark.parametrize("form", ["m8n8.b16", "m8n8.trans.b16", "m16n8.trans.b8"])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_stores_through_generic_addresses(form, count):
    body = f"""{ADDRESS} cvt.u64.u32 d1, r1; cvta.shared.u64 d1, d1;
        stmatrix.sync.aligned.x{count}.{form} [d1], {vector('a', count)}; ld.shared.v4.b32 {vector('x', 4)}, [r1];"""
    outcome = run_with(body, {"a": registers(form, count)}, 4, [bytes(2048)])
    assert results_of(outcome, 4) == [words_of(row if lane < 8 * count else bytes(16)) for lane, row in enumerate(ROWS)]


@pytest.mark.parametrize("level", VECTOR_LEVELS)
def test_a_register_is_transposed_in_place(level):
    body = "mov.b32 x0, a0; movmatrix.sync.aligned.m8n8.trans.b16 x0, x0;"
    outcome = run_with(body, {"a": registers("m8n8.b16", 1)}, 1, level=level)
    assert results_of(outcome, 1) == registers("m8n8.trans.b16", 1)


@pytest.mark.parametrize("offset, status", [(8, MISALIGNED), (1 << 17, ILLEGAL_ADDRESS)])
def test_a_bad_row_fails_the_launch(offset, status):
    body = f"{ADDRESS} setp.eq.u32 p1, t, 7; @p1 add.u32 r1, r1, {offset};"
    outcome = run_with(body + "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {x0}, [r1];", {}, 1)
    assert outcome.status == status and "thread (7,0,0)" in outcome.stderr
