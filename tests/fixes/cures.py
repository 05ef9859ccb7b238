"""A report's cures, in a form that a test can state in one line."""
from typing import Any

from helpers import labels
from helpers.command import analyze
from helpers.traces import Trace


def edits(race: Any) -> str:
    """Such as "add-fence before 14, widen-scope at 9". A barrier that must stand outside a branch has a star."""
    return ", ".join(f"{edit['edit']} {edit['position']} {edit['line']}{'*' * edit['outside_branch']}"
                     for edit in race["edits"])


def report_on(trace: Trace, *options: str) -> Any:
    return analyze(*options, "-", stdin=trace.text().encode())


def races(trace: Trace) -> list[Any]:
    return labels.races(report_on(trace))


def cures(trace: Trace) -> list[str]:
    """One for each race; empty where there is no cure."""
    return [edits(race) for race in races(trace)]


def launched(grid: int = 1, **launch: Any) -> Trace:
    trace = Trace(version=2)
    trace.launch(grid=grid, **launch)
    return trace
