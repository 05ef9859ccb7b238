"""The merge of all shards is the unsharded report."""
import os
import random
import subprocess

import pytest

from helpers.command import ROOT, run
from helpers.labels import advice, races
from helpers.traces import DATA, Trace
from reports import ON_PATH, add_handover, add_race, reasons, report_of


def mixed(seed):
    """Launches that race, hand over, overlap, die or go untraced, in an order that the seed picks."""
    choose, trace = random.Random(seed), Trace()
    trace.alloc(DATA, 0x30000)
    for stream in (1, 2):
        trace.event("stream", id=stream, blocking=False)
    for kind in choose.sample(range(7), 7) + choose.choices(range(7), k=9):
        trace.file = f"file{kind}.cu"
        trace.launch(f"kernel{kind}", grid=2, stream=1, untraced="no PTX" if kind == 6 else None)
        if kind == 0:
            add_race(trace, choose.choice([10, 11]), 20, DATA + 4 * choose.randrange(9), opcode=choose.choice("ab"))
        elif kind in (1, 2):
            add_handover(trace, choose.randrange(kind))
        elif kind == 3:
            trace.store(10, DATA, block=choose.randrange(2))
            trace.launch("beside", stream=2)
            trace.load(20, DATA)
        elif kind == 4:
            trace.store(10, DATA + 4 * choose.randrange(9))
            trace.event("copy", stream=2, size=64, dst=DATA)
        elif kind == 5:
            trace.record("unsupported", 10)
            trace.end_launch(error="CUDA_ERROR_ASSERT")
        trace.end_launch()
        trace.event("device_sync")
    return trace


@pytest.mark.parametrize("seed, count, first", [(1, 2, 0), (2, 3, 1), (3, 5, 0), (4, 7, 1), (5, 20, 0), (6, 1, 0)])
def test_shards_add_up(folder, seed, count, first):
    path = folder.trace(mixed(seed))
    options = ["--speculative", "--suppressions", folder.write("supp", "file=file1.cu line=11\nline=99")]
    options += ["--launch", "1-14"] if seed == 4 else []
    whole = run("analyze", path, *options)
    assert "cross-stream" in {race["kind"] for race in races(whole.json)}
    assert seed == 4 or any(item["category"] == "advice" for item in whole.json["findings"])
    shards = [folder.write("json", run("analyze", path, *options, "--shard", f"{first + i}/{count}").stdout)
              for i in range(count)]
    random.Random(seed).shuffle(shards)
    assert run("merge", *shards, status=whole.status).raw == whole.raw
    if count > 2:
        part = folder.write("json", run("merge", *shards[:2]).stdout)
        assert run("merge", *shards[2:], part).raw == whole.raw
    assert run("analyze", path, *options, "--threads", 1).raw == run("analyze", path, *options, "--threads", 5).raw


def test_some_shards_are_incomplete_and_give_no_advice(folder):
    path = folder.trace(mixed(1))
    first, last = (folder.saved(path, "--shard", shard, "--category", "advice") for shard in ("0/3", "2/3"))
    of_other_launches = folder.saved(path, "--shard", "1/3", "--category", "advice", "--launch", "3")
    for reports in [(first,), (first, last), (first, last, last), (first, last, of_other_launches)]:
        report = report_of("merge", *reports, status=3)
        assert "missing-shards" in reasons(report) and not advice(report)
    assert "still to be merged in: 1\n" in run("merge", first, last, "--format", "text").stdout.replace(" [", "\n")


def test_the_gnu_parallel_recipe(folder, program):
    program("parallel")
    path = mixed(1).save(folder.path / "a b {} $x 'y.jsonl")

    def recipe(*arguments):
        environment = {**ON_PATH, "HOME": os.fspath(folder.path), "TMPDIR": os.fspath(folder.path)}
        command = [ROOT / "docs/recipes/parallel.sh", "4", *arguments]
        return subprocess.run(command, env=environment, capture_output=True)

    sharded, whole = recipe("--speculative", path), run("analyze", "--speculative", path)
    assert (sharded.returncode, sharded.stdout) == (whole.status, whole.raw), sharded.stderr
    assert recipe("absent.fpt").returncode == 2
