"""Tensor copies: with maps that a kernel makes, and with those of the driver."""
import ctypes
import itertools
import math
import random
import struct
from typing import Sequence

import device
import pytest
from operands import swizzled
from running import ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, MISALIGNED, REFUSED, kernel, run

DATA = random.Random(1).randbytes(1 << 15)
U8, U16, U32, F16, F32, TF32, PADDED_U6 = 0, 1, 2, 6, 7, 11, 15
SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
START = """.shared .align 1024 .b8 tile[4096]; .shared .align 128 .b8 map[128]; .shared .align 8 .b64 arrived;
    mbarrier.init.shared.b64 [arrived], 1;"""
LOAD = "shared::cluster.global.mbarrier::complete_tx::bytes"
WAIT = "wait: mbarrier.try_wait.parity.shared.b64 p1, [arrived], 0; @!p1 bra wait;"
STORED = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
SHOW = f"mad.wide.u32 d2, g, 4096, out; cp.async.bulk.global.shared::cta.bulk_group [d2], [tile], 4096; {STORED}"


def make_map(base: str, kind: int, dims: Sequence[int], strides: Sequence[int], box: Sequence[int], **more: int) -> str:
    """Leaves its address in d1. `step` is along the second dimension."""
    fields = [("global_address", 64, base), ("rank", 32, len(dims) - 1), ("elemtype", 32, kind),
              ("element_stride", 32, f"1, {more.pop('step', 1)}"), *((name, 32, value) for name, value in more.items())]
    for name, bits, values in [("global_dim", 32, dims), ("global_stride", 64, strides), ("box_dim", 32, box)]:
        fields += [(name, bits, f"{i}, {value}") for i, value in enumerate(values)]
    return "".join(f"tensormap.replace.tile.{name}.shared::cta.b1024.b{bits} [map], {operands};"
                   for name, bits, operands in fields) + """add.u64 d1, in, 0xff00;
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [d1], [map], 128;
        fence.proxy.tensormap::generic.acquire.gpu [d1], 128; prefetch.tensormap [d1];"""


def load(copy: str, size: int) -> str:
    return f"mbarrier.arrive.expect_tx.shared.b64 _, [arrived], {size}; {SYNC} {copy}; {WAIT} {SHOW}"


def braces(numbers: Sequence[int]) -> str:
    return "{" + ", ".join(map(str, numbers)) + "}"


def offsets_in(dims: Sequence[int], strides: Sequence[int], box: Sequence[int], at: Sequence[int]) -> list[int | None]:
    """Of each element of a box of 16-bit elements, or None outside the tensor."""
    return [sum(i * stride for i, stride in zip(index[::-1], [2, *strides]))
            if all(0 <= i < dim for i, dim in zip(index[::-1], dims)) else None
            for index in itertools.product(*(range(first, first + n) for first, n in zip(at[::-1], box[::-1])))]


def as_in_shared(box: bytes, span: int) -> bytes:
    return bytes(box.ljust(4096, b"\0")[swizzled(i, span)] for i in range(4096))


BOXES = [([100], [], [64], [48], 16), ([70, 20], [144], [64, 16], [16, 9], 128),
         ([70, 20], [160], [32, 9], [-8, -2], 64),
         ([24, 5, 4], [48, 256], [16, 4, 3], [16, 2, -1], 32), ([70, 20], [144], [24, 4], [96, 0], 16),
         ([8, 3, 3, 3, 3], [16, 64, 256, 1024], [8, 2, 2, 2, 2], [0, 1, 2, 0, 1], 16)]


@pytest.mark.parametrize("dims, strides, box, at, span", BOXES)
@pytest.mark.parametrize("fill, seed", [(0, None), (1, 1)])
def test_a_load_swizzles_and_fills(dims, strides, box, at, span, fill, seed):
    body = START + make_map("in", F16, dims, strides, box, swizzle_mode=span.bit_length() - 5, fill_mode=fill)
    body += f"cp.async.bulk.prefetch.tensor.{len(dims)}d.L2.global [d1, {braces(at)}];"
    body += load(f"cp.async.bulk.tensor.{len(dims)}d.{LOAD} [tile], [d1, {braces(at)}], [arrived]", 2 * math.prod(box))
    wanted = b"".join((b"\xf7\x7f" if fill else b"\0\0") if offset is None else DATA[offset:offset + 2]
                      for offset in offsets_in(dims, strides, box, at))
    assert bytes(run(kernel(body), DATA, block=1, seed=seed).words(4096, "B")) == as_in_shared(wanted, span)


FILL_TILE = f"""mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 4096;
    cp.async.bulk.{LOAD} [tile], [in], 4096, [arrived]; {WAIT}"""


@pytest.mark.parametrize("dims, strides, box, at, span", BOXES)
def test_a_store_leaves_out_what_lies_outside(dims, strides, box, at, span):
    body = START + make_map("out", U16, dims, strides, box, swizzle_mode=span.bit_length() - 5) + FILL_TILE
    body += f"cp.async.bulk.tensor.{len(dims)}d.global.shared::cta.tile.bulk_group [d1, {braces(at)}], [tile]; {STORED}"
    wanted = bytearray(8192)
    for i, offset in enumerate(offsets_in(dims, strides, box, at)):
        if offset is not None:
            wanted[offset:offset + 2] = DATA[swizzled(2 * i, span):][:2]
    assert bytes(run(kernel(body), DATA, block=1, seed=2).words(8192, "B")) == wanted


@pytest.mark.parametrize("kind, code, operation, wanted", [(F32, "f", "add", 15), (F16, "e", "add", 15),
                                                           (U32, "I", "xor", 5), (U32, "I", "max", 5)])
def test_reductions(kind, code, operation, wanted):
    body = START + make_map("out", kind, [7], [], [8]) + FILL_TILE
    body += f"cp.reduce.async.bulk.tensor.1d.global.shared::cta.{operation}.bulk_group [d1, {{0}}], [tile];" * 3
    assert run(kernel(body + STORED), struct.pack(f"<8{code}", *[5] * 8), block=1).words(8, code) == [wanted] * 7 + [0]


@pytest.mark.parametrize("kind, dims, box, more, copy, wanted, size", [
    (U8, [16, 9], [16, 6], {"step": 2}, f"2d.{LOAD} [tile], [d1, {{0, 1}}]",
     [DATA[64 * y:][:16] for y in (1, 3, 5)], 48),
    (U8, [16, 9], [16, 1], {}, f"2d.tile::gather4.{LOAD} [tile], [d1, {{0, 7, 2, 9, 2}}]",
     [DATA[448:464], DATA[128:144], bytes(16), DATA[128:144]], 64),
    (PADDED_U6, [128], [128], {}, f"1d.{LOAD} [tile], [d1, {{0}}]",
     [DATA[12 * i:][:12] + bytes(4) for i in range(8)], 96)])
def test_other_ways_to_pick_bytes(kind, dims, box, more, copy, wanted, size):
    body = START + make_map("in", kind, dims, [64], box, **more) + load(f"cp.async.bulk.tensor.{copy}, [arrived]", size)
    assert bytes(run(kernel(body), DATA, block=1).words(256, "B")) == b"".join(wanted).ljust(256, b"\0")


def test_a_load_of_tf32_rounds():
    body = START + make_map("in", TF32, [4], [], [4])
    body += load(f"cp.async.bulk.tensor.1d.{LOAD} [tile], [d1, {{0}}], [arrived]", 16)
    assert run(kernel(body), struct.pack("<2I", 0x3f800fff, 0x3f801001), block=1).words(2) == [0x3f800000, 0x3f802000]


@pytest.mark.parametrize("seed", [None, 1])
def test_a_multicast_to_pairs_tells_the_first_block_of_each(seed):
    body = START + make_map("in", U8, [64], [], [64]) + f"""setp.eq.u32 p2, g, 0;
        and.b32 r1, g, 1; setp.eq.u32 p3, r1, 0;
        selp.u32 r2, 128, 64, p2; @p3 mbarrier.arrive.expect_tx.shared.b64 _, [arrived], r2; {SYNC}
        @p2 cp.async.bulk.tensor.1d.{LOAD}.multicast::cluster.cta_group::2 [tile], [d1, {{0}}], [arrived], 0xb;
        @!p3 bra done; {WAIT} done: {SYNC} {SHOW}"""
    output = bytes(run(kernel(body), DATA, grid=4, cluster=4, block=1, seed=seed).words(4 * 4096, "B"))
    assert [output[4096 * rank:][:64] for rank in range(4)] == [DATA[:64], DATA[:64], bytes(64), DATA[:64]]


def test_a_load_finishes_late_only_under_a_seed():
    body = START + make_map("in", U8, [16], [], [16]) + f"""
        cp.async.bulk.tensor.1d.{LOAD} [tile], [d1, {{0}}], [arrived]; ld.shared.u8 r1, [tile]; st.u32 [out], r1;"""
    assert [run(kernel(body), DATA, block=1, seed=seed).words(1)[0] for seed in (None, 1)] == [DATA[0], 0]


@pytest.mark.parametrize("more, stride, copy, status", [
    ({}, 1 << 36, "2d [tile], [d1, {0, 0}]", ILLEGAL_ADDRESS), ({}, 64, "2d [tile+16], [d1, {0, 0}]", MISALIGNED),
    ({}, 64, "2d [tile+4224], [d1, {0, 0}]", ILLEGAL_ADDRESS), ({}, 64, "1d [tile], [d1, {0}]", ILLEGAL_INSTRUCTION),
    ({"interleave_layout": 1}, 64, "2d [tile], [d1, {0, 0}]", REFUSED),
    ({"swizzle_mode": 3}, 64, "2d [tile], [d1, {0, 0}]", REFUSED),
    ({}, 64, "2d.im2col::w [tile], [d1, {0, 0}]", REFUSED)])
def test_a_bad_or_unknown_copy_fails_the_launch(more, stride, copy, status):
    body = START + make_map("in", U8, [64, 8], [stride], [64, 8], **more)
    assert run(kernel(f"{body} cp.async.bulk.tensor.{LOAD}.{copy}, [arrived];"), block=1).status == status


def encode(name: str, address: int, dims: Sequence[int], strides: Sequence[int], *box: object, swizzle: int = 0,
           steps: Sequence[int] = (1,) * 5) -> tuple[int, int]:
    """Returns the error, and the address of a map of bytes."""
    where = device.made_by("cuMemAllocHost_v2", 128)
    return device.attempt(name, where, U8, len(dims), address, struct.pack(f"<{len(dims)}Q", *dims),
                          struct.pack(f"<{len(strides)}Q", *strides), *box, struct.pack(f"<{len(steps)}I", *steps), 0,
                          swizzle, 0, 0), where


def loaded(where: int, copy: str, size: int) -> bytes:
    output = device.upload(bytes(4096))
    assert device.launch(START + load(f"cp.async.bulk.tensor.{LOAD}.{copy}", size), where, output) == 0
    return device.download(output, size)


def test_the_driver_makes_a_map_and_replaces_its_address(fresh_device):
    error, where = encode("cuTensorMapEncodeTiled", 0, [64, 8], [80], struct.pack("<2I", 32, 8), swizzle=1)
    assert error == 0
    device.call("cuTensorMapReplaceAddress", where, device.upload(DATA))
    wanted = b"".join(DATA[80 * y + 16:][:32] for y in range(8))
    assert loaded(where, "2d [tile], [in, {16, 0}], [arrived]", 256) == as_in_shared(wanted, 32)[:256]


@pytest.mark.parametrize("address, dims, stride, box, swizzle", [
    (8, [64, 8], 64, [16, 8], 0), (0, [0, 8], 64, [16, 8], 0), (0, [64, 8], 72, [16, 8], 0),
    (0, [64, 8], 64, [8, 8], 0),
    (0, [64, 8], 64, [16, 257], 0), (0, [64, 8], 64, [64, 8], 1), (0, [64, 8], 1 << 40, [16, 8], 0)])
def test_the_driver_rejects_what_the_manual_rules_out(fresh_device, address, dims, stride, box, swizzle):
    error, _ = encode("cuTensorMapEncodeTiled", address, dims, [stride], struct.pack("<2I", *box), swizzle=swizzle)
    assert error == device.INVALID_VALUE


def test_im2col_follows_a_filter_over_padded_images(fresh_device):
    corner = (ctypes.c_int * 2)(-1, -1)
    error, where = encode("cuTensorMapEncodeIm2col", device.upload(DATA), [16, 5, 3, 2], [16, 80, 240], corner,
                          corner, 16, 14, steps=[1, 2, 1, 1])
    assert error == 0
    pixels = [(n, y + 2, x + 1) for n in range(2) for y in range(-1, 2) for x in range(-1, 4, 2)][1:15]
    wanted = b"".join(DATA[240 * n + 80 * y + 16 * x:][:16] if y < 3 else bytes(16) for n, y, x in pixels)
    assert loaded(where, "4d.im2col [tile], [in, {0, 1, -1, 0}], [arrived], {1, 2}", 14 * 16) == wanted
