"""Builds CUDA programs, and runs them on a GPU or on the test driver."""
import os
import pathlib
import subprocess
from typing import Any, Iterable

from helpers import kept_ptx
from helpers.command import BUILD, FENCEPOST
from helpers.toolkit import TOOLKIT, need_toolkit, nvcc, tool

__all__ = ["HERE", "OLD_RUNTIME", "TEST_DRIVER", "TOOLKIT", "Gpu", "need_toolkit", "nvcc", "tool"]

HERE = pathlib.Path(__file__).resolve().parent
TEST_DRIVER = BUILD / "tests" / "tracer" / "driver" / "test_driver"
OLD_RUNTIME = TEST_DRIVER.with_name("old_runtime")


class Gpu:
    """Where programs run."""

    def __init__(self, simulated: bool) -> None:
        self.simulated = simulated

    def build(self, source: pathlib.Path, *options: object) -> pathlib.Path:
        """From its kept PTX, where there is some."""
        program = kept_ptx.Program(source, tuple(str(option) for option in options if option != "-lineinfo"))
        is_kept = self.simulated and program in kept_ptx.programs()
        return kept_ptx.build(program) if is_kept else self.compile(source, *options)

    def compile(self, *arguments: object) -> pathlib.Path:
        # The emulator reads only PTX. Leaving out the machine code is quicker, but a device link needs it.
        kind = "compute" if self.simulated and "-rdc=true" not in arguments else "sm"
        return nvcc(*arguments, f"-arch={kind}_{self.sm()}", *(["-cudart", "shared"] if self.simulated else []))

    def sm(self) -> str:
        return "90" if self.simulated else self.query("compute_cap").replace(".", "")

    def query(self, field: str) -> str:
        command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[0]

    def environment(self, **settings: object) -> dict[str, str]:
        found = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "cache")}
        if self.simulated:
            found["LD_LIBRARY_PATH"] = f"{TEST_DRIVER}:{kept_ptx.EMULATOR}"
        return {**found, **{name: str(value) for name, value in settings.items()}}

    def run(self, command: Iterable[object], **settings: object) -> Any:
        return subprocess.run([str(part) for part in command], env=self.environment(**settings), capture_output=True,
                              text=True, timeout=600)

    def record(self, trace: pathlib.Path, command: Iterable[object], *options: object, **settings: object) -> Any:
        return self.run([FENCEPOST, "record", "-o", trace, *options, "--", *command], **settings)
