"""Usage: scenes.py SCENE [ARGUMENT]. Small programs on the driver's interface, which print what its calls return."""
import ctypes
import os
import sys
import threading
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any

PTX = """.version 8.0
.target TARGET
.address_size 64
.visible .entry set(.param .u64 word) {
    .reg .u64 a; .reg .u32 v;
    ld.param.u64 a, [word];
    atom.global.exch.b32 v, [a], 1;
}
.visible .entry wait(.param .u64 word) {
    .reg .u64 a; .reg .u32 v; .reg .pred p;
    ld.param.u64 a, [word];
again:
    atom.global.add.u32 v, [a], 0;
    setp.eq.u32 p, v, 0;
    @p bra again;
    st.volatile.global.u32 [a+4], 1;
}
.visible .entry queue(.param .u64 word) {
    .reg .u64 a, b; .reg .u32 v, block;
    ld.param.u64 a, [word];
    mov.u32 block, %ctaid.x;
    atom.global.add.u32 v, [a], 1;
    mad.wide.u32 b, v, 4, a;
    st.global.u32 [b+4], block;
}
.visible .entry odd(.param .u64 word) {
    .reg .u32 v;
    frobnicate.u32 v, v;
}
"""
cuda = ctypes.CDLL("libcuda.so.1")
context, module = c_void_p(), c_void_p()


def call(name: str, *arguments: Any) -> None:
    assert getattr(cuda, name)(*arguments) == 0, name


def start(target: str = "sm_70") -> int:
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    return int(cuda.cuModuleLoadData(byref(module), PTX.replace("TARGET", target).encode()))


def allocate(kind: str = "device", size: int = 256) -> int:
    address = c_uint64()
    call({"device": "cuMemAlloc_v2", "managed": "cuMemAllocManaged", "pinned": "cuMemHostAlloc"}[kind], byref(address),
         c_size_t(size), 1)
    call("cuMemsetD8_v2", address, 0, c_size_t(size))
    call("cuCtxSynchronize")
    return address.value


def launch(name: str, address: int, blocks: int = 1, alone: bool = False) -> int:
    """With `alone`, on a stream of its own."""
    function, stream, word = c_void_p(), c_void_p(), c_uint64(address)
    if alone:
        call("cuStreamCreate", byref(stream), 1)
    call("cuModuleGetFunction", byref(function), module, name.encode())
    parameters = byref(c_void_p(ctypes.addressof(word)))
    return int(cuda.cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, 0, stream, parameters, None))


def words(address: int, count: int) -> list[int]:
    copy = (ctypes.c_uint32 * count)()
    call("cuMemcpyDtoH_v2", copy, c_uint64(address), c_size_t(4 * count))
    return list(copy)


def deadlock(kind: str) -> Any:
    start()
    launch("wait", allocate(kind))
    return cuda.cuCtxSynchronize()


def never_waits(kernel: str) -> Any:
    start()
    return launch(kernel, allocate("managed"))


def two_streams() -> Any:
    start()
    word = allocate()
    launch("wait", word, alone=True)
    launch("set", word, alone=True)
    return cuda.cuCtxSynchronize(), words(word, 2)


def long_queue() -> Any:
    """Far more is queued behind the waiting kernel than the driver likes to hold."""
    start()
    word, other = allocate("pinned"), allocate()
    launch("wait", word)
    for _ in range(4200):
        launch("set", other)
    ctypes.c_uint32.from_address(word).value = 1
    return cuda.cuCtxSynchronize()


def host_watches() -> Any:
    """It makes no call while it waits."""
    start()
    word = allocate("pinned")
    launch("wait", word)
    ctypes.c_uint32.from_address(word).value = 1
    while not ctypes.c_uint32.from_address(word + 4).value:
        time.sleep(0.001)
    return "seen"


def other_thread(kind: str) -> Any:
    """The kernel waits for what a second thread does only later."""
    def release() -> None:
        time.sleep(0.1)
        call("cuCtxSetCurrent", context)
        if kind == "device":
            launch("set", word, alone=True)
        else:
            ctypes.c_uint32.from_address(word).value = 1

    start()
    word = allocate(kind)
    launch("wait", word, alone=True)
    threading.Thread(target=release).start()
    return cuda.cuCtxSynchronize()


def queue() -> Any:
    start()
    word = allocate()
    launch("queue", word, blocks=12, alone=True)
    launch("queue", word, blocks=12, alone=True)
    call("cuCtxSynchronize")
    return hex(word), words(word, 25)


def overrun(size: str) -> Any:
    start()
    first, second = allocate(size=int(size)), allocate()
    launch("set", first + int(size))
    return cuda.cuCtxSynchronize(), sum(words(second, 64))


def lacking(what: str) -> Any:
    start()
    launch("set", allocate())
    return launch("odd", 0) if what == "instruction" else cuda.cuGreenCtxDestroy(None)


def arch(target: str) -> Any:
    loaded, values = start(target), (ctypes.c_int * 3)()
    for index, attribute in enumerate([75, 76, 97]):
        call("cuDeviceGetAttribute", byref(values, 4 * index), attribute, 0)
    return loaded, list(values)


def compiled(library: str) -> Any:
    """It runs a cubin from NVRTC, and asks for no line information."""
    nvrtc, program, cubin = ctypes.CDLL(library), c_void_p(), ctypes.create_string_buffer(1 << 20)
    source = b'extern "C" __global__ void set(int *word) { *word = 7; }'
    start()
    assert not nvrtc.nvrtcCreateProgram(byref(program), source, b"set.cu", 0, None, None)
    assert not nvrtc.nvrtcCompileProgram(program, 1, byref(ctypes.c_char_p(b"-arch=sm_90")))
    assert not nvrtc.nvrtcGetCUBIN(program, cubin)
    call("cuModuleLoadData", byref(module), cubin)
    word = allocate()
    launch("set", word)
    return words(word, 1)


def forked() -> Any:
    start()
    launch("set", allocate())
    child = os.fork()
    if not child:
        sys.exit(cuda.cuCtxSynchronize())
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), cuda.cuCtxSynchronize()


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
