"""What the report tests share. Every JSON report that they get is validated against the schema."""
import ctypes
import ctypes.util
import json
import os
import pathlib
from typing import Any, Optional

import jsonschema

from helpers.command import FENCEPOST, FIXTURES, ROOT, run
from helpers.traces import DATA, FLAG, Trace

RACE, SCOPE = FIXTURES / "race", FIXTURES / "scope"
SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())
ON_PATH = {**os.environ, "PATH": f"{FENCEPOST.parent}:{os.environ['PATH']}"}


def closed(schema: Any) -> Any:
    """The schema allows for later members; this build must have none that it does not describe."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return {**{key: closed(value) for key, value in schema.items()}, **extra}


VALIDATOR = jsonschema.Draft202012Validator(closed(SCHEMA))


def report_of(verb: str, *args: object, **options: Any) -> Any:
    outcome = run(verb, *args, **options)
    assert outcome.status != 2, outcome.stderr
    document = outcome.json
    VALIDATOR.validate(document)
    return document


def recording(name: str) -> pathlib.Path:
    return FIXTURES / f"{name}.jsonl.zst"


def recorded_lines(name: str) -> list[Any]:
    return [json.loads(line) for line in run("convert", recording(name), "-o", "-").stdout.splitlines()]


class Folder:
    """Saves traces and reports under fresh names."""

    def __init__(self, path: pathlib.Path) -> None:
        self.path = path
        self.count = 0

    def write(self, ending: str, text: str) -> pathlib.Path:
        self.count += 1
        path = self.path / f"{self.count}.{ending}"
        path.write_text(text)
        return path

    def trace(self, trace: Any, whole: bool = True) -> pathlib.Path:
        """From a Trace, a list of JSON Lines objects, or a path."""
        if isinstance(trace, pathlib.Path):
            return trace
        if isinstance(trace, Trace):
            return self.write("jsonl", trace.text(whole))
        return self.write("jsonl", "".join(json.dumps(line) + "\n" for line in trace))

    def analyze(self, trace: Any, *args: object, status: Optional[int] = None) -> Any:
        return report_of("analyze", self.trace(trace), *args, status=status)

    def saved(self, trace: Any, *args: object) -> pathlib.Path:
        return self.write("json", json.dumps(self.analyze(trace, *args)))

    def text(self, trace: Any, *args: object, **options: Any) -> str:
        return run("analyze", "--format", "text", self.trace(trace), *args, **options).stdout

    def diff(self, old: Any, new: Any, *args: object, status: Optional[int] = None) -> Any:
        return run("diff", self.saved(old), self.saved(new), *args, status=status).json


def add_race(trace: Trace, write: int = 10, read: int = 20, address: int = DATA, **fields: Any) -> None:
    trace.store(write, address, **fields)
    trace.load(read, address, block=1, **fields)


def racy(kernel: str = "kernel", file: str = "kernel.cu", **lines: Any) -> Trace:
    trace = Trace(file)
    trace.alloc(DATA)
    trace.launch(kernel, grid=2)
    add_race(trace, **lines)
    return trace


def add_handover(trace: Trace, reader_block: int, scope: str = "gpu", **site: Any) -> None:
    """Fences at lines 11 and 21 hand data from warp 0 of block 0 to warp 1 of a block, through a volatile flag."""
    reader: dict[str, Any] = {"block": reader_block, "warp": 1}
    trace.store(10, DATA)
    trace.fence(11, scope, **site)
    trace.store(12, FLAG, "volatile", value=1)
    trace.load(20, FLAG, "volatile", result=1, polls=True, **reader)
    trace.fence(21, **reader)
    trace.load(22, DATA, **reader)


def handover(reader_block: int, scope: str = "gpu", file: str = "kernel.cu", **launch: Any) -> Trace:
    trace = Trace(file)
    trace.alloc(DATA, 0x30000)
    trace.launch(grid=2, **launch)
    add_handover(trace, reader_block, scope)
    return trace


def text_hash(line: str) -> str:
    """As a tracer records it: see docs/jsonl.md."""
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    text = "".join(line.split()).encode()
    return hex(xxh3(text, len(text)))


def fingerprints(findings: Any) -> list[str]:
    return sorted(finding["fingerprint"] for finding in findings)


def sizes(diff: Any) -> dict[str, int]:
    return {key: len(diff[key]) for key in ("new", "fixed", "unchanged", "unverified") if diff[key]}


def reasons(report: Any) -> list[str]:
    return [entry["reason"] for entry in report["unchecked"]]
