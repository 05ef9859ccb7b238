"""Floating-point instructions against exact rational arithmetic, rounded once."""
import dataclasses
import fractions
import itertools
import math
import random

import pytest
from running import VECTOR_LEVELS, evaluate

Fraction = fractions.Fraction
MODES = ["rn", "rz", "rm", "rp"]


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    exponent: int
    mantissa: int
    has_infinity: bool = True

    @property
    def bits(self):
        return 1 + self.exponent + self.mantissa

    @property
    def sign(self):
        return 1 << self.bits - 1

    @property
    def largest(self):
        return self.sign - 1 - (1 << self.mantissa if self.has_infinity else 1)

    def value(self, code):
        """A Fraction, or a float for an infinity or a NaN."""
        size, sign = code & self.sign - 1, -1 if code & self.sign else 1
        if size > self.largest:
            return sign * math.inf if self.has_infinity and size == self.largest + 1 else math.nan
        exponent, units = divmod(size, 1 << self.mantissa)
        scale = max(exponent, 1) - (1 << self.exponent - 1) + 1 - self.mantissa
        return sign * (units + (exponent > 0 and 1 << self.mantissa)) * Fraction(2)**scale

    def round(self, value, mode, finite=False):
        """Finds the two neighbouring codes by bisection. None for a NaN."""
        if value != value:
            return None
        negative, size = value < 0, abs(value)
        low, high = 0, self.largest + 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.value(middle) <= size else (low, middle)
        below = self.value(low)
        step = self.value(high) - below if high <= self.largest else below - self.value(low - 1)
        rest = size - below if size != math.inf else 2 * step
        if mode in ("rn", "rna"):
            up = 2 * rest > step or 2 * rest == step and (mode == "rna" or low % 2)
        else:
            up = size == math.inf or rest and mode == ("rm" if negative else "rp")
        return min(low + bool(up), self.largest + (self.has_infinity and not finite)) | negative * self.sign

    def samples(self, count):
        chooser, one = random.Random(self.name), self.round(1, "rn")
        edges = [0, 1, (1 << self.mantissa) - 1, 1 << self.mantissa, one, one + 1, one - 1, self.round(2.5, "rn"),
                 self.largest, self.largest + 1, self.sign - 1]
        # Short mantissas near one make ties likely.
        near = [one + (chooser.randrange(-30 << 8, 34 << 8) << self.mantissa >> 8) & self.sign - 1
                for _ in range(count)]
        return [code | chooser.getrandbits(1) * self.sign
                for code in edges * 2 + near + [chooser.getrandbits(self.bits - 1) for _ in range(count)]]

    def flushed(self, code):
        return code if code & self.sign - 1 >= 1 << self.mantissa else code & self.sign


F64, F32, F16, BF16 = Format("f64", 11, 52), Format("f32", 8, 23), Format("f16", 5, 10), Format("bf16", 8, 7)
E4M3, E5M2, TF32 = Format("e4m3", 4, 3, False), Format("e5m2", 5, 2), Format("tf32", 8, 10)


def rows_of(kind):
    samples, chooser = kind.samples(40), random.Random(2)
    return [(code, *chooser.choices(samples, k=2)) for code in samples]


def check(text, rows, wanted, kind=None):
    """With a kind, None stands for any NaN, and a zero may have either sign."""
    for level in VECTOR_LEVELS:
        for row, want, got in zip(rows, wanted, evaluate(text, rows, level)):
            if kind and want is None:
                assert math.isnan(kind.value(got)), [hex(value) for value in row]
            elif not (kind and (want | got) & kind.sign - 1 == 0):
                assert hex(got) == hex(want), f"{[hex(value) for value in row]} at level {level}"


def exactly(function, values):
    """With an infinity or a NaN, only the signs of the finite inputs matter."""
    if any(isinstance(value, float) for value in values):
        values = [value if isinstance(value, float) else float((value > 0) - (value < 0)) for value in values]
    return function(*values)


ARITHMETIC = {"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b,
              "fma": lambda a, b, c: a * b + c, "div": lambda a, b: a / b}


@pytest.mark.parametrize("name, kind, mode", [
    (name, kind, mode) for name, kind, mode in itertools.product(ARITHMETIC, (F64, F32, F16, BF16), MODES)
    if kind.bits > 16 or mode == "rn" and name != "div"], ids=str)
def test_arithmetic(name, kind, mode):
    count, n = 3 if name == "fma" else 2, kind.bits
    rows = [row[:count] for row in rows_of(kind) if name != "div" or kind.value(row[1])]
    text = f"{name}.{mode}.{kind.name} x{n}, " + ", ".join(f"{letter}{n}" for letter in "abc"[:count])
    check(text, rows,
          [kind.round(exactly(ARITHMETIC[name], [kind.value(code) for code in row]), mode) for row in rows], kind)


def test_a_half_fma_rounds_once():
    """The product lies on a tie, and an addend too small for an f32 to hold decides it."""
    tie = [F16.round(Fraction(3), "rn"), F16.round(Fraction(683), "rn")]
    assert evaluate("fma.rn.f16 x16, a16, b16, c16", [(*tie, 1), (*tie, 0x8001)]) == [0x6801, 0x6800]


@pytest.mark.parametrize("source, to, mode", [
    (source, to, mode) for source, to, mode in itertools.product((F64, F32, F16, BF16), (F64, F32, F16, BF16), MODES)
    if source != to and (to.bits <= source.bits or mode == "rn")], ids=str)
def test_conversion(source, to, mode):
    rows = [(code,) for code in source.samples(60)]
    rounding = f".{mode}" if to.bits <= source.bits else ""
    check(f"cvt{rounding}.{to.name}.{source.name} x{to.bits}, a{source.bits}", rows,
          [to.round(source.value(code), mode) for code, in rows], to)


def test_every_half_converts_and_comes_back():
    rows = [(code,) for code in range(1 << 16) if code & 0x7fff <= 0x7c00]
    check("cvt.f32.f16 r1, a16; cvt.rn.f16.f32 x16, r1", rows, [code for code, in rows])


@pytest.mark.parametrize("to", [E4M3, E5M2, F16], ids=str)
def test_pairs_saturate(to):
    rows = [row[:2] for row in rows_of(F32) if all(abs(F32.value(code)) > 0 for code in row)]
    wanted = [to.round(F32.value(a), "rn", True) << to.bits | to.round(F32.value(b), "rn", True) for a, b in rows]
    check(f"cvt.rn.satfinite.{to.name}x2.f32 x{2 * to.bits}, a32, b32", rows, wanted)


@pytest.mark.parametrize("source", [E4M3, E5M2], ids=str)
def test_every_fp8_widens(source):
    rows = [(code << 8,) for code in range(256)]
    check(f"cvt.rn.f16x2.{source.name}x2 r1, a16; shr.u32 x32, r1, 16", rows,
          [F16.round(source.value(code), "rn") for code in range(256)], F16)


def test_tf32_rounds_ties_away():
    rows = [(code,) for code in F32.samples(60) + [0x3f801000, 0xbf801000]]
    check("cvt.rna.tf32.f32 r1, a32; shr.u32 x32, r1, 13", rows, [TF32.round(F32.value(a), "rna") for a, in rows], TF32)


@pytest.mark.parametrize("kind, letter, bits, mode", list(itertools.product((F64, F32, F16), "us", (32, 64), MODES)),
                         ids=str)
def test_integers_both_ways(kind, letter, bits, mode):
    least, most = (-2**(bits - 1), 2**(bits - 1) - 1) if letter == "s" else (0, 2**bits - 1)
    rounded = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode]

    def integer(value):
        if value != value:
            return 2**(bits - 1) if 64 in (bits, kind.bits) else 0
        return rounded(max(least, min(value, most))) % 2**bits

    rows = [(code,) for code in kind.samples(40) + [kind.round(end, "rn") for end in (least, most)]]
    check(f"cvt.{mode}i.{letter}{bits}.{kind.name} x{bits}, a{kind.bits}", rows,
          [integer(kind.value(a)) for a, in rows])
    chooser = random.Random(3)
    rows = [(chooser.randint(least, most) >> chooser.randrange(bits),) for _ in range(60)] + [(least,), (most,), (0,)]
    check(f"cvt.{mode}.{kind.name}.{letter}{bits} x{kind.bits}, a{bits}", rows, [kind.round(a, mode) for a, in rows])


@pytest.mark.parametrize("kind", [F64, F32, F16, BF16], ids=str)
@pytest.mark.parametrize("name", "eq ne lt le gt ge equ neu ltu leu gtu geu num nan".split())
def test_comparison(kind, name):
    def compare(a, b):
        if a != a or b != b:
            return name.endswith("u") or name == "nan"
        return {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b, "nu": True,
                "na": False}[name[:2]]

    rows = list(itertools.product(kind.samples(0)[:11], repeat=2))
    check(f"setp.{name}.{kind.name} xp, a{kind.bits}, b{kind.bits}", rows,
          [compare(*map(kind.value, row)) for row in rows])


ONE, NAN, MINUS_ZERO, INFINITY = 0x3f800000, 0x7fffffff, 0x80000000, 0x7f800000


@pytest.mark.parametrize("text, inputs, result", [
    ("add.f32 x32, a32, b32", (INFINITY, 0xff800000), NAN),
    ("add.f32 x32, a32, b32", (0xffc00123, ONE), NAN),
    ("add.rm.f32 x32, a32, b32", (ONE, 0xbf800000), MINUS_ZERO),
    ("mul.f32 x32, a32, b32", (1, 0x40000000), 2),
    ("mul.ftz.f32 x32, a32, b32", (0x80000001, 0x7f000000), MINUS_ZERO),
    ("mul.ftz.f32 x32, a32, b32", (0x00800000, 0x3f000000), 0),
    ("add.ftz.f16x2 x32, a32, b32", (0x00013c00, 0x00013c00), 0x4000),
    ("add.sat.f32 x32, a32, b32", (ONE, ONE), ONE),
    ("add.sat.f32 x32, a32, b32", (NAN, ONE), 0),
    ("fma.rn.relu.bf16x2 x32, a32, b32, c32", (0x3f80bf80, 0x40004000, 0), 0x40000000),
    ("min.f32 x32, a32, b32", (0, MINUS_ZERO), MINUS_ZERO),
    ("max.f32 x32, a32, b32", (MINUS_ZERO, 0), 0),
    ("max.f32 x32, a32, b32", (NAN, ONE), ONE),
    ("min.f32 x32, a32, b32", (ONE, NAN), ONE),
    ("max.NaN.f32 x32, a32, b32", (0x7fc00000, ONE), NAN),
    ("max.xorsign.abs.f32 x32, a32, b32", (0xc0000000, ONE), 0xc0000000),
    ("min.f32 x32, a32, b32, c32", (ONE, 0x40000000, 0x3f000000), 0x3f000000),
    ("copysign.f32 x32, a32, b32", (MINUS_ZERO, ONE), 0xbf800000),
    ("neg.f16x2 x32, a32", (0xbc003c00,), 0x3c00bc00),
    ("abs.f64 x64, a64", (0xbff0000000000000,), 0x3ff0000000000000),
    ("div.rn.f32 x32, a32, b32", (ONE, MINUS_ZERO), 0xff800000),
    ("div.approx.f32 x32, a32, b32", (0x7f000000, 0x7f000000), 0),
    ("sqrt.rz.f32 x32, a32", (0x40a00000,), 0x400f1bbc),
    ("sqrt.rn.f32 x32, a32", (0x40a00000,), 0x400f1bbd),
    ("rsqrt.approx.f64 x64, a64", (0x4010000000000000,), 0x3fe0000000000000),
    ("ex2.approx.f32 x32, a32", (0x40400000,), 0x41000000),
    ("lg2.approx.f32 x32, a32", (0x41000000,), 0x40400000),
    ("cvt.rmi.f32.f32 x32, a32", (0xbf000000,), 0xbf800000),
    ("cvt.rni.f32.f32 x32, a32", (0x40200000,), 0x40000000),
    ("cvt.rpi.f64.f64 x64, a64", (0xbfe0000000000000,), 1 << 63),
    ("cvt.rn.relu.f16.f32 x16, a32", (0xbf800000,), 0),
    ("cvt.rp.satfinite.ue8m0x2.f32 x16, a32, b32", (0x3fc00000, ONE), 0x807f),
    ("set.gt.f32.f32 x32, a32, 0f3F800000", (0x40000000,), ONE),
    ("mov.f32 x32, -1.5e-1", (), 0xbe19999a),
    ("mov.f64 x64, 0f3F800000", (), 0x3ff0000000000000),
    ("testp.subnormal.f32 xp, a32", (0x80000001,), 1),
    ("testp.normal.f32 xp, a32", (1,), 0),
    ("testp.finite.f64 xp, a64", (0xfff0000000000000,), 0),
    ("testp.notanumber.f32 xp, a32", (0xff800001,), 1),
])
def test_special_case(text, inputs, result):
    check(text, [(*inputs, 0)], [result])
