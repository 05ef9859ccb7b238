"""Calls the emulator's driver and runtime in this process, for the objects that only they can make."""
import ctypes
import functools
import os
import pathlib

from running import HEADER, kernel

INVALID_VALUE, INVALID_HANDLE, ILLEGAL_ADDRESS, MISALIGNED, NOT_SUPPORTED = 1, 400, 700, 716, 801


@functools.cache
def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(pathlib.Path(os.environ["FENCEPOST_BUILD"], "emulator", name)))


def attempt(name: str, *arguments: object) -> int:
    """Numbers are passed as 64 bits, and bytes as pointers to them."""
    function = getattr(library("libcudart.so.13" if name.startswith("cuda") else "libcuda.so.1"), name)
    return int(function(*(ctypes.c_uint64(value) if isinstance(value, int) else value for value in arguments)))


def call(name: str, *arguments: object) -> None:
    assert attempt(name, *arguments) == 0, name


def made_by(name: str, *arguments: object) -> int:
    """For a call whose first parameter points at its result."""
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *arguments)
    return result.value


def reset() -> None:
    attempt("cudaDeviceReset")
    call("cudaFree", 0)


def upload(data: bytes) -> int:
    address = made_by("cuMemAlloc_v2", len(data))
    call("cuMemcpyHtoD_v2", address, data, len(data))
    return address


def download(address: int, size: int) -> bytes:
    data = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", data, address, size)
    return data.raw


def launch(body: str, first: int, second: int, threads: int = 1) -> int:
    """The body is as for running.kernel. Returns the error with which it ends."""
    header = HEADER.replace("sm_90a", "sm_100a") if "tcgen05" in body else HEADER
    function = made_by("cuModuleGetFunction", made_by("cuModuleLoadData", (header + kernel(body)).encode()), b"k")
    values = (ctypes.c_uint64 * 2)(first, second)
    pointers = (ctypes.c_uint64 * 2)(ctypes.addressof(values), ctypes.addressof(values) + 8)
    return attempt("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, 0, pointers, 0) or attempt("cuCtxSynchronize")
