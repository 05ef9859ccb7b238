"""Reads JSON Lines traces into a form in which two spellings of one trace are equal."""
import json
from typing import Any

from helpers.command import run

SPACES = ("global", "shared", "local")


def parse(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def dump(trace: object, status: int = 0, **options: Any) -> list[Any]:
    """Any trace, as convert prints it."""
    return parse(run("convert", trace, "-o", "-", status=status, **options).stdout)


def number(value: Any) -> int:
    return int(value, 0) if isinstance(value, str) else int(value)


def lanes(record: Any) -> list[int]:
    mask = number(record["mask"])
    return [lane for lane in range(32) if mask >> lane & 1]


def operand(record: Any, key: str) -> list[int]:
    """One number for each lane."""
    if isinstance(record[key], list):
        return [number(item) for item in record[key]]
    stride, active = record.get("stride", 0) if key in SPACES else 0, lanes(record)
    return [(number(record[key]) + stride * (lane - active[0])) % 2**64 for lane in active]


def records(lines: list[Any]) -> list[Any]:
    """Each with its site's definition in place of the id, and its operands lane by lane."""
    sites = {line["id"]: line for line in lines if line.get("type") == "site"}
    return [{**{key: value for key, value in line.items() if key != "stride"},
             **{key: operand(line, key) for key in (*SPACES, "value", "value2", "result") if key in line},
             "site": sites[line["site"]], "mask": number(line["mask"])} for line in lines if "type" not in line]


def by_warp(lines: list[Any]) -> dict[Any, list[Any]]:
    warps: dict[Any, list[Any]] = {}
    for record in records(lines):
        warps.setdefault((record["launch"], record["block"], record["warp"]), []).append(record)
    return warps


def events(lines: list[Any], *types: str) -> list[Any]:
    """Those of these types, or all but the sites."""
    return [line for line in lines if (line.get("type") in types if types else line.get("type", "site") != "site")]
