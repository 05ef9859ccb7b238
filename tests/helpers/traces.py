"""Builds small JSON Lines traces.

    t = Trace()
    t.launch(grid=2)
    t.store(10, DATA)                                    # line 10: block 0, warp 0, lane 0
    t.fence(11, scope="cta")
    t.load(20, DATA, block=1, mask=ALL, stride=4)
    path = t.save(tmp_path / "race.jsonl")
"""
import json
import pathlib
from typing import Any, Optional

DATA, FLAG, LOCK = 0x7F0000000000, 0x7F0000010000, 0x7F0000020000
ALL = 0xFFFFFFFF
SITE_KEYS = ("opcode", "function", "stack", "size", "order", "scope", "rmw", "pending", "counts", "polls",
             "modifiers", "used_bytes", "stores_constant", "constant")
HEX_KEYS = ("address", "dst", "src", "mask", "global", "shared", "value", "value2", "result")


def encode(key: str, value: Any) -> Any:
    if key not in HEX_KEYS or isinstance(value, str):
        return value
    return [hex(item) for item in value] if isinstance(value, list) else hex(value)


def dimensions(size: Any) -> Any:
    return [size, 1, 1] if isinstance(size, int) else size


class Trace:
    def __init__(self, file: str = "kernel.cu", **header: Any) -> None:
        self.file = file
        self.lines: list[dict[str, Any]] = []
        self.sites: dict[str, int] = {}
        self.kernel = ""
        self.launches = 0
        self.running: Optional[int] = None
        self.event("header", **{"format": "fencepost", "version": 1, "device": "none", "sm": 90, **header})

    def add(self, fields: dict[str, Any]) -> None:
        self.lines.append({key: encode(key, value) for key, value in fields.items() if value is not None})

    def event(self, type: str, **fields: Any) -> None:
        self.add({"type": type, **fields})

    def alloc(self, address: int, size: int = 0x10000, memory: str = "device", **fields: Any) -> None:
        self.event("alloc", address=address, size=size, memory=memory, **fields)

    def launch(self, kernel: str = "kernel", grid: Any = 1, block: Any = 64, cluster: Any = 1, stream: int = 0,
               **fields: Any) -> None:
        """Ends the launch before it, if that is still running."""
        self.end_launch()
        self.kernel, self.running = kernel, self.launches
        self.launches += 1
        self.event("launch", id=self.running, kernel=kernel, stream=stream, grid=dimensions(grid),
                   block=dimensions(block), cluster=dimensions(cluster), **fields)

    def end_launch(self, **fields: Any) -> None:
        if self.running is not None:
            self.event("launch_end", id=self.running, **fields)
        self.running = None

    def site(self, op: str, line: int, **fields: Any) -> int:
        """Defines the site at its first use."""
        site = {"op": op, "opcode": op, "function": self.kernel, "stack": [{"file": self.file, "line": line}], **fields}
        key = json.dumps(site, sort_keys=True)
        if key not in self.sites:
            self.sites[key] = len(self.sites)
            self.event("site", id=self.sites[key], **site)
        return self.sites[key]

    def record(self, op: str, line: int, address: Any = None, space: str = "global", **fields: Any) -> None:
        """One instruction. Each of `fields` goes to the site or to the record, whichever has that key."""
        site = self.site(op, line, **{key: fields.pop(key) for key in SITE_KEYS if key in fields})
        self.add({"launch": self.running, "block": 0, "warp": 0, "site": site, "mask": 1, space: address, **fields})

    def access(self, op: str, line: int, address: Any, order: str = "weak", **fields: Any) -> None:
        scope = {"weak": None, "readonly": None, "volatile": "sys"}.get(order, "gpu")
        fields = {"size": 4, "scope": scope, **fields}
        self.record(op, line, address, order=order, **fields)

    def load(self, line: int, address: Any, order: str = "weak", **fields: Any) -> None:
        self.access("load", line, address, order, **fields)

    def store(self, line: int, address: Any, order: str = "weak", **fields: Any) -> None:
        self.access("store", line, address, order, **fields)

    def atomic(self, line: int, address: Any, rmw: str, value: Any, result: Any, value2: Any = None,
               order: str = "relaxed", **fields: Any) -> None:
        """Both of its records."""
        self.access("atomic", line, address, order, rmw=rmw, value=value, value2=value2, **fields)
        self.access("atomic", line, address, order, rmw=rmw, result=result, **fields)

    def fence(self, line: int, scope: str = "gpu", order: str = "sc", **fields: Any) -> None:
        self.record("fence", line, scope=scope, order=order, **fields)

    def barrier(self, line: int, warps: Any = (0, 1), mask: int = ALL, value: int = 0, **fields: Any) -> None:
        for warp in warps:
            self.record("barrier", line, warp=warp, mask=mask, value=value, **fields)

    def text(self, whole: bool = True) -> str:
        """Unless `whole`, the trace is cut short."""
        if whole:
            self.end_launch()
        return "".join(json.dumps(line) + "\n" for line in self.lines + [{"type": "end"}] * whole)

    def save(self, path: pathlib.Path, whole: bool = True) -> pathlib.Path:
        path.write_text(self.text(whole))
        return path
