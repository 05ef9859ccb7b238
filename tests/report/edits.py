"""Traces of small programs before and after an edit. The reports in v1/ are those that release 0.1 gave for them."""
from typing import Any

from helpers.traces import DATA, Trace
from reports import text_hash


def stores(source: dict[int, str], racing: list[int], file: str = "k.cu", kernel: str = "_Z1kPf",
           hashed: bool = False) -> Trace:
    """A kernel with a store on each line of `source`. On the lines in `racing`, two blocks store to one address."""
    trace = Trace(file, version=2 if hashed else 1)
    trace.launch(kernel, grid=2)
    for line, text in source.items():
        frame = {"file": file, "line": line, **({"text_hash": text_hash(text)} if hashed else {})}
        for block in (0, 1):
            trace.store(line, DATA + 8 * line + 4 * block * (line not in racing), block=block, stack=[frame])
    return trace


def known(**options: Any) -> Trace:
    return stores({10: "a[0] = 1;"}, [10], **options)


def through_helpers(racing: dict[str, list[int]], inlined: bool = True) -> Trace:
    """Each kernel calls put() on each of its lines, and get() on the line after, with no barrier between."""
    trace = Trace()
    for kernel, lines in racing.items():
        trace.launch(kernel)
        for line in lines:
            for warp, (op, helper) in enumerate([("store", "put"), ("load", "get")]):
                stack = [{"file": "helpers.h", "line": 5 + warp}, {"file": "main.cu", "line": line + warp}]
                trace.access(op, 0, DATA + 4 * line, warp=warp, stack=stack if inlined else stack[:1],
                             function=kernel if inlined else helper)
    return trace


SAVED_BY_V1 = {
    "known": known(),
    "attn": known(file="/src/attn/kernel.cu", kernel="_ZN4attn7forwardEPf"),
    "legacy": through_helpers({"legacy": [10]}),
    "shared_helpers": through_helpers({"legacy": [10, 14], "other": [30]}),
}
