"""Makes the edits in a buggy program's source, as a user would, and runs it again on the emulator."""
import os
import pathlib
import re

import pytest

from helpers import labels
from helpers.command import BUILD, FIXTURES, SHARED, run
from helpers.toolkit import nvcc

# One for each kind of edit that can be made by rule. FENCEPOST_ALL_SOURCES tries every program that gets such edits.
SOURCES = [FIXTURES / "race" / f"{name}.cu" for name in """
    atomic_block_scope flag_block_fence last_block_reduce bulk_store_proxy_fence bulk_store_buffer_reuse
    cp_async_read_before_wait tiled_loop_second_barrier warp_tail_reduce shared_counter_plain_read""".split()]
ALL = bool(os.environ.get("FENCEPOST_ALL_SOURCES"))
if ALL:
    SOURCES = [source for folder in (FIXTURES / "race", SHARED / "field") for source in sorted(folder.glob("*.cu"))]
CHANGES = {
    "widen-scope": (r"_block\(", "("),
    "strengthen-order": (r"cuda::memory_order_\w+|\bk(Draw|Announce)\b", "cuda::memory_order_{}"),
    "wait-for-writes": (r"wait_group\.read", "wait_group"),
    "wait-for-more": (r"wait_prior\(\d\)", "wait_prior({})"),
    "fix-parity": (r"turn / 2 & 1", "turn & 1"),
}


def indent(line):
    return len(line) - len(line.lstrip())


def is_in_branch(lines, at):
    enclosing = [line for line in lines[:at] if line.startswith(" ") and indent(line) < indent(lines[at])]
    return bool(enclosing) and enclosing[-1].lstrip().startswith("if ")


def with_edits(text, edits):
    lines = text.splitlines()
    for edit in edits:
        at = edit["line"] - 1
        if edit["edit"] in CHANGES:
            pattern, replacement = CHANGES[edit["edit"]]
            lines[at] = re.sub(pattern, replacement.format(edit["code"]), lines[at])
            continue
        code = f"{edit['code']};" if edit["code"].endswith(")") else f'asm volatile("{edit["code"]};" ::: "memory");'
        if edit["outside_branch"] and is_in_branch(lines, at):
            at = next(i for i in range(at, len(lines)) if lines[i].strip() == "}")
        statement = lines[at].split("//")[0]
        lines[at] = f"{code} {statement}" if edit["position"] == "before" else f"{statement} {code}"
    return "\n".join(lines) + "\n"


def checked(source: pathlib.Path):
    arch = "compute_90a" if "compute_90a" in source.read_text() else "compute_90"
    program = nvcc(source, "-DBUG", "-lineinfo", "-cudart", "shared", f"-gencode=arch={arch},code={arch}")
    return labels.races(run("check", "--emulate", "--format", "json", "--", program).json)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_the_edits_cure_the_program(source):
    races = checked(source)
    edits = list({edit["text"]: edit for race in races for edit in race["edits"]}.values())
    if ALL and (not edits or any(edit["edit"] in ("order-streams", "add-grid-barrier") for edit in edits)):
        pytest.skip("it has no edit that can be made by rule")
    assert races and all(race["edits"] for race in races)
    edited = BUILD / "edited" / source.name
    edited.parent.mkdir(exist_ok=True)
    edited.write_text(with_edits(source.read_text(), edits))
    assert checked(edited) == []
