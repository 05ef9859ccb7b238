"""Integer instructions against the PTX manual's definitions, written with Python's unbounded integers."""
import itertools
import random

import pytest
from running import VECTOR_LEVELS, evaluate

EDGES = [0, 1, 2, 7, 31, 32, 33, 63, 64, 255, 0x7fff, 0x8000, 0xffffff, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63, -2,
         -1]
RANDOM = random.Random(1)
INPUTS = [(a % 2**64, b % 2**64, RANDOM.choice(EDGES) % 2**64) for a, b in itertools.product(EDGES, EDGES)]
INPUTS += [tuple(RANDOM.getrandbits(RANDOM.choice([4, 6, 16, 32, 64])) for _ in range(3)) for _ in range(400)]


def cut(value, bits, signed=False):
    value %= 1 << bits
    return value - (1 << bits) if signed and value >> bits - 1 else value


def clamp(value, bits, signed):
    return max(-(1 << bits - 1) if signed else 0, min(value, (1 << bits - signed) - 1))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def field(a, position, length, bits, signed):
    position, length = position & 255, length & 255
    sign = signed and length and a >> min(position + length - 1, bits - 1) & 1
    return sum((a >> position + i & 1 if i < length and position + i < bits else sign) << i for i in range(bits))


def inserted(a, b, position, length, bits):
    mask = (1 << (length & 255)) - 1 << (position & 255)
    return b & ~mask | a << (position & 255) & mask


def permuted(a, b, selectors):
    pool = (cut(b, 32) << 32 | cut(a, 32)).to_bytes(8, "little")
    picks = [selectors >> 4 * i & 15 for i in range(4)]
    return int.from_bytes(bytes((pool[s & 7] >> 7) * 255 if s & 8 else pool[s] for s in picks), "little")


def parts(word, bits, signed):
    return [cut(word >> shift, bits, signed) for shift in range(0, 32, bits)]


def joined(values, bits):
    return sum(cut(value, bits) << bits * i for i, value in enumerate(values))


def typed(letter, n):
    """Each case is an instruction, the width of its result, and what it gives for a, b and c of the type."""
    t, s, two, three = f"{letter}{n}", letter == "s", f"x{n}, a{n}, b{n}", f"x{n}, a{n}, b{n}, c{n}"
    yield f"add.{t} {two}", n, lambda a, b, c: a + b
    yield f"sub.{t} {two}", n, lambda a, b, c: a - b
    yield f"mul.lo.{t} {two}", n, lambda a, b, c: a * b
    yield f"mul.hi.{t} {two}", n, lambda a, b, c: a * b >> n
    yield f"mad.lo.{t} {three}", n, lambda a, b, c: a * b + c
    yield f"mad.hi.{t} {three}", n, lambda a, b, c: (a * b >> n) + c
    yield f"div.{t} {two}", n, lambda a, b, c: quotient(a, b) if b else None
    yield f"rem.{t} {two}", n, lambda a, b, c: a - quotient(a, b) * b if b else None
    yield f"min.{t} {two}", n, lambda a, b, c: min(a, b)
    yield f"max.{t} {two}", n, lambda a, b, c: max(a, b)
    yield f"sad.{t} {three}", n, lambda a, b, c: c + abs(a - b)
    yield f"setp.lt.{t} xp, a{n}, b{n}", 1, lambda a, b, c: a < b
    yield f"setp.le.and.{t} xp, a{n}, b{n}, !cp", 1, lambda a, b, c: a <= b and not c & 1
    yield f"setp.gt.or.{t} _|xp, a{n}, b{n}, cp", 1, lambda a, b, c: a <= b or c & 1
    yield f"set.ne.u32.{t} x32, a{n}, b{n}", 32, lambda a, b, c: -(a != b)
    yield f"selp.{t} {two}, cp", n, lambda a, b, c: a if c & 1 else b
    yield f"and.b32 r1, b32, 127; shr.{t} x{n}, a{n}, r1", n, lambda a, b, c: a >> (b & 127)
    yield f"and.b32 r1, b32, 127; shl.b{n} x{n}, a{n}, r1", n, lambda a, b, c: a << (b & 127)
    yield f"cvt.s64.{t} x64, a{n}", 64, lambda a, b, c: a
    yield f"cvt.s8.{t} x32, a{n}", 32, lambda a, b, c: cut(a, 8, True)
    yield f"cvt.sat.u8.{t} x16, a{n}", 16, lambda a, b, c: clamp(a, 8, False)
    yield f"cvt.sat.s16.{t} x16, a{n}", 16, lambda a, b, c: clamp(a, 16, True)
    if s:
        yield f"abs.{t} x{n}, a{n}", n, lambda a, b, c: abs(a)
        yield f"neg.{t} x{n}, a{n}", n, lambda a, b, c: -a
    if n < 64:
        yield f"mul.wide.{t} x{2 * n}, a{n}, b{n}", 2 * n, lambda a, b, c: a * b
        yield f"mad.wide.{t} x{2 * n}, a{n}, b{n}, 5", 2 * n, lambda a, b, c: a * b + 5
    if n > 16:
        yield f"bfe.{t} x{n}, a{n}, b32, c32", n, lambda a, b, c: field(a, b, c, n, s)
        yield f"bfind.{t} x32, a{n}", 32, lambda a, b, c: (~a if a < 0 else a).bit_length() - 1
        yield (f"bfind.shiftamt.{t} x32, a{n}", 32,
               lambda a, b, c: n - (~a if a < 0 else a).bit_length() if a not in (0, -1) else -1)
    if n > 16 and not s:
        yield f"bfi.b{n} {two}, c32, 9", n, lambda a, b, c: inserted(a, b, c, 9, n)
        yield f"bfi.b{n} {two}, 5, c32", n, lambda a, b, c: inserted(a, b, 5, c, n)
        yield f"popc.b{n} x32, a{n}", 32, lambda a, b, c: bin(a).count("1")
        yield f"clz.b{n} x32, a{n}", 32, lambda a, b, c: n - a.bit_length()
        yield f"brev.b{n} x{n}, a{n}", n, lambda a, b, c: int(f"{a:0{n}b}"[::-1], 2)
        yield f"cnot.b{n} x{n}, a{n}", n, lambda a, b, c: a == 0
        yield f"add.cc.{t} x{n}, a{n}, b{n}; addc.{t} x{n}, c{n}, 0", n, lambda a, b, c: c + (a + b >> n)
        yield f"sub.cc.{t} x{n}, a{n}, b{n}; subc.{t} x{n}, c{n}, 0", n, lambda a, b, c: c - (a < b)
        yield f"mad.lo.cc.{t} {three}; madc.hi.{t} {two}, 0", n, lambda a, b, c: a * b + c >> n


def of_words(s):
    t, two, three = "s32" if s else "u32", "x32, a32, b32", "x32, a32, b32, c32"
    yield f"mul24.lo.{t} {two}", lambda a, b, c: cut(a, 24, s) * cut(b, 24, s)
    yield f"mad24.hi.{t} {three}", lambda a, b, c: (cut(a, 24, s) * cut(b, 24, s) >> 16) + c
    yield f"szext.wrap.{t} {two}", lambda a, b, c: cut(a, b & 31, s) if b & 31 else 0
    yield f"szext.clamp.{t} {two}", lambda a, b, c: cut(a, min(cut(b, 32), 32), s) if b else 0
    yield f"dp4a.{t}.s32 {three}", lambda a, b, c: c + sum(x * y for x, y in zip(parts(a, 8, s), parts(b, 8, True)))
    yield (f"dp2a.hi.{t}.u32 {three}",
           lambda a, b, c: c + sum(x * y for x, y in zip(parts(a, 16, s), parts(b, 8, False)[2:])))
    yield f"max.{t[0]}16x2 {two}", lambda a, b, c: joined(map(max, parts(a, 16, s), parts(b, 16, s)), 16)
    yield (f"vabsdiff4.{t}.{t}.{t}.add {three}",
           lambda a, b, c: c + sum(abs(x - y) for x, y in zip(parts(a, 8, s), parts(b, 8, s))))
    yield (f"vadd2.{t}.{t}.{t}.sat {three}",
           lambda a, b, c: joined((clamp(x + y, 16, s) for x, y in zip(parts(a, 16, s), parts(b, 16, s))), 16))
    yield (f"vsub.{t}.{t}.{t}.sat x32.b1, a32.h1, b32.b2, c32",
           lambda a, b, c: c & ~0xff00 | cut(clamp(parts(a, 16, s)[1] - parts(b, 8, s)[2], 8, s), 8) << 8)
    if s:
        yield f"add.sat.s32 {two}", lambda a, b, c: clamp(a + b, 32, True)
        yield f"mad.hi.sat.s32 {three}", lambda a, b, c: clamp((a * b >> 32) + c, 32, True)
        yield f"min.relu.s32 {two}", lambda a, b, c: max(min(a, b), 0)
        yield f"slct.s32.s32 {three}", lambda a, b, c: a if c >= 0 else b
        yield f"cvt.pack.sat.u8.s32.b32 {three}", lambda a, b, c: c << 16 | clamp(a, 8, False) << 8 | clamp(b, 8, False)
        return
    yield f"shf.l.wrap.b32 {three}", lambda a, b, c: (b << 32 | a) << (c & 31) >> 32
    yield f"shf.r.clamp.b32 {three}", lambda a, b, c: (b << 32 | a) >> min(c, 32)
    yield f"bmsk.clamp.b32 {two}", lambda a, b, c: (1 << min(b, 32)) - 1 << min(a, 32)
    yield f"lop3.b32 {three}, (0xF0 & 0xCC) ^ ~0xAA & 0xff", lambda a, b, c: a & b ^ ~c
    yield f"prmt.b32 {three}", permuted
    yield f"prmt.b32.b4e {three}", lambda a, b, c: permuted(a, b, joined([(c % 4 - i) % 8 for i in range(4)], 4))
    yield "fns.b32 x32, a32, 3, 2", lambda a, b, c: ([i for i in range(3, 32) if a >> i & 1] + [-1, -1])[1]
    yield "mov.b32 {h0, h1}, a32; mov.b32 x32, {h1, h0}", lambda a, b, c: a >> 16 | a << 16


CASES = [(text, bits, n, letter == "s", function)
         for letter in "us" for n in (16, 32, 64) for text, bits, function in typed(letter, n)]
CASES += [(text, 32, 32, s, function) for s in (False, True) for text, function in of_words(s)]


@pytest.mark.parametrize("text, bits, width, signed, function", CASES, ids=[case[0] for case in CASES])
def test_value(text, bits, width, signed, function):
    """None stands for a result that PTX leaves open."""
    wanted = [function(*(cut(value, width, signed) for value in row)) for row in INPUTS]
    for level in VECTOR_LEVELS:
        for row, want, got in zip(INPUTS, wanted, evaluate(text, INPUTS, level)):
            assert want is None or got == cut(int(want), bits), f"{[hex(value) for value in row]} at level {level}"
