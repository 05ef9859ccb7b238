"""Text of several batches gives the same bytes on any number of threads."""
import random

from helpers import sass
from helpers.command import run
from helpers.traces import ALL, DATA, Trace


def assert_same_for_any_threads(path):
    assert path.stat().st_size > 2 << 20
    outputs = {run("convert", path, "--format", "fpt", "-o", "-", "--threads", n, status=0).raw for n in (1, 2, 7)}
    assert len(outputs) == 1


def test_json_lines(tmp_path):
    rng, t = random.Random(1), Trace()
    for launch in range(3):
        t.launch(grid=9)
        for _ in range(1500):
            t.load(rng.randrange(40), [DATA + 4 * rng.randrange(999) for _ in range(32)], mask=ALL,
                   block=rng.randrange(9))
    assert_same_for_any_threads(t.save(tmp_path / "t.jsonl"))


def test_accel_sim(tmp_path):
    rng, kernel = random.Random(2), sass.Kernel(grid=9)
    for _ in range(50000):
        kernel.add(rng.choice(["LDG.E", "STG.E"]), DATA + 4 * rng.randrange(999), block=rng.randrange(9))
    assert_same_for_any_threads(kernel.save(tmp_path / "kernel-1.trace"))
    assert_same_for_any_threads(kernel.save(tmp_path / "kernel-1.traceg"))
