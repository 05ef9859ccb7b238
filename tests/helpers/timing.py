"""What the benchmarks share."""
import math
import os
import statistics
import subprocess
import time
from typing import Iterable, Sequence

Command = Sequence[object]


def execute(command: Command) -> float:
    """Returns its seconds. Findings are no failure."""
    words = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=quiet), 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"failed: {' '.join(words)}")
    return seconds


def output_of(command: Command) -> bytes:
    return subprocess.run([str(word) for word in command], stdout=subprocess.PIPE).stdout


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n| " + " | ".join(heading) + " |\n|" + "---|" * len(heading))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def geometric_mean(ratios: Sequence[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, ratios)))


def race(runs: int, *commands: Command) -> list[float]:
    """Median seconds of each. They take turns, so that a busy moment does not favour one. Slow ones run less."""
    first = sum(map(execute, commands))
    rounds = [list(map(execute, commands)) for _ in range(max(3, min(runs, int(5 / first))))]
    return [statistics.median(times) for times in zip(*rounds)]
