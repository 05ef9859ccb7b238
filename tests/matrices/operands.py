"""Matrices as lists of rows, and the ways in which the PTX manual lays them out."""
import dataclasses
import itertools
import math
import random
import struct
from typing import Callable, Sequence

from running import Outcome, kernel, run

Matrix = list[list[float]]
Registers = list[list[int]]  # by thread
Place = Callable[[int, int], tuple[int, int]]  # from a thread and one of its elements to a row and a column
SHARED_BYTES = 1 << 16
TILE = 1024  # where a block's own shared memory starts
# The bits of a container, of the exponent and of the mantissa, and how far up the number lies.
SMALL_FLOATS = {"e4m3": (8, 4, 3, 0), "e5m2": (8, 5, 2, 0), "e2m3": (8, 2, 3, 0), "e3m2": (8, 3, 2, 0),
                "e2m1": (8, 2, 1, 2), "packed": (4, 2, 1, 0)}
INDEX_PAIRS = list(itertools.combinations(range(4), 2))


def bits_of(kind: str) -> int:
    return SMALL_FLOATS[kind][0] if kind in SMALL_FLOATS else int(kind.lstrip("bftsu"))


def small_float(kind: str, code: int) -> float:
    _, exponent_bits, mantissa_bits, _ = SMALL_FLOATS[kind]
    exponent, mantissa = divmod(code % (1 << exponent_bits + mantissa_bits), 1 << mantissa_bits)
    size = math.ldexp(mantissa + (bool(exponent) << mantissa_bits),
                      max(exponent, 1) - (1 << exponent_bits - 1) + 1 - mantissa_bits)
    return -size if code >> exponent_bits + mantissa_bits else size


CODES = {kind: {small_float(kind, code): code << shift for code in reversed(range(2 << exponent + mantissa))}
         for kind, (_, exponent, mantissa, shift) in SMALL_FLOATS.items()}


def encode(kind: str, value: float) -> int:
    if kind in CODES:
        return CODES[kind][value]
    if "f" not in kind:
        return int(value) % (1 << bits_of(kind))
    bits = int.from_bytes(struct.pack({"f16": "<e", "f64": "<d"}.get(kind, "<f"), value), "little")
    return bits >> 16 if kind == "bf16" else bits


def random_matrix(rng: random.Random, kind: str, rows: int, columns: int) -> Matrix:
    """Its values are such that every sum of products is exact, even as an f16."""
    bits = min(bits_of(kind), 8)
    values: Sequence[float] = ([-3, -1.5, -0.5, 0, 0.5, 1, 2] if "f" in kind or kind in CODES
                               else range(-1 << bits - 1, 1 << bits - 1) if kind[0] == "s" else range(1 << bits))
    return [rng.choices(values, k=columns) for _ in range(rows)]


def product(a: Matrix, b: Matrix, c: Matrix) -> Matrix:
    """B has a row for each column of the result."""
    return [[sum(x * y for x, y in zip(row, column)) + old + 0.0 for column, old in zip(b, olds)]
            for row, olds in zip(a, c)]


def scaled(matrix: Matrix, scales: Matrix) -> Matrix:
    return [[x * factors[k * len(factors) // len(row)] for k, x in enumerate(row)]
            for row, factors in zip(matrix, scales)]


def pack(codes: Sequence[int], bits: int) -> int:
    return sum(code << bits * i for i, code in enumerate(codes))


def row_bytes(kind: str, row: Sequence[float]) -> bytes:
    return pack([encode(kind, x) for x in row], bits_of(kind)).to_bytes(len(row) * bits_of(kind) // 8, "little")


def words_of(data: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def fragment(kind: str, matrix: Matrix, place: Place, threads: int = 32) -> Registers:
    count = len(matrix) * len(matrix[0]) // threads
    return [words_of(row_bytes(kind, [matrix[row][column] for row, column in (place(t, i) for i in range(count))]))
            for t in range(threads)]


def in_quads(side_by_side: int, halves: int) -> Place:
    """A thread has some neighbours of a row, then those 8 rows down if there are two halves, then more to the right."""
    def place(thread: int, i: int) -> tuple[int, int]:
        block, within = divmod(i, side_by_side)
        return (thread // 32 * 16 + thread % 32 // 4 + block % halves * 8,
                (block // halves * 4 + thread % 4) * side_by_side + within)
    return place


def factor_fragment(kind: str, matrix: Matrix, threads: int = 32) -> Registers:
    return fragment(kind, matrix, in_quads(max(32 // bits_of(kind), 1), min(len(matrix) // 8, 2)), threads)


def sum_fragment(kind: str, matrix: Matrix, threads: int = 32) -> Registers:
    return fragment(kind, matrix, in_quads(2, min(len(matrix) // 8, 2)), threads)


@dataclasses.dataclass
class Sparse:
    whole: Matrix
    indexes: list[int]  # of each row, packed


def spread(rng: random.Random, kind: str, stored: Matrix) -> Sparse:
    unit = 2 if bits_of(kind) == 4 else 1
    result = Sparse([], [])
    for row in stored:
        whole, nibbles = [0.0] * 2 * len(row), []
        for first in range(0, len(row), 1 if kind == "tf32" else 2 * unit):
            pair = rng.choice([(0, 1), (2, 3)] if kind == "tf32" else INDEX_PAIRS)
            nibbles.append(pair[0] | pair[1] << 2)
            places = [pair[0] // 2] if kind == "tf32" else [index * unit + i for index in pair for i in range(unit)]
            for i, place in enumerate(places):
                whole[2 * first + place] = row[first + i]
        result.whole.append(whole)
        result.indexes.append(pack(nibbles, 4))
    return result


def metadata(kind: str, sparse: Sparse, selector: int) -> Registers:
    """Threads that the selector leaves out get nonsense."""
    givers = len(sparse.whole[0]) * bits_of(kind) // (256 if bits_of(kind) >= 16 else 128)
    registers = []
    for thread in range(2 * len(sparse.whole)):
        row, part = thread // 32 * 16 + thread % 32 // 4, thread % givers
        word = (pack([sparse.indexes[row + down] >> 16 * part & 0xffff for down in (0, 8)], 16) if bits_of(kind) >= 16
                else sparse.indexes[row + part % 2 * 8] >> part // 2 * 32 & 0xffffffff)
        registers.append([word if thread % 4 // givers == selector else 0x99999999])
    return registers


def swizzled(address: int, span: int) -> int:
    return address ^ (address >> 7) % (span // 16) << 4


def store_matrix(shared: bytearray, start: int, rows: Sequence[bytes], span: int, transposed: int = 0) -> int:
    """Returns its descriptor. `transposed` is the size of an element if it is stored along M or N."""
    if transposed:
        columns = [b"".join(row[k:k + transposed] for row in rows) for k in range(0, len(rows[0]), transposed)]
    lines = columns if transposed else rows
    down = 8 * span
    across = down * len(lines) // 8
    for i, line in enumerate(lines):
        for k, byte in enumerate(line):
            shared[swizzled(start + i * span + k // span * across + k % span, span)] = byte
    leading, stride = (down, across) if transposed and span == 16 else (across, down)
    return TILE + start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | {16: 0, 32: 3, 64: 2, 128: 1}[span] << 62


def vector(name: str, registers: Registers | int, wide: bool = False) -> str:
    count = registers if isinstance(registers, int) else len(registers[0])
    return "{" + ", ".join(f"{name}{'w' * wide}{i}" for i in range(count >> wide)) + "}"


def run_with(body: str, inputs: dict[str, Registers], results: int, shared: Sequence[bytes] = (b"",), *,
             threads: int = 32, level: int = 0, seed: int | None = None) -> Outcome:
    """A cluster has a block for each of `shared`, with that at the start of `tile`. Input "a" is in a0, a1 and so on,
    and in pairs in aw0, aw1. The body leaves its results in x0, x1."""
    total, data = threads * len(shared), b"".join(image.ljust(SHARED_BYTES, b"\0") for image in shared)
    start = f""".reg .b32 x<{results + 1}>; .reg .f64 xw<{results + 1}>; mov.u32 r1, %ctaid.x; shl.b32 r2, t, 4;
        fill: mad.lo.u32 r3, r1, {SHARED_BYTES}, r2; cvt.u64.u32 d0, r3; add.u64 d0, d0, in;
        ld.global.v2.u64 {{d1, d2}}, [d0]; st.shared.v2.u64 [r2+{TILE}], {{d1, d2}}; add.u32 r2, r2, {16 * threads};
        setp.lt.u32 p1, r2, {max(map(len, shared))}; @p1 bra fill;
        barrier.cluster.arrive; barrier.cluster.wait; mad.wide.u32 d0, g, 4, in;"""
    for name, registers in inputs.items():
        start += f".reg .b32 {name}<{len(registers[0])}>; .reg .f64 {name}w<{len(registers[0])}>;"
        for i, row in enumerate(zip(*registers)):
            start += f"ld.global.b32 {name}{i}, [d0+{len(data)}];"
            start += f"mov.b64 {name}w{i // 2}, {{{name}{i - 1}, {name}{i}}};" if i % 2 else ""
            data += struct.pack(f"<{total}I", *row)
    end = "".join(f"st.global.b32 [mine+{4 * total * i}], x{i};" for i in range(results))
    return run(".extern .shared .align 1024 .b8 tile[];" + kernel(start + body + end), data, size=1 << 19,
               grid=len(shared), cluster=len(shared), block=threads, shared=SHARED_BYTES, level=level, seed=seed)


def results_of(outcome: Outcome, count: int, threads: int = 32) -> Registers:
    words = outcome.words(count * threads)
    return [words[thread::threads] for thread in range(threads)]
