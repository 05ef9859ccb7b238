"""Builds small Accel-Sim kernel files.

    k = Kernel(grid=2)
    k.add("STG.E", DATA, block=0)
    k.add("LDG.E", DATA, block=1, mask=1)
    path = k.save(tmp_path / "kernel-1.traceg")          # or kernel-1.trace, which is raw
"""
import pathlib
from typing import Any, Optional, Sequence

ALL = 0xFFFFFFFF
DATA, FLAG = 0x7F0000000000, 0x7F0000010000
SHARED_BASE, LOCAL_BASE = 0x7F1000000000, 0x7F0FFE000000


def address_part(address: Any, mask: int, stride: int, mode: Optional[int]) -> str:
    """`address` is a list with one entry for each lane, or the first lane's."""
    lanes = [lane for lane in range(32) if mask >> lane & 1]
    listed = address if isinstance(address, list) else [address + stride * (lane - lanes[0]) for lane in lanes]
    if mode is None:
        one_run = len(lanes) > 1 and lanes[-1] - lanes[0] == len(lanes) - 1
        mode = 1 if one_run and not isinstance(address, list) else 2
    if mode == 0:
        return "0 " + " ".join(f"0x{item:016x}" for item in listed)
    steps = [stride] if mode == 1 else [b - a for a, b in zip(listed, listed[1:])]
    return " ".join([str(mode), hex(listed[0]), *map(str, steps)])


class Kernel:
    def __init__(self, grid: int = 1, threads: int = 64, sm: int = 80, version: Any = 5, name: str = "kernel",
                 **settings: Any) -> None:
        """`settings` add to the header or change it, with _ for a space; None leaves a key out."""
        self.grid, self.threads, self.version = grid, threads, version
        self.header = {"kernel name": name, "kernel id": 1, "grid dim": f"({grid},1,1)",
                       "block dim": f"({threads},1,1)", "binary version": sm, "cuda stream id": 0,
                       "shmem base_addr": hex(SHARED_BASE), "local mem base_addr": hex(LOCAL_BASE),
                       "nvbit version": "1.7.4", "accelsim tracer version": version}
        for key, value in settings.items():
            self.header[key.replace("_", " ").replace("base addr", "base_addr")] = value
        self.lines: list[tuple[int, int, str]] = []
        self.pcs: dict[Any, int] = {}
        self.exited: set[tuple[int, int]] = set()

    def add(self, opcode: str, address: Any = None, block: int = 0, warp: int = 0, mask: int = ALL, stride: int = 4,
            width: int = 4, mode: Optional[int] = None, immediates: Sequence[int] = (), sources: str = "0",
            pc: Optional[int] = None, line: Optional[int] = None, values: str = "NoVal") -> None:
        """Each opcode has one PC unless `pc` says otherwise. A string for `address` is written as it is."""
        pc = self.pcs.setdefault(opcode, 0x10 * len(self.pcs)) if pc is None else pc
        access = "0" if address is None else f"{width} " + (
            address if isinstance(address, str) else address_part(address, mask, stride, mode))
        if self.version == 6:
            tail: list[object] = [*[*immediates, 0, 0][:2], values]
        else:
            tail = [[0, *immediates][-1]] if self.version == 5 else []
        parts = [line, f"{pc:04x} {mask:08x} 0", opcode, sources, access, *tail]
        self.lines.append((block, warp, " ".join(str(part) for part in parts if part is not None) + " "))
        if opcode == "EXIT":
            self.exited.add((block, warp))

    def all(self, opcode: str, address: Any = None, **fields: Any) -> None:
        """The instruction in every warp of one block."""
        for warp in range(self.threads // 32):
            self.add(opcode, address, warp=warp, **fields)

    def finish(self) -> None:
        for block in range(self.grid):
            for warp in range((self.threads + 31) // 32):
                if (block, warp) not in self.exited:
                    self.add("EXIT", block=block, warp=warp, mask=ALL >> max(0, 32 * warp + 32 - self.threads))

    def head(self) -> str:
        lines = [f"-{key} = {value}\n" for key, value in self.header.items() if value is not None]
        return "".join(lines) + "\n#traces format = a comment\n\n"

    def blocks(self) -> dict[int, dict[int, list[str]]]:
        self.finish()
        found: dict[int, dict[int, list[str]]] = {}
        for block, warp, text in sorted(self.lines, key=lambda line: line[:2]):
            found.setdefault(block, {}).setdefault(warp, []).append(text)
        return found

    def raw(self, extra: str = "") -> str:
        """`extra` follows each line's block and warp."""
        self.finish()
        return self.head() + "".join(f"{block} 0 0 {warp} {extra}{text}\n" for block, warp, text in self.lines)

    def grouped(self, prefix: str = "", block_lines: str = "") -> str:
        """`prefix` starts each instruction, and may name {block} and {warp}."""
        parts = [self.head()]
        for block, warps in self.blocks().items():
            parts.append(f"#BEGIN_TB\n\nthread block = {block},0,0\n{block_lines}\n")
            for warp, lines in warps.items():
                parts.append(f"warp = {warp}\ninsts = {len(lines)}\n")
                parts += [prefix.format(block=block, warp=warp) + text + "\n" for text in lines]
            parts.append("\n#END_TB\n\n")
        return "".join(parts)

    def save(self, path: pathlib.Path) -> pathlib.Path:
        path.write_text(self.raw() if path.suffix == ".trace" else self.grouped())
        return path
