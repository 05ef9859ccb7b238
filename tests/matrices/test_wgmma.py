"""The products of a warpgroup."""
import random

import pytest
from operands import (SHARED_BYTES, TILE, bits_of, factor_fragment, metadata, product, random_matrix, results_of,
                      row_bytes, run_with, spread, store_matrix, sum_fragment, vector)
from running import ILLEGAL_ADDRESS, VECTOR_LEVELS

WAIT = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"


def check(types: str, n: int = 24, span: int = 64, *, in_registers: bool = False, transposed: tuple[int, int] = (0, 0),
          selector: int | None = None, keeps: int = 1, sign: int = 1, level: int = 0) -> None:
    rng, shared, (total, a_kind, b_kind) = random.Random(n), bytearray(SHARED_BYTES), types.split(".")[:3]
    stored = 256 // bits_of(a_kind)
    k = stored if selector is None else 2 * stored
    a, b, c = (random_matrix(rng, *form) for form in [(a_kind, 64, stored), (b_kind, n, k), (total, 64, n)])
    inputs = {"c": sum_fragment(total, c, 128), "a": factor_fragment(a_kind, a, 128)}
    a_descriptor = store_matrix(shared, 1024, [row_bytes(a_kind, row) for row in a], span, 2 * transposed[0])
    b_descriptor = store_matrix(shared, 16384, [row_bytes(b_kind, row) for row in b], span, 2 * transposed[1])
    operands = [vector("x", inputs["c"]), vector("a", 4) if in_registers else a_descriptor, b_descriptor]
    if selector is not None:
        sparse = spread(rng, a_kind, a)
        a, inputs["e"] = sparse.whole, metadata(a_kind, sparse, selector)
        operands += ["e0", selector]
    operands += ["p2"] + [1, sign] * (total != "s32") + [*transposed[in_registers:]] * (bits_of(a_kind) == 16)
    count = len(inputs["c"][0])
    body = "".join(f"mov.b32 x{i}, c{i};" for i in range(count)) + f"""setp.ne.u32 p2, {keeps}, 0;
        wgmma.fence.sync.aligned; wgmma.mma_async{'.sp' * (selector is not None)}.sync.aligned.m64n{n}k{k}.{types}
        {', '.join(map(str, operands))}; {WAIT}"""
    wanted = product([[sign * x for x in row] for row in a], b, [[keeps * x for x in row] for row in c])
    outcome = run_with(body, inputs, count, [bytes(shared)], threads=128, level=level)
    assert results_of(outcome, count, 128) == sum_fragment(total, wanted, 128)


TYPES = ["f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16", "f32.tf32.tf32", "f32.e4m3.e5m2", "f16.e5m2.e4m3", "s32.s8.u8"]


@pytest.mark.parametrize("types", [*TYPES, "s32.b1.b1.and.popc"])
@pytest.mark.parametrize("in_registers", [False, True])
def test_types(types, in_registers):
    check(types, in_registers=in_registers)


@pytest.mark.parametrize("span", [16, 32, 64, 128])
@pytest.mark.parametrize("transposed", [(0, 0), (1, 0), (0, 1)])
def test_layouts(span, transposed):
    check("f32.f16.f16", 72, span, transposed=transposed)


@pytest.mark.parametrize("types", TYPES)
def test_sparse(types):
    wide = bits_of(types.split(".")[1]) > 8
    check(types, selector=int(wide), in_registers=types[:3] == "f16", transposed=(0, int("bf16" in types)))


@pytest.mark.parametrize("level", VECTOR_LEVELS)
def test_the_widest_product_negated_and_without_c(level):
    check("f32.f16.f16", 256, 128, keeps=0, sign=-1, transposed=(0, level % 2), level=level)


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_after_a_wait_one_thread_may_overwrite_the_operands(seed):
    body = f"""wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {vector('x', 4)}, {TILE >> 4}, {TILE >> 4}, 0,
        1, 1, 0, 0; {WAIT}
        setp.eq.u32 p1, t, 0; @p1 st.shared.b32 [tile], 0;"""
    outcome = run_with(body, {}, 4, [row_bytes("f16", [1] * 64)], threads=128, seed=seed)
    assert results_of(outcome, 4, 128) == sum_fragment("f32", [[16] * 8] * 64, 128)


def test_a_matrix_beyond_shared_memory_fails_the_launch():
    body = f"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {vector('x', 4)}, 0, 0x2000, 0, 1, 1, 0, 0;"
    assert run_with(body, {}, 4, threads=128).status == ILLEGAL_ADDRESS
