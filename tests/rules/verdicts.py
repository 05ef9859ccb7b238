"""What the command says about a written trace, in a form that a test can state in one line."""
from typing import Any

from helpers import labels
from helpers.command import analyze
from helpers.traces import ALL, Trace


def launched(**launch: Any) -> Trace:
    """By default two blocks of two warps."""
    trace = Trace()
    launch.setdefault("grid", 2)
    trace.launch(**launch)
    return trace


def cluster_sync(trace: Trace, line: int, order: str = "release", blocks: tuple[int, int] = (0, 1)) -> None:
    """Of two blocks of two warps."""
    for op, its_order in ("cluster_arrive", order), ("cluster_wait", None):
        for block in blocks:
            for warp in 0, 1:
                trace.record(op, line, block=block, warp=warp, mask=ALL, **({"order": its_order} if its_order else {}))


def races(trace: Trace) -> list[str]:
    return labels.verdicts(analyze("-", stdin=trace.text().encode()))


def advice(trace: Trace, *options: str, whole: bool = True) -> dict[int, Any]:
    return labels.advice(analyze(*options, "-", stdin=trace.text(whole).encode()))


def faults(trace: Trace) -> list[str]:
    """Each as "severity kind line"."""
    found = analyze("-", stdin=trace.text().encode())["findings"]
    return sorted(f"{fault['severity']} {fault['kind']} {fault['site']['line']}"
                  for fault in found if fault["category"] == "fault")
