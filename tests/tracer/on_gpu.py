#!/usr/bin/python3
"""Checks `fencepost record` on a GPU, and prints the results as Markdown tables.

It builds every fixture program, checks that recording does not change how it behaves, and compares the findings with
its label. Then it times the workloads beside compute-sanitizer, and runs the tracer's tests on the GPU.
"""
import argparse
import concurrent.futures
import fnmatch
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from helpers.command import FIXTURES, SHARED, analyze  # noqa: E402
from helpers.labels import check_label, read_labels  # noqa: E402
from programs import HERE, Gpu  # noqa: E402

WORKLOADS = {"gemm": 18, "transpose": 22, "reduce": 22, "scan": 22, "sort": 20, "histogram": 22, "stencil": 22,
             "gather": 22, "locks": 18}
EXTRA_RUNS = 20


def build_fixture(gpu: Gpu, label: Any) -> pathlib.Path:
    name = label["trace"].split(".")[0]
    return gpu.build(FIXTURES / f"{name}.cu", "-lineinfo", *(["-DBUG"] if ".bug." in label["trace"] else []))


def check_fixture(gpu: Gpu, label: Any, program: pathlib.Path, trace: pathlib.Path) -> str:
    """Empty if all is well, else what is wrong."""
    native, traced = gpu.run([program]), gpu.record(trace, [program], "--quiet")
    if (traced.returncode, traced.stdout, traced.stderr) != (native.returncode, native.stdout, native.stderr):
        return f"exit {traced.returncode} against {native.returncode} untraced: {traced.stderr.strip()}"
    report = analyze(trace)
    if native.returncode and "crash" not in label["trace"]:
        return f"exit {native.returncode} untraced: {native.stderr.strip()}"
    try:
        check_label(label, report)
    except AssertionError as error:
        return f"wrong findings: {error}"
    return f"unchecked: {report['unchecked']}" if report["unchecked"] and not native.returncode else ""


def check_fixtures(gpu: Gpu, globs: list[str], folder: pathlib.Path) -> bool:
    labels = [label for label in read_labels(FIXTURES) if any(fnmatch.fnmatch(label["trace"], g) for g in globs)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(lambda label: build_fixture(gpu, label), labels)
        faults = [check_fixture(gpu, label, program, folder / "fixture.fpt") for label, program in zip(labels, built)]
    print("| Fixture | Result |\n|---|---|")
    for label, fault in zip(labels, faults):
        if fault:
            print(f"| {label['trace'].removesuffix('.jsonl.zst')} | {fault} |")
    print(f"| {faults.count('')} of {len(labels)} | behave as untraced and match their labels |\n")
    return bool(labels) and not any(faults)


def kernel_ms(outcome: Any) -> float:
    """The time that the workload prints for its last run."""
    printed = re.search(r"([\d.]+) ms", outcome.stdout)
    if not printed:
        sys.exit(f"{' '.join(outcome.args)} failed:\n{outcome.stdout}{outcome.stderr}")
    return float(printed[1])


def time_recording(gpu: Gpu, command: list[object], trace: pathlib.Path) -> tuple[float, int]:
    """The median seconds until the trace is on disk, and its records."""
    seconds = []
    for _ in range(3):
        start = time.monotonic()
        outcome = gpu.record(trace, command)
        seconds.append(time.monotonic() - start)
    written = re.search(r"(\d+) of \1 launches, (\d+) records", outcome.stderr)
    if outcome.returncode or not written:
        sys.exit(f"not all launches of {command} were recorded:\n{outcome.stderr}")
    return statistics.median(seconds), int(written[2])


def time_workloads(gpu: Gpu, source: pathlib.Path, trace: pathlib.Path) -> None:
    """Start-up and compilation cancel out of the difference between one run and many."""
    program, sanitizer = gpu.build(source, "-lineinfo", "-O3"), shutil.which("compute-sanitizer")
    print("| Workload | Warp records | Native ms | Recorded ms | M records/s | Racecheck ms |\n" + "|---" * 6 + "|")
    for name, size in WORKLOADS.items():
        command = [program, name, min(size, 10) if gpu.simulated else size]
        extra = 1 if gpu.simulated else EXTRA_RUNS
        one, one_records = time_recording(gpu, [*command, 1], trace)
        many, many_records = time_recording(gpu, [*command, 1 + extra], trace)
        seconds, records = max(many - one, 1e-6) / extra, (many_records - one_records) / extra
        native = kernel_ms(gpu.run([*command, 2]))
        racecheck = f"{kernel_ms(gpu.run([sanitizer, '--tool', 'racecheck', *command, 2])):.1f}" if sanitizer else ""
        print(f"| {name} {command[2]} | {records:.0f} | {native:.3f} | {seconds * 1e3:.1f} | "
              f"{records / seconds / 1e6:.0f} | {racecheck or 'not installed'} |", flush=True)
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulate", action="store_true", help="use the test driver instead of a GPU")
    parser.add_argument("--only", action="append", metavar="GLOB", help="check these fixtures and nothing else")
    parser.add_argument("--workloads", type=pathlib.Path, default=SHARED / "workloads" / "workloads.cu", metavar="FILE")
    options = parser.parse_args()
    gpu = Gpu(options.simulate)
    if not gpu.simulated and not shutil.which("nvidia-smi"):
        sys.exit("there is no NVIDIA driver here; --simulate runs the fixtures on the test driver")
    print("Simulated GPU" if gpu.simulated else f"{gpu.query('name')}, driver {gpu.query('driver_version')}",
          f"with {os.cpu_count()} processors\n")
    with tempfile.TemporaryDirectory() as folder:
        ok = check_fixtures(gpu, options.only or ["*"], pathlib.Path(folder))
        if not options.only and options.workloads.exists():
            time_workloads(gpu, options.workloads, pathlib.Path(folder) / "workload.fpt")
    if not options.only and not gpu.simulated:
        tests = subprocess.run([sys.executable, "-m", "pytest", "-q", HERE], env={**os.environ, "FENCEPOST_GPU": "1"})
        ok = ok and tests.returncode == 0
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
