"""Runs small PTX kernels on the engine alone, through run_ptx.c."""
import dataclasses
import os
import pathlib
import struct
import subprocess
import tempfile
from typing import Sequence

# The values of enum fp_grid_state, which run_ptx exits with.
ILLEGAL_ADDRESS, MISALIGNED, ILLEGAL_INSTRUCTION, STACK_OVERFLOW, TRAPPED, ASSERTED, DEADLOCKED, REFUSED = range(2, 10)
VECTOR_LEVELS = range(3)
HEADER = ".version 9.0\n.target sm_90a\n.address_size 64\n"


def kernel(body: str, name: str = "k") -> str:
    """The body starts with `in` and `out` pointing at the data, `t` as the thread's index in its block, `g` as that in
    the grid, and `mine` as the address of word g of the output."""
    return f"""
.visible .entry {name}(.param .u64 first, .param .u64 second)
{{
    .reg .pred p<8>; .reg .b16 h<8>; .reg .b32 r<64>, t, g; .reg .b64 d<16>, in, out, mine;
    ld.param.u64 in, [first]; ld.param.u64 out, [second];
    mov.u32 t, %tid.x; mov.u32 g, %ctaid.x; mov.u32 r0, %ntid.x; mad.lo.u32 g, g, r0, t;
    mad.wide.u32 mine, g, 4, out;
    {body}
}}
"""


@dataclasses.dataclass
class Outcome:
    status: int
    output: bytes
    stdout: str
    stderr: str

    def words(self, count: int, code: str = "I") -> list[int]:
        assert self.status == 0, self.stderr
        return list(struct.unpack_from(f"<{count}{code}", self.output))


def run(ptx: str, data: bytes = b"", *, size: int = 1 << 16, kernels: Sequence[str] = ("k",), grid: object = 1,
        block: object = 32, cluster: object = 1, shared: int = 0, resident: int = 264, seed: int | None = None,
        level: int = 0) -> Outcome:
    """The input and the output have `size` bytes each. Dimensions are numbers, or strings such as "4,2"."""
    tool = pathlib.Path(os.environ["FENCEPOST_BUILD"], "tests/engine/run_ptx")
    options = [f"-g{grid}", f"-b{block}", f"-c{cluster}", f"-m{shared}", f"-r{resident}", f"-l{level}"]
    with tempfile.TemporaryDirectory() as folder:
        text, memory = pathlib.Path(folder, "k.ptx"), pathlib.Path(folder, "data")
        text.write_text(HEADER + ptx)
        memory.write_bytes(data.ljust(2 * size, b"\0"))
        done = subprocess.run([str(tool), *options, *([] if seed is None else [f"-s{seed}"]), str(text), str(memory),
                               *kernels], capture_output=True, text=True, timeout=120)
        return Outcome(done.returncode, memory.read_bytes()[size:], done.stdout, done.stderr)


def evaluate(instruction: str, inputs: Sequence[Sequence[int]], level: int = 0) -> list[int]:
    """Runs it once for each row of up to three inputs. It finds those in a16, a32 and a64, and so on for b and c, with
    c's lowest bit in the predicate cp. It sets one of x16, x32, x64 and the predicate xp, which is returned."""
    loads = "".join(f"""ld.global.b64 {name}64, [d0+{8 * i}]; cvt.u32.u64 {name}32, {name}64;
                        cvt.u16.u64 {name}16, {name}64;""" for i, name in enumerate("abc"))
    body = f""".reg .b16 a16, b16, c16, x16; .reg .b32 a32, b32, c32, x32; .reg .b64 a64, b64, c64, x64;
        .reg .pred cp, xp; mad.wide.u32 d0, g, 24, in; {loads} and.b32 r1, c32, 1; setp.ne.u32 cp, r1, 0;
        mov.b16 x16, 0; mov.b32 x32, 0; mov.b64 x64, 0; mov.pred xp, 0;
        {instruction};
        cvt.u64.u16 d1, x16; cvt.u64.u32 d2, x32; selp.b64 d3, 1, 0, xp;
        or.b64 d1, d1, d2; or.b64 d1, d1, d3; or.b64 d1, d1, x64; mad.wide.u32 d0, g, 8, out; st.global.b64 [d0], d1;"""
    data = b"".join(struct.pack("<3Q", *(value % 2**64 for value in (*row, 0, 0)[:3])) for row in inputs)
    # Blocks of 61 threads have one whole warp and one partial one.
    blocks = len(inputs) // 61 + 1
    return run(kernel(body), data, size=blocks * 61 * 24, grid=blocks, block=61, level=level).words(len(inputs), "Q")
