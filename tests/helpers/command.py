"""Runs the fencepost command under test."""
import json
import os
import pathlib
import subprocess
from typing import Any, Optional

ROOT = pathlib.Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
SHARED = ROOT.parent / "shared"
FENCEPOST = pathlib.Path(os.environ.get("FENCEPOST", ROOT / "build" / "fencepost"))
BUILD = pathlib.Path(os.environ.get("FENCEPOST_BUILD", FENCEPOST.parent))
SANITIZED = bool(os.environ.get("FENCEPOST_SANITIZE"))


class Outcome:
    def __init__(self, process: "subprocess.CompletedProcess[bytes]") -> None:
        self.status = process.returncode
        self.raw = process.stdout
        self.stderr = process.stderr.decode(errors="replace")

    @property
    def stdout(self) -> str:
        return self.raw.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


def run(*args: object, stdin: bytes = b"", status: Optional[int] = None, **options: Any) -> Outcome:
    """Fails on a crash, and on any exit status but `status` if that is given. `options` go to subprocess.run."""
    options.setdefault("timeout", 300)
    outcome = Outcome(subprocess.run([FENCEPOST, *map(str, args)], input=stdin, capture_output=True, **options))
    allowed = range(4) if status is None else [status]
    assert outcome.status in allowed, f"exit {outcome.status} from {args}:\n{outcome.stderr}{outcome.raw[:2000]!r}"
    return outcome


def analyze(*args: object, **options: Any) -> Any:
    """The JSON report."""
    outcome = run("analyze", *args, **options)
    assert outcome.status != 2, outcome.stderr
    return outcome.json
