"""Usage: host_calls.py SCENE [ARGUMENT]... Small programs whose calls the tests look for in their traces."""
import ctypes
import pathlib
import sys
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent / "emulator"))
from scenes import allocate, call, cuda, launch, module, start, words  # noqa: E402

SIZE = c_size_t(4)
GRANULE = 2 << 20


def new(name: str, *arguments: Any) -> c_uint64:
    made = c_uint64()
    call(name, byref(made), *arguments)
    return made


def copy(to: str, source: str, how: str) -> None:
    pageable = ctypes.create_string_buffer(8)
    ends = [c_uint64(ctypes.addressof(pageable) if kind == "pageable" else allocate(kind))
            for kind in (to, source) if kind != "fill"]
    new("cuMemAlloc_v2", c_size_t(1))
    if source == "fill":
        call("cuMemsetD8_v2", ends[0], 1, SIZE)
    elif how == "sync":
        call("cuMemcpy", *ends, SIZE)
    else:
        call("cuMemcpyAsync", *ends, SIZE, None)


def frees() -> None:
    stream = new("cuStreamCreate", 1)
    call("cuMemFree_v2", new("cuMemAlloc_v2", SIZE))
    call("cuMemFree_v2", new("cuMemAllocAsync", SIZE, stream))
    call("cuMemFreeAsync", new("cuMemAllocAsync", SIZE, stream), stream)


def mappings(aliased: str) -> None:
    pinned_on_device = (c_uint32 * 8)(1, 0, 1)
    handles = [new("cuMemCreate", c_size_t(GRANULE), pinned_on_device, c_uint64()) for _ in range(2)]
    base = new("cuMemAddressReserve", c_size_t(2 * GRANULE), c_size_t(), c_uint64(), c_uint64()).value
    for i, handle in enumerate([handles[0], handles[aliased != "aliased"]]):
        call("cuMemMap", c_uint64(base + i * GRANULE), c_size_t(GRANULE), c_size_t(), handle, c_uint64())
    call("cuMemUnmap", c_uint64(base), c_size_t(2 * GRANULE))


def events() -> None:
    for _ in range(20):
        event = new("cuEventCreate", 0)
        call("cuEventRecord", event, None)
        call("cuEventDestroy_v2", event)


def unknown(how: str, calls: str) -> None:
    allocate()
    function = c_void_p()
    if how == "cuGetProcAddress":
        call("cuGetProcAddress_v2", b"cuCtxSynchronize", byref(function), 99000, c_uint64(), None)
    found = (ctypes.CFUNCTYPE(ctypes.c_int, *[c_uint64] * 9)(function.value) if function.value
             else cuda.cuCtxSynchronize_v99 if how == "dlsym" else ctypes.CDLL(how).call_newer)
    call("cuModuleLoadData", byref(module), b".version 8.0 .target sm_70 .address_size 64")
    if calls == "calls":
        print(found(*map(c_uint64, range(9))))


def waiting(known: str) -> None:
    word = allocate()
    if known == "known":
        new("cuModuleGetFunction", module, b"set")
    launch("wait", word, alone=True)
    launch("set", word, alone=True)
    call("cuCtxSynchronize")
    print(words(word, 2))


def launch_event(attribute: str) -> None:
    """A launch that records an event, which a launch on another stream waits for."""
    word, event, second = c_uint64(allocate()), new("cuEventCreate", 2), new("cuStreamCreate", 1)
    attributes = (c_uint64 * 9)(int(attribute), event.value)
    config = (c_uint64 * 7)(1 << 32 | 1, 1 << 32 | 1, 1 << 32 | 1, 0, 0, ctypes.addressof(attributes), 1)
    function, parameters = new("cuModuleGetFunction", module, b"set"), byref(c_void_p(ctypes.addressof(word)))
    call("cuLaunchKernelEx", config, function, parameters, None)
    call("cuStreamWaitEvent", second, event, 0)
    call("cuCtxSynchronize")


def graph_edges(*edges: str) -> None:
    """Three kernel nodes. An edge is its two nodes, its port and its type, as digits."""
    word, graph = c_uint64(allocate()), new("cuGraphCreate", 0)
    parameters = c_void_p(ctypes.addressof(word))
    node = (c_uint64 * 9)(new("cuModuleGetFunction", module, b"set").value, 1 << 32 | 1, 1 << 32 | 1, 1 << 32 | 1, 0,
                          ctypes.addressof(parameters))
    nodes = [new("cuGraphAddKernelNode_v2", graph, None, c_size_t(), node) for _ in range(3)]
    for first, second, port, kind in (map(int, edge) for edge in edges):
        call("cuGraphAddDependencies_v2", graph, byref(nodes[first]), byref(nodes[second]),
             (ctypes.c_uint8 * 8)(port, 0, kind), c_size_t(1))
    call("cuGraphLaunch", new("cuGraphInstantiateWithFlags", graph, c_uint64()), None)
    call("cuCtxSynchronize")


def kernel(path: str, threads: str, blocks: str) -> None:
    """The kernel k gets 64 KB. They start with the map of the rest: 40 rows of 24 words, 128 bytes apart, from 1024."""
    call("cuModuleLoadData", byref(module), pathlib.Path(path).read_bytes())
    memory, room = c_uint64(allocate(size=1 << 16)), ctypes.create_string_buffer(256)
    tensor_map = c_void_p(ctypes.addressof(room) + 127 & -128)
    call("cuTensorMapEncodeTiled", tensor_map, 2, 2, c_uint64(memory.value + 1024), (c_uint64 * 2)(24, 40),
         (c_uint64 * 1)(128), (c_uint32 * 2)(16, 3), (c_uint32 * 2)(1, 1), 0, 0, 0, 0)
    call("cuMemcpyHtoD_v2", memory, tensor_map, c_size_t(128))
    call("cuLaunchKernel", new("cuModuleGetFunction", module, b"k"), int(blocks), 1, 1, int(threads), 1, 1, 0, None,
         byref(c_void_p(ctypes.addressof(memory))), None)
    call("cuCtxSynchronize")


if __name__ == "__main__":
    start()
    globals()[sys.argv[1]](*sys.argv[2:])
