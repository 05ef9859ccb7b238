#!/usr/bin/python3
"""Records the kernels of kernels/idioms.cu on the simulated GPU, for `tests/bench/run --recordings FOLDER`."""
import argparse
import pathlib
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from helpers.command import run  # noqa: E402
from programs import HERE, Gpu  # noqa: E402

# The blocks with which each makes about 100,000 records.
BLOCKS = {"bitonic": 80, "block_sort": 24, "lu": 8, "sparse": 384, "hash_insert": 1024, "compaction": 1280,
          "work_queue": 20, "grid_sync": 16, "staged_copies": 88, "pipeline": 96, "barrier_object": 128,
          "cluster_histogram": 640, "lockstep_sum": 1152, "one_barrier": 80, "in_place_stencil": 512}


def build(gpu: Gpu) -> pathlib.Path:
    return gpu.build(HERE / "kernels" / "idioms.cu", "-lineinfo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    folder, gpu = parser.parse_args().folder, Gpu(simulated=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, blocks in BLOCKS.items():
        trace = folder / f"{name}.fpt"
        gpu.record(trace, [build(gpu), name, blocks]).check_returncode()
        subprocess.run(["zstd", "-qfo", folder / f"{name}.jsonl.zst"], input=run("convert", trace, "-o", "-").raw,
                       check=True)


if __name__ == "__main__":
    main()
