"""Compares findings with a recording's label: see fixtures/README.md."""
import json
import pathlib
from typing import Any


def read_labels(folder: pathlib.Path) -> list[Any]:
    return [json.loads(line) for line in (folder / "labels.jsonl").read_text().splitlines()]


def races(report: Any) -> list[Any]:
    return [finding for finding in report["findings"] if finding["category"] == "race"]


def lines(race: Any) -> list[int]:
    return sorted(access["line"] for access in race["accesses"] if access.get("line"))


def verdicts(report: Any) -> list[str]:
    """Each race as "severity kind line line"."""
    return sorted(" ".join([race["severity"], race["kind"], *map(str, lines(race))]) for race in races(report))


def advice(report: Any) -> dict[int, Any]:
    """From a line to its new scope, or to None where the fence can go."""
    return {item["site"]["line"]: item["to"] for item in report["findings"] if item["category"] == "advice"}


def check_label(label: Any, report: Any) -> None:
    counted = [race for race in races(report) if race["severity"] in label.get("severities", ["error", "warning"])]
    seen = [(race["severity"], race["kind"], lines(race)) for race in counted]
    assert bool(seen) == label["race"], seen
    if "lines" in label:
        assert all(places and set(places) <= set(label["lines"]) for _, _, places in seen), seen
    if "kind" in label:
        assert any(kind == label["kind"] for _, kind, _ in seen), seen
    if "advice" in label:
        assert {str(line): scope for line, scope in advice(report).items()} in label["advice"], advice(report)
    if any(severity == "error" for severity, _, _ in seen):
        assert not advice(report), advice(report)
