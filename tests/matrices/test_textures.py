"""Arrays, textures and surfaces, made through the runtime."""
import ctypes
import struct
from typing import Sequence

import device
import pytest
from device import attempt, call, made_by

pytestmark = pytest.mark.usefixtures("fresh_device")
SIGNED, UNSIGNED, FLOAT = range(3)
WRAP, CLAMP, MIRROR, BORDER = range(4)
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3
LAYERED, CUBEMAP = 1, 4
INVALID_CHANNELS, INVALID_DIRECTION, INVALID_FILTER, INVALID_NORMALIZATION = 20, 21, 26, 27


class Extent(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "xyz"]


def channels(code: str = "f", count: int = 1) -> bytes:
    kind = FLOAT if code in "ef" else UNSIGNED if code.isupper() else SIGNED
    return struct.pack("<5i", *[8 * struct.calcsize(code)] * count, *[0] * (4 - count), kind)


def make_array(values: Sequence[float], shape: tuple[int, int, int], code: str = "f", count: int = 1,
               flags: int = 0) -> int:
    array = made_by("cudaMalloc3DArray", channels(code, count), Extent(*shape), flags)
    data = ctypes.create_string_buffer(struct.pack(f"<{len(values)}{code}", *values))
    width, height, depth = (max(n, 1) for n in shape)
    pitch = width * count * struct.calcsize(code)
    call("cudaMemcpy3D", struct.pack("<20Q", 0, 0, 0, 0, ctypes.addressof(data), pitch, width, height, array, *[0] * 7,
                                     width, height, depth, TO_DEVICE))
    return array


def resource(memory: int, kind: int = 0, texel: bytes = b"", *sizes: int) -> bytes:
    return struct.pack(f"<2Q24s{len(sizes)}Q", kind, memory, texel, *sizes).ljust(144, b"\0")


def sampling(mode: int = CLAMP, filters: bool = False, fractions: bool = False, normalized: bool = False) -> bytes:
    return struct.pack("<6i4fi", *[mode] * 3, filters, fractions, 0, 77, 0, 0, 0, normalized).ljust(72, b"\0")


def texture(array: int, *arguments: int, **options: bool) -> int:
    return made_by("cudaCreateTextureObject", resource(array), sampling(*arguments[:1], **options), 0)


def fetch(handle: int, opcode: str, places: Sequence[Sequence[float]], code: str = "f") -> list[tuple[float, ...]]:
    """Whole numbers are given as integers."""
    data = b"".join(b"".join(struct.pack("<i" if isinstance(x, int) else "<f", x) for x in place).ljust(16, b"\0")
                    for place in places)
    memory = device.upload(data)
    body = f"""mad.wide.u32 d1, t, 16, out; ld.v4.b32 {{r0, r1, r2, r3}}, [d1];
        {opcode} {{r0, r1, r2, r3}}, [in, {{{', '.join(f'r{i}' for i in range(len(places[0])))}}}];
        st.v4.b32 [d1], {{r0, r1, r2, r3}};"""
    assert device.launch(body, handle, memory, len(places)) == 0
    return list(struct.iter_unpack(f"<4{code}", device.download(memory, len(data))))


def firsts(handle: int, geometry: str, places: Sequence[Sequence[float]]) -> list[float]:
    return [texel[0] for texel in fetch(handle, f"tex.{geometry}.v4.f32.f32", places)]


@pytest.mark.parametrize("mode, normalized, wanted", [
    (WRAP, True, [3, 4, 1, 4, 1, 2]), (MIRROR, True, [2, 1, 1, 4, 4, 3]), (CLAMP, True, [1, 1, 1, 4, 4, 4]),
    (BORDER, True, [77, 77, 1, 4, 77, 77]), (WRAP, False, [1, 1, 1, 4, 4, 4]), (BORDER, False, [77, 77, 1, 4, 77, 77])])
def test_addressing_modes(mode, normalized, wanted):
    handle = texture(make_array([1, 2, 3, 4], (4, 0, 0)), mode, normalized=normalized)
    assert firsts(handle, "1d", [[x / (4 if normalized else 1)] for x in (-1.5, -0.25, 0.0, 3.99, 4.0, 5.5)]) == wanted


def test_filtering_weighs_neighbours_in_256ths():
    line = texture(make_array([0, 256], (2, 0, 0)), BORDER, filters=True)
    assert firsts(line, "1d", [[0.5], [0.75], [0.8], [1.5], [0.0]]) == [0, 64, 77, 256, 38.5]
    cube = texture(make_array([0, 4, 40, 44, 400, 404, 440, 444], (2, 2, 2)), filters=True)
    assert firsts(cube, "3d", [[0.75, 1.0, 1.25, 0.0], [9.0, 0.0, 1.5, 0.0]]) == [321, 404]


def test_layers_are_clamped_and_never_blended():
    planes = texture(make_array(range(12), (2, 2, 3), flags=LAYERED), filters=True)
    assert firsts(planes, "a2d", [[1, 1.0, 0.5, 0], [7, 0.5, 1.5, 0]]) == [4.5, 10]
    lines = texture(make_array(range(6), (2, 0, 3), flags=LAYERED))
    assert firsts(lines, "a1d", [[2, 1.0], [0, 1.0]]) == [5, 1]


def test_a_direction_picks_a_face_of_a_cube():
    handle = texture(make_array(range(24), (2, 2, 6), flags=CUBEMAP))
    places = [[2.0, 1.0, 1.0], [-2.0, 1.0, 1.0], [1.0, 2.0, 1.0], [1.0, -2.0, 1.0], [1.0, -1.0, 2.0], [1.0, -1.0, -2.0]]
    assert firsts(handle, "cube", [[*place, 0.0] for place in places]) == [0, 5, 11, 13, 19, 22]


def test_a_gather_goes_round_from_the_lower_left():
    handle = texture(make_array([value for i in range(6) for value in (0, i)], (3, 2, 0), count=2))
    assert fetch(handle, "tld4.g.2d.v4.f32.f32", [[1.5, 1.0]]) == [(4, 5, 2, 1)]


@pytest.mark.parametrize("code, values, fractions, wanted", [
    ("B", [0, 255, 51, 255], True, (0, 1, 0.2, 1)), ("b", [-128, -127, 127, 0], True, (-1, -1, 1, 0)),
    ("H", [65535, 13107], True, (1, 0.2)), ("h", [-5, 7], False, (-5, 7)), ("B", [200], False, (200,)),
    ("e", [1.5, -2], False, (1.5, -2)), ("i", [-9, 8, 7, 6], False, (-9, 8, 7, 6))])
def test_formats(code, values, fractions, wanted):
    handle = texture(make_array(values, (1, 1, 0), code, len(values)), fractions=fractions)
    result, kind = ("f32", "f") if fractions or code == "e" else ("s32", "i")
    assert fetch(handle, f"tex.2d.v4.{result}.f32", [[0.5, 0.5]], kind)[0][:len(values)] == pytest.approx(wanted)


def test_linear_and_pitched_memory():
    memory = device.upload(struct.pack("<32f", *range(1, 33)))
    line = made_by("cudaCreateTextureObject", resource(memory, 2, channels(), 40), sampling(), 0)
    assert [texel[0] for texel in fetch(line, "tex.1d.v4.f32.s32", [[-1], [0], [9], [10]])] == [0, 1, 10, 0]
    plane = made_by("cudaCreateTextureObject", resource(memory, 3, channels(), 3, 4, 32), sampling(), 0)
    assert firsts(plane, "2d", [[1.0, 2.0], [7.0, 9.0]]) == [18, 27]
    described = ctypes.create_string_buffer(144)
    call("cudaGetTextureObjectResourceDesc", described, plane)
    assert described.raw[8:36] + described.raw[40:] == resource(memory, 3, channels(), 3, 4, 32).replace(
        channels() + bytes(4), channels())[8:]


def contents(array: int, size: int) -> bytes:
    data = ctypes.create_string_buffer(size)
    call("cudaMemcpyFromArray", data, array, 0, 0, size, TO_HOST)
    return data.raw


def test_copies_of_rectangles_and_of_runs():
    first, second = (make_array([0] * 12, (4, 3, 0), "B") for _ in range(2))
    call("cudaMemcpy2DToArrayAsync", first, 1, 1, b"abc.def.", 4, 3, 2, TO_DEVICE, 0)
    call("cudaMemcpy2DArrayToArray", second, 0, 0, first, 2, 1, 2, 2, ON_DEVICE)
    call("cudaMemcpyToArray", second, 3, 1, b"xyz", 3, TO_DEVICE)
    call("cuMemcpyHtoA_v2", second, 2, b"!", 1)
    assert (contents(first, 12), contents(second, 12)) == (b"\0\0\0\0\0abc\0def", b"bc!\0ef\0xyz\0\0")
    assert attempt("cudaMemcpy2DToArray", first, 2, 0, bytes(8), 4, 3, 2, TO_DEVICE) == device.INVALID_VALUE
    assert attempt("cudaMemcpy2DToArray", first, 0, 2, bytes(8), 4, 3, 2, TO_DEVICE) == device.INVALID_VALUE
    assert attempt("cudaMemcpyToArray", first, 1, 2, bytes(8), 4, TO_DEVICE) == device.INVALID_VALUE
    assert attempt("cudaMemcpyToArray", first, 0, 0, bytes(8), 4, TO_HOST) == INVALID_DIRECTION
    call("cudaFreeArray", first)
    assert attempt("cudaFreeArray", first) == device.INVALID_HANDLE


def test_surfaces_count_bytes_and_treat_the_outside_as_told():
    array = make_array(range(1, 9), (2, 2, 2), "H", flags=LAYERED)
    surface, output = made_by("cudaCreateSurfaceObject", resource(array)), device.upload(bytes(8))
    body = """suld.b.a2d.b16.clamp h0, [in, {1, 90, -4, 0}]; suld.b.2d.b16.zero h1, [in, {4, 0}];
        suld.b.2d.v2.b16.trap {h2, h3}, [in, {0, 1}]; st.v4.b16 [out], {h0, h1, h2, h3};
        sust.b.2d.b16.zero [in, {0, 2}], {h0}; sust.b.a2d.v2.b8.trap [in, {1, 2, 1, 0}], {h2, h3};"""
    assert device.launch(body, surface, output) == 0
    assert struct.unpack("<4H", device.download(output, 8)) == (6, 0, 3, 4)
    assert struct.unpack("<8H", contents(array, 16)) == (1, 2, 3, 4, 5, 6, 7, 0x403)


@pytest.mark.parametrize("body, error", [
    ("suld.b.2d.b32.trap r1, [in, {8, 0}];", device.ILLEGAL_ADDRESS),
    ("suld.b.1d.b32.zero r1, [in, {2}];", device.MISALIGNED),
    ("suld.b.1d.b32.zero r1, [out, {0}];", device.ILLEGAL_ADDRESS),
    ("tex.1d.v4.f32.s32 {r0, r1, r2, r3}, [in, {0}];", device.ILLEGAL_ADDRESS),
    ("tex.1d.v4.f32.s32 {r0, r1, r2, r3}, [in, {0}], {1};", device.NOT_SUPPORTED)])
def test_misuse_fails_the_launch(body, error):
    assert device.launch(body, made_by("cudaCreateSurfaceObject", resource(make_array([0] * 4, (2, 2, 0)))), 0) == error


def test_descriptions_that_cuda_rejects():
    result, integers = ctypes.byref(ctypes.c_uint64()), resource(make_array([0], (1, 0, 0), "i"))
    assert attempt("cudaMallocArray", result, channels("f", 3), 4, 4, 0) == INVALID_CHANNELS
    assert attempt("cudaMalloc3DArray", result, channels(), Extent(2, 3, 6), CUBEMAP) == device.INVALID_VALUE
    assert attempt("cudaCreateTextureObject", result, integers, sampling(filters=True), 0) == INVALID_FILTER
    assert attempt("cudaCreateTextureObject", result, integers, sampling(fractions=True), 0) == INVALID_NORMALIZATION
