#!/usr/bin/env python3
"""Measures what rewriting costs ptxas, on the kernels of any PTX files.

A kernel gets the register limit of a launch with the largest block that its bounds allow, or else with --threads. One
that polls keeps the occupancy that its own registers give it."""
import argparse
import json
import math
import os
import pathlib
import re
import resource
import statistics
import subprocess
import tempfile
from typing import Callable, NamedTuple

POLLS = 1


class Assembled(NamedTuple):
    seconds: float
    registers: int
    spills: int


def assemble(path: pathlib.Path, arch: str, kernel: str) -> Assembled:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    log = subprocess.run(["ptxas", "-v", f"-arch={arch}", "-e", kernel, path, "-o", os.devnull], check=True,
                         capture_output=True, text=True).stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Assembled(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
                     int(re.findall(r"Used (\d+) registers", log)[0]),
                     sum(map(int, re.findall(r"(\d+) bytes spill stores", log))))


def register_limit(text: str, threads: int, own_registers: int | None) -> int:
    """As fp_register_limit does. With the kernel's own registers, as many blocks stay resident as those allow."""
    bound = re.search(r"\.(?:max|req)ntid ([\d ,]+)", text)
    warps = math.ceil((math.prod(map(int, bound[1].split(","))) if bound else threads) / 32)
    blocks = min(32, min(16, 512 // (math.ceil(own_registers / 8) * 8)) * 4 // warps) if own_registers else 1
    return min(255, 512 // math.ceil(warps * max(blocks, 1) / 4) // 8 * 8)


def measure(source: pathlib.Path, options: argparse.Namespace, folder: str) -> list[tuple[str, Assembled, Assembled]]:
    arch = re.findall(r"\.target (sm_\w+)", source.read_text())[0]
    printed = subprocess.check_output([options.build / "tests" / "tracer" / "rewrite", "90", "90", folder, source])
    kernels = [line for line in map(json.loads, printed.splitlines()) if "path" in line]
    found = []
    for kernel in kernels[::math.ceil(len(kernels) / options.most) or 1]:
        own, path = assemble(source, arch, kernel["kernel"]), pathlib.Path(kernel["path"])
        text = path.read_text()
        limit = register_limit(text, options.threads, own.registers if kernel["traits"] & POLLS else None)
        path.write_text(text.replace("\n.maxnreg 255\n", f"\n.maxnreg {max(limit, own.registers)}\n"))
        found.append((f"{source.name}: {kernel['kernel'][:40]}", own, assemble(path, arch, kernel["kernel"])))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument("--build", type=pathlib.Path, default=pathlib.Path("build"))
    parser.add_argument("--threads", type=int, default=256)
    parser.add_argument("--most", type=int, default=6, help="kernels to take from each file, evenly spaced")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for source in options.files for row in measure(source, options, folder)]
    print(f"| Of {len(rows)} kernels | Own | Rewritten |\n|---|---|---|")
    sides = [[own for _, own, _ in rows], [rewritten for _, _, rewritten in rows]]
    figures: dict[str, Callable[[list[Assembled]], float]] = {
        "That spill": lambda side: sum(one.spills > 0 for one in side),
        "Registers, median": lambda side: statistics.median(one.registers for one in side),
        "Seconds, median": lambda side: statistics.median(one.seconds for one in side),
        "Seconds, most": lambda side: max(one.seconds for one in side)}
    for title, figure in figures.items():
        print(f"| {title} | {figure(sides[0]):.3g} | {figure(sides[1]):.3g} |")
    for name, own, rewritten in rows:
        if rewritten.seconds > 5 * own.seconds + 1 or rewritten.spills > own.spills:
            print(f"{name}: {own} -> {rewritten}")


if __name__ == "__main__":
    main()
