"""tcgen05 and clusterlaunchcontrol."""
import random

import pytest
from operands import (CODES, SHARED_BYTES, SMALL_FLOATS, TILE, Matrix, Registers, bits_of, encode, pack, product,
                      random_matrix, results_of, row_bytes, run_with, scaled, spread, store_matrix, vector, words_of)
from running import DEADLOCKED, ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, REFUSED, kernel, run

MBARRIER = SHARED_BYTES - 8
SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
# r9 is the address of the warp's own quarter.
START = f"""shr.u32 r9, t, 5; shl.b32 r9, r9, 21; setp.eq.u32 p1, t, 0; setp.eq.u32 p2, g, 0;
    @p1 mbarrier.init.shared.b64 [tile+{MBARRIER}], 1;"""
# Where the inputs of `issue` go.
COLUMNS = {"c": 0, "a": 256, "e": 272, "sa": 280, "sb": 288}
NUMBERS = {"f16": 0, "bf16": 1, "tf32": 2, "u8": 0, "s8": 1, "e4m3": 0, "e5m2": 1, "e2m3": 3, "e3m2": 4, "e2m1": 5,
           "packed": 1, "f32": 1, "s32": 2}


def issue(instruction: str, inputs: dict[str, Registers], count: int, shared: list[bytearray], seed: int | None = 1,
          waits: bool = True) -> Registers:
    """Puts each input in its columns, a lane for each thread. Then one thread issues, and all read from column 0."""
    body = START + "".join(f"tcgen05.st.sync.aligned.32x32b.x1.b32 [r9+{COLUMNS[name] + i}], {{{name}{i}}};"
                           for name, registers in inputs.items() for i in range(len(registers[0])))
    body += f"""tcgen05.wait::st.sync.aligned; tcgen05.fence::before_thread_sync; {SYNC} @p2 {instruction};
        @p2 tcgen05.commit.cta_group::{len(shared)}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64
            [tile+{MBARRIER}], {2 * len(shared) - 1};"""
    body += f"wait: mbarrier.try_wait.parity.shared.b64 p3, [tile+{MBARRIER}], 0; @!p3 bra wait;" * waits
    body += f"tcgen05.ld.sync.aligned.32x32b.x{count}.b32 {vector('x', count)}, [r9]; tcgen05.wait::ld.sync.aligned;"
    outcome = run_with(body, inputs, count, [bytes(image) for image in shared], threads=128, seed=seed)
    return results_of(outcome, count, 128 * len(shared))


def in_cells(kind: str, row: list[float]) -> bytes:
    """As shared memory has it, where 16 numbers of 4 or 6 bits are packed at the start of each 16 bytes."""
    if kind not in ("e2m3", "e3m2", "e2m1"):
        return row_bytes(kind, row)
    _, exponent, mantissa, shift = SMALL_FLOATS[kind]
    codes = [CODES[kind][x] >> shift for x in row]
    return b"".join(pack(codes[i:i + 16], 1 + exponent + mantissa).to_bytes(16, "little")
                    for i in range(0, len(row), 16))


def check(kind: str, types: str, m: int = 128, blocks: int = 1, *, ws: bool = False, a_in_tensor: bool = False,
          transposed: bool = False, is_sparse: bool = False, scales: int = 0) -> None:
    rng, n, rows, (total, a_kind, b_kind) = random.Random(m), 64, m // blocks, types.split(".")
    stored, shared = 256 // bits_of(a_kind), [bytearray(SHARED_BYTES // 2) for _ in range(blocks)]
    a, b, c = (random_matrix(rng, *form)
               for form in [(a_kind, m, stored), (b_kind, n, stored << is_sparse), (total, m, n)])
    half = rows == 64 and not ws and (blocks == 1 or is_sparse)
    width = n if half else n * rows // 128
    # For each lane of each block: its row, and its first column of D.
    lanes = [(block * rows + (lane // 32 * 16 + lane % 16 if half else lane % rows),
              0 if half else lane // rows * width)
             for block in range(blocks) for lane in range(128)]

    def in_lanes(matrix: Matrix) -> Registers:
        return [[encode(total, x) for x in (c if half and i & 16 else matrix)[row][first:first + width]]
                for i, (row, first) in enumerate(lanes)]
    inputs = {"c": in_lanes(c), "a": [words_of(row_bytes(a_kind, a[row])) for row, _ in lanes]}
    for block, image in enumerate(shared):
        descriptors = [store_matrix(image, start, [in_cells(name, row) for row in part], 64,
                                    transposed * bits_of(name) // 8)
                       for start, name, part in [(0, a_kind, a[block * rows:][:rows]),
                                                 (16384, b_kind, b[block * n // blocks:][:n // blocks])]]
    operands = ["[0]", "[256]" if a_in_tensor else descriptors[0], descriptors[1]]
    descriptor = (is_sparse << 2 | NUMBERS[a_kind] << 7 | NUMBERS[b_kind] << 10 | transposed * 3 << 15 | n // 8 << 17
                  | m // 16 << 24 | (1 << 23 if scales else NUMBERS[total] << 4))
    if is_sparse:
        sparse, wide = spread(rng, a_kind, a), bits_of(a_kind) >= 16
        a, descriptor = sparse.whole, descriptor | wide
        inputs["e"] = [[0, pack([sparse.indexes[row & ~8 | down] >> 2 * (row & 8) & 0xffff for down in (0, 8)], 16)]
                       if wide else words_of(sparse.indexes[row].to_bytes(8, "little")) for row, _ in lanes]
        operands.append("[272]")
    if scales:
        byte = 4 - scales
        powers = [[rng.randrange(-2, 3) for _ in range(4)] for _ in range(m + n)]
        factors = [[2.0**power for power in row[byte:]] for row in powers]
        words = [pack([127 + power for power in row], 8) for row in powers]
        a, b, descriptor = scaled(a, factors[:m]), scaled(b, factors[m:]), descriptor | byte << 4 | byte << 29
        inputs["sa"] = [words[i // 128 * rows:][:rows][i % 32::32] for i in range(len(lanes))]
        inputs["sb"] = [words[m + first:][:width][i % 32::32] for i, (_, first) in enumerate(lanes)]
    operands += [descriptor, *["[280]", "[288]"] * bool(scales), 1]
    opcode = f"tcgen05.mma{'.ws' * ws}{'.sp' * is_sparse}.cta_group::{blocks}.kind::{kind}"
    assert issue(f"{opcode} {', '.join(map(str, operands))}", inputs, width, shared) == in_lanes(product(a, b, c))


@pytest.mark.parametrize("kind, types", [("f16", "f32.f16.f16"), ("f16", "f16.f16.f16"), ("f16", "f32.bf16.bf16"),
                                         ("tf32", "f32.tf32.tf32"), ("i8", "s32.s8.u8"), ("f8f6f4", "f32.e4m3.e2m1"),
                                         ("f8f6f4", "f32.e2m3.e5m2"), ("f8f6f4", "f32.e2m1.e3m2")])
@pytest.mark.parametrize("form", [{}, {"a_in_tensor": True}, {"is_sparse": True}])
def test_types(kind, types, form):
    check(kind, types, **form)


@pytest.mark.parametrize("m, blocks, ws",
                         [(64, 1, False), (128, 2, False), (256, 2, False), (64, 1, True), (32, 1, True)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_layouts_of_the_result(m, blocks, ws, is_sparse):
    check("f16", "f32.f16.f16", m, blocks, ws=ws, is_sparse=is_sparse, a_in_tensor=not ws and not is_sparse)


@pytest.mark.parametrize("kind, types", [("f16", "f32.bf16.bf16"), ("i8", "s32.s8.s8")])
def test_transposed(kind, types):
    check(kind, types, 256, 2, transposed=True)


@pytest.mark.parametrize("kind, types, scales", [("mxf8f6f4.block_scale", "f32.e4m3.e2m1", 1),
                                                 ("mxf4.block_scale.block32", "f32.packed.packed", 2),
                                                 ("mxf4nvf4.block_scale.block16", "f32.packed.packed", 4)])
@pytest.mark.parametrize("m, blocks", [(128, 1), (256, 2), (128, 2)])
def test_block_scales(kind, types, scales, m, blocks):
    check(kind, types, m, blocks, scales=scales, is_sparse=m == 256)


ONES = [bytearray(row_bytes("f16", [1] * 64))]
PLAIN = f"tcgen05.mma.cta_group::1.kind::f16 [0], {TILE >> 4}, {TILE >> 4}, {1 << 4 | 1 << 17 | 8 << 24}"
EIGHTS = {"c": [[encode("f32", 8)] * 8] * 128}


@pytest.mark.parametrize("rest, wanted, kept",
                         [("0", 16, []), ("1, 2", 18, []), ("{1, 0, 0x10000, 0}, 1", 24, [0, 80])])
def test_what_becomes_of_c(rest, wanted, kept):
    assert issue(f"{PLAIN}, {rest}", EIGHTS, 8, ONES) == [[encode("f32", 8 if lane in kept else wanted)] * 8
                                                          for lane in range(128)]


def test_a_product_finishes_late_only_under_a_seed():
    assert issue(f"{PLAIN}, 0", EIGHTS, 8, ONES, None, waits=False)[0][0] == encode("f32", 16)
    assert issue(f"{PLAIN}, 0", EIGHTS, 8, ONES, 1, waits=False)[0][0] == encode("f32", 8)


@pytest.mark.parametrize("shape, quarters", [("128x256b", [0, 1, 2, 3]), ("128x128b", [0, 1, 2, 3]),
                                             ("64x128b.warpx2::02_13", [0, 1, 0, 1]),
                                             ("64x128b.warpx2::01_23", [0, 0, 1, 1]), ("32x128b.warpx4", [0] * 4)])
def test_copies_from_shared_memory(shape, quarters):
    rng, size, shared = random.Random(1), 32 if "256" in shape else 16, [bytearray(8192), bytearray(8192)]
    rows = [[rng.randbytes(size) for _ in range(128)] for _ in shared]
    descriptors = [store_matrix(image, 0, own, 32) for image, own in zip(shared, rows)]
    assert issue(f"tcgen05.cp.cta_group::2.{shape} [0], {descriptors[0]}", {}, size // 4, shared) == [
        words_of(own[32 * quarter + i]) for own in rows for quarter in quarters for i in range(32)]


SHAPES = {"16x64b.x4": lambda t, i: (t // 4 + t % 2 * 8, t // 2 % 2 + 2 * i),
          "16x128b.x2": lambda t, i: (t // 4 + i % 2 * 8, t % 4 + i // 2 * 4),
          "16x256b.x1": lambda t, i: (t // 4 + i // 2 * 8, t % 4 * 2 + i % 2),
          "16x32bx2.x4": lambda t, i: (t % 16, t // 16 * 4 + i)}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("packs", [False, True])
def test_shapes_of_loads_and_stores(shape, packs):
    def wanted(lane: int, column: int) -> int:
        return cells[lane][2 * column] | cells[lane][2 * column + 1] << 16 if packs else cells[lane][column]
    cells = [[lane << 8 | column for column in range(16)] for lane in range(128)]
    split = f", {4 << packs}" * ("x2." in shape)
    body = f"""{START} tcgen05.st.sync.aligned.32x32b.x16.b32 [r9], {vector('c', 16)};
        tcgen05.ld.sync.aligned.{shape}{'.pack::16b' * packs}.b32 {vector('x', 4)}, [r9+0x100000]{split};
        tcgen05.st.sync.aligned.{shape}{'.unpack::16b' * packs}.b32 [r9]{split}, {vector('x', 4)};
        tcgen05.ld.sync.aligned.32x32b.x1.b32 {{x4}}, [r9+7];"""
    assert results_of(run_with(body, {"c": cells}, 5, threads=128), 5, 128) == [
        [wanted(t // 32 * 32 + 16 + lane, column) for lane, column in (SHAPES[shape](t % 32, i) for i in range(4))]
        + [cells[t | 16][7]] for t in range(128)]


def allocate(columns: int, result: str = "r1") -> str:
    return f"tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], {columns}; ld.shared.b32 {result}, [tile];"


def test_columns_are_allocated_apart_and_used_again():
    body = (allocate(256, "x0") + allocate(128, "x1") + "tcgen05.dealloc.cta_group::1.sync.aligned.b32 x0, 256;"
            + allocate(32, "x2") + "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;")
    assert results_of(run_with(body, {}, 3), 3)[0] == [0, 256, 0]


@pytest.mark.parametrize("body, status", [
    (allocate(48), ILLEGAL_INSTRUCTION), (allocate(512) + allocate(32), DEADLOCKED),
    ("tcgen05.dealloc.cta_group::1.sync.aligned.b32 0, 32;", ILLEGAL_INSTRUCTION),
    ("tcgen05.ld.sync.aligned.32x32b.x2.b32 {r1, r2}, [511];", ILLEGAL_ADDRESS),
    (PLAIN.replace("[0]", "[508]") + ", 0;", ILLEGAL_ADDRESS),
    ("tcgen05.cp.cta_group::2.128x128b [0], 0;", ILLEGAL_INSTRUCTION),
    (PLAIN.replace("f16", "tf32") + ", 0;", REFUSED), (PLAIN.replace("f16", "f16.ashift") + ", 0;", REFUSED),
    ("tcgen05.shift.cta_group::1.down [0];", REFUSED)])
def test_misuse_fails_the_launch(body, status):
    assert run_with(body, {}, 1).status == status


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_cancelled_clusters_have_their_work_taken_over_exactly_once(seed):
    body = f""".shared .align 16 .b8 response[16]; .shared .align 8 .b64 arrived; .reg .b128 answer;
        mov.u32 r1, %ctaid.x; mov.u32 r2, %ctaid.y; mov.u32 r5, %cluster_ctarank; setp.eq.u32 p1, r5, 0; mov.u32 r6, 0;
        mbarrier.init.shared.b64 [arrived], 1;
        work: mad.lo.u32 r3, r2, 20, r1; mad.wide.u32 d1, r3, 4, out; mad.lo.u32 r4, r6, 256, 1;
        red.global.add.u32 [d1], r4; mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 16; {SYNC}
        @p1 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128
            [response], [arrived];
        wait: mbarrier.try_wait.parity.shared.b64 p2, [arrived], r6; @!p2 bra wait;
        add.u32 r6, r6, 1; ld.shared.b128 answer, [response];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p2, answer;
        clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {{r1, _, _, _}}, answer;
        clusterlaunchcontrol.query_cancel.get_first_ctaid::y.b32.b128 r2, answer; add.u32 r1, r1, r5; @p2 bra work;"""
    words = run(kernel(body), grid="20,6", cluster=2, block=1, seed=seed).words(121)
    assert [word % 256 for word in words] == [1] * 120 + [0]
    assert 1 < words.count(1) < 120
