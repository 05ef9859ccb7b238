"""mma and wmma, against sums that are worked out element by element."""
import itertools
import math
import random

import pytest
from operands import (CODES, Matrix, Registers, bits_of, encode, factor_fragment, fragment, metadata, pack, product,
                      random_matrix, results_of, row_bytes, run_with, scaled, small_float, spread, sum_fragment, vector)
from running import REFUSED, VECTOR_LEVELS, kernel, run


def mma(opcode: str, inputs: dict[str, Registers], wanted: Registers, more: str = "", level: int = 0) -> None:
    wide, count = "f64" in opcode, len(wanted[0])
    body = f"{opcode} {vector('x', count, wide)}, {', '.join(vector(n, inputs[n], wide) for n in 'abc')}{more};"
    body += "".join(f"mov.b64 {{x{i}, x{i + 1}}}, xw{i // 2};" for i in range(0, count * wide, 2))
    assert results_of(run_with(body, inputs, count, level=level), count) == wanted


def fragments(kinds: list[str], a: Matrix, b: Matrix, c: Matrix) -> dict[str, Registers]:
    return {"a": factor_fragment(kinds[1], a), "b": factor_fragment(kinds[2], b), "c": sum_fragment(kinds[3], c)}


DENSE = [(16, 8, "f32.f16.f16.f32"), (16, 16, "f32.f16.f16.f32"), (16, 16, "f16.f16.f16.f16"),
         (16, 8, "f16.f16.f16.f16"), (16, 8, "f32.bf16.bf16.f32"), (16, 16, "f32.bf16.bf16.f32"),
         (16, 4, "f32.tf32.tf32.f32"), (16, 8, "f32.tf32.tf32.f32"), (16, 32, "f32.e4m3.e5m2.f32"),
         (16, 16, "f16.e5m2.e4m3.f16"), (16, 32, "kind::f8f6f4.f32.e3m2.e2m1.f32"),
         (16, 32, "kind::f8f6f4.f32.e2m3.e4m3.f32"), (8, 16, "s32.s8.u8.s32"), (16, 16, "s32.u8.s8.s32"),
         (16, 32, "s32.s8.s8.s32"), (8, 32, "s32.u4.s4.s32"), (16, 32, "s32.s4.s4.s32"), (16, 64, "s32.s4.u4.s32"),
         (8, 4, "f64.f64.f64.f64"), (16, 4, "f64.f64.f64.f64"), (16, 8, "f64.f64.f64.f64"), (16, 16, "f64.f64.f64.f64")]


@pytest.mark.parametrize("level", VECTOR_LEVELS)
@pytest.mark.parametrize("m, k, types", DENSE)
def test_dense(m, k, types, level):
    rng, kinds = random.Random(k), types.split(".")[-4:]
    a, b, c = (random_matrix(rng, kind, *shape) for kind, shape in zip(kinds[1:], [(m, k), (8, k), (m, 8)]))
    mma(f"mma.sync.aligned.m{m}n8k{k}.row.col.{types}", fragments(kinds, a, b, c),
        sum_fragment(kinds[0], product(a, b, c)), level=level)


@pytest.mark.parametrize("kind", ["e4m3", "e5m2", "e2m3", "e3m2", "e2m1"])
def test_every_finite_small_float(kind):
    values = sorted(value for value in CODES[kind] if abs(value) <= (448 if kind == "e4m3" else 57344))
    a = [[values[(8 * row + k) % len(values)] if k < 8 else 0 for k in range(32)] for row in range(32)]
    identity, zeros = [[float(k == n) for k in range(32)] for n in range(8)], [[0.0] * 8] * 16
    for half in (a[:16], a[16:]):
        mma(f"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.{kind}.{kind}.f32",
            fragments(["", kind, kind, "f32"], half, identity, zeros),
            sum_fragment("f32", product(half, identity, zeros)))


@pytest.mark.parametrize("types, k, a, b, c, wanted", [
    ("f32.e4m3.e4m3.f32", 32, 0x7f, 0, 0, 0x7fffffff),
    ("f32.e5m2.e5m2.f32", 32, 0xfc, 0x3c, 0, 0xff800000),
    ("f32.f16.f16.f32", 16, 1, 0x3c00, 0, encode("f32", 4 * 2**-24)),
    ("f32.tf32.tf32.f32", 8, 0x3f801fff, 0x3f800000, 0, encode("f32", 4)),
    ("s32.s8.s8.s32", 32, 1, 1, 0x7fffffff, 0x80000003),
    ("satfinite.s32.s8.s8.s32", 32, 1, 1, 0x7fffffff, 0x7fffffff),
    ("satfinite.s32.s8.s8.s32", 32, 0xff, 1, 0x80000001, 0x80000000)])
def test_edges_of_the_types(types, k, a, b, c, wanted):
    inputs = {"a": [[a, a, 0, 0]] * 32, "b": [[b, 0]] * 32, "c": [[c] * 4] * 32}
    mma(f"mma.sync.aligned.m16n8k{k}.row.col.{types}", inputs, [[wanted] * 4] * 32)


@pytest.mark.parametrize("rounding, wanted", [("rn", 1), ("rp", 1 + 4 * 2**-52), ("rz", 1)])
def test_doubles_round_each_step(rounding, wanted):
    inputs = fragments(["f64"] * 4, [[2**-30] * 4] * 8, [[2**-30] * 4] * 8, [[1] * 8] * 8)
    mma(f"mma.sync.aligned.m8n8k4.row.col.{rounding}.f64.f64.f64.f64", inputs, sum_fragment("f64", [[wanted] * 8] * 8))


@pytest.mark.parametrize("m, k", [(8, 128), (16, 128), (16, 256)])
@pytest.mark.parametrize("operation", ["and", "xor"])
def test_single_bits(m, k, operation):
    rng = random.Random(1)
    a, b, c = random_matrix(rng, "b1", m, k), random_matrix(rng, "b1", 8, k), random_matrix(rng, "s32", m, 8)
    wanted = [[old + sum(x * y if operation == "and" else x != y for x, y in zip(row, column))
               for column, old in zip(b, olds)] for row, olds in zip(a, c)]
    mma(f"mma.sync.aligned.m{m}n8k{k}.row.col.s32.b1.b1.s32.{operation}.popc",
        fragments(["", "b1", "b1", "s32"], a, b, c), sum_fragment("s32", wanted))


@pytest.mark.parametrize("k, kind, selector", [
    (16, "f16", 0), (16, "bf16", 3), (32, "f16", 0), (32, "bf16", 1), (8, "tf32", 2), (16, "tf32", 1), (32, "s8", 0),
    (32, "u8", 1), (64, "s8", 0), (64, "e4m3", 0), (64, "s4", 1), (128, "u4", 0)])
def test_sparse(k, kind, selector):
    rng, total = random.Random(k), "s32" if kind[0] in "su" else "f32"
    a, b, c = random_matrix(rng, kind, 16, k // 2), random_matrix(rng, kind, 8, k), random_matrix(rng, total, 16, 8)
    sparse = spread(rng, kind, a)
    mma(f"mma.sp::ordered_metadata.sync.aligned.m16n8k{k}.row.col.{total}.{kind}.{kind}.{total}",
        {**fragments(["", kind, kind, total], a, b, c), "e": metadata(kind, sparse, selector)},
        sum_fragment(total, product(sparse.whole, b, c)), f", e0, {selector}")


def test_what_a_sparse_matrix_lacks_meets_no_infinity():
    inputs = fragments(["", "f16", "f16", "f32"], [[1] * 8] * 16, [[1, 1, math.inf, math.nan] * 4] * 8, [[0] * 8] * 16)
    mma("mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", inputs, [[encode("f32", 8)] * 4] * 32,
        ", 0x44444444, 0")


@pytest.mark.parametrize("form, kind, k, blocks, scale, byte", [
    ("mxf8f6f4.block_scale", "e3m2", 32, 1, "ue8m0", 3), ("mxf4.block_scale", "packed", 64, 2, "ue8m0", 2),
    ("mxf4nvf4.block_scale.scale_vec::4X", "packed", 64, 4, "ue4m3", 0)])
def test_block_scales(form, kind, k, blocks, scale, byte):
    rng = random.Random(k)
    a, b, c = random_matrix(rng, kind, 16, k), random_matrix(rng, kind, 8, k), random_matrix(rng, "f32", 16, 8)
    codes = [rng.choices(range(125, 130) if scale == "ue8m0" else range(48, 64, 4), k=4) for _ in range(64)]
    scales = [[2.0**(code - 127) if scale == "ue8m0" else small_float("e4m3", code) for code in word[byte:][:blocks]]
              for word in codes]
    wanted = product(scaled(a, [scales[row % 8 * 4 + 2 + row // 8] for row in range(16)]), scaled(b, scales[35::4]), c)
    words, name = [[pack(word, 8)] for word in codes], "e2m1" if kind == "packed" else kind
    mma(f"mma.sync.aligned.m16n8k{k}.row.col.kind::{form}.f32.{name}.{name}.f32.{scale}",
        {**fragments(["", kind, kind, "f32"], a, b, c), "sa": words[:32], "sb": words[32:]},
        sum_fragment("f32", wanted), f", {{sa0}}, {{{byte}, 1}}, sb0, {{{byte}, 3}}")


@pytest.mark.parametrize("layouts", ["row.col", "row.row", "col.col", "col.row"])
@pytest.mark.parametrize("d_kind, c_kind", [("f32", "f32"), ("f32", "f16"), ("f16", "f16")])
def test_four_products_in_quad_pairs(layouts, d_kind, c_kind):
    def stacked(kind: str, matrix: Matrix, across: bool = False) -> Registers:
        def place(lane: int, i: int) -> tuple[int, int]:
            row, column = (((lane & 1) + (i & 2), (i & 4) + (lane & 2) + (i & 1)) if kind == "f32"
                           else (i, lane % 4) if across else (lane % 4, i))
            return lane // 4 % 4 * 8 + lane // 16 * 4 + row, column
        return fragment(kind, matrix, place)
    rng = random.Random(1)
    a, b, c = (random_matrix(rng, "f16", 32, columns) for columns in (4, 4, 8))
    wanted = [row for i in range(0, 32, 8) for row in product(a[i:i + 8], b[i:i + 8], c[i:i + 8])]
    inputs = {"a": stacked("f16", a, layouts[:3] == "col"), "b": stacked("f16", b, layouts[4:] == "row"),
              "c": stacked(c_kind, c)}
    mma(f"mma.sync.aligned.m8n8k4.{layouts}.{d_kind}.f16.f16.{c_kind}", inputs, stacked(d_kind, wanted))


WMMA = [(*shape, 16, kind, total) for shape in [(16, 16), (8, 32), (32, 8)]
        for kind, total in [("f16", "f32"), ("f16", "f16"), ("bf16", "f32"), ("s8", "s32")]]
WMMA += [(16, 16, 8, "tf32", "f32"), (8, 8, 4, "f64", "f64")]


@pytest.mark.parametrize("m, n, k, kind, total, layouts", [
    *((*form, layouts) for form, layouts in itertools.product(WMMA, ["row col row col", "col row col row"])),
    (8, 8, 32, "s4", "s32", "row col row row"), (8, 8, 128, "b1", "s32", "row col col col")])
def test_wmma(m, n, k, kind, total, layouts):
    def in_memory(name: str, matrix: Matrix, by_column: bool) -> bytes:
        lines = zip(*matrix) if by_column else matrix
        return b"".join(row_bytes(name, line).ljust(256, b"\0") for line in lines).ljust(8192, b"\0")
    rng, (of_a, of_b, of_c, of_d), shape, wide = random.Random(k), layouts.split(), f"m{m}n{n}k{k}", kind == "f64"
    a, b, c = random_matrix(rng, kind, m, k), random_matrix(rng, kind, n, k), random_matrix(rng, total, m, n)
    factors = [vector(name, 8 if kind == "f16" else rows * k * bits_of(kind) // 1024, wide)
               for name, rows in (("a", m), ("b", n))]
    sums = vector("c", m * n * bits_of(total) // 1024, wide)
    types = f"{total}.{total}" if kind == "f16" else f"{total}.{kind}.{kind}.{total}"
    body = f""".reg .b32 a<8>, b<8>, c<8>; .reg .f64 aw0, bw0, cw<2>;
        wmma.load.a.sync.aligned.{of_a}.{shape}.global.{kind} {factors[0]}, [in], {2048 // bits_of(kind)};
        wmma.load.b.sync.aligned.{of_b}.{shape}.{kind} {factors[1]}, [in+8192], {2048 // bits_of(kind)};
        wmma.load.c.sync.aligned.{of_c}.{shape}.{total} {sums}, [in+16384], {2048 // bits_of(total)};
        wmma.mma{'.and.popc' * (kind == 'b1')}.sync.aligned.{of_a}.{of_b}.{shape}.{types}
            {sums}, {factors[0]}, {factors[1]}, {sums};
        wmma.store.d.sync.aligned.{of_d}.{shape}.{total} [out], {sums};"""
    outcome = run(kernel(body), in_memory(kind, a, of_a == "col") + in_memory(kind, b, of_b == "row")
                  + in_memory(total, c, of_c == "col"))
    d = product(a, b, c)
    assert outcome.status == 0, outcome.stderr
    assert outcome.output == b"".join(row_bytes(total, line) for line in (zip(*d) if of_d == "col" else d)
                                      ).ljust(len(outcome.output), b"\0")


@pytest.mark.parametrize("form, cause", [
    ("m16n8k64.row.col.f32.f16.f16.f32", "shape"), ("m16n16k16.row.col.f32.f16.f16.f32", "shape"),
    ("m16n8k16.row.col.s32.f16.f16.s32", "types"), ("m16n8k16.col.col.f32.f16.f16.f32", ".row.col"),
    ("m16n8k16.row.col.satfinite.f32.f16.f16.f32", ".satfinite"), ("m16n8k8.row.col.f32.f16.f16.f32", "operand"),
    ("row.col.f32.f16.f16.f32", "no shape")])
def test_an_unknown_form_is_refused(form, cause):
    outcome = run(kernel(f"mma.sync.aligned.{form} {vector('r', 4)}, {vector('r', 4)}, {{r1, r2}}, {vector('r', 4)};"))
    assert outcome.status == REFUSED and cause in outcome.stderr and form in outcome.stderr
