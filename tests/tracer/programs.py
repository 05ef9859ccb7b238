"""Builds CUDA programs, and runs them on a GPU or on the simulated one."""
import hashlib
import json
import os
import pathlib
import subprocess
from typing import Any, Iterable

from helpers.command import BUILD, FENCEPOST, ROOT

HERE = pathlib.Path(__file__).resolve().parent
SIM = BUILD / "tests" / "tracer" / "sim"
# Compiling takes most of the time, so all build folders share the results.
BUILT = ROOT / "build-cuda"
TOOLKIT: dict[str, str] = json.loads((BUILD / "tests" / "tracer" / "toolkit.json").read_text())


def tool(name: str) -> str:
    """The path of one of the toolkit's programs."""
    return os.path.join(TOOLKIT["bin"], name)


def nvcc(*arguments: object, suffix: str = "") -> pathlib.Path:
    """What nvcc makes of the arguments. It is kept for as long as they and the files among them stay the same."""
    sources = [argument for argument in arguments if isinstance(argument, pathlib.Path)]
    inputs = [[argument for argument in arguments if argument != f"-L{SIM}"], os.stat(tool("nvcc")).st_mtime,
              [source.read_bytes() for source in [*sources, HERE / "kernels" / "scaled.cu"]]]
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
    made = BUILT / f"{sources[0].stem}-{key}{suffix}"
    if not made.exists():
        BUILT.mkdir(parents=True, exist_ok=True)
        partial = made.with_name(f"{os.getpid()}-{made.name}")
        subprocess.run([tool("nvcc"), "-std=c++17", "-w", *map(str, arguments), "-o", partial], check=True)
        partial.rename(made)
    return made


class Gpu:
    """Where programs run."""

    def __init__(self, simulated: bool) -> None:
        self.simulated = simulated

    def build(self, *arguments: object) -> pathlib.Path:
        # Without NVIDIA's runtime nvcc makes no device link, so that is named too, after the stand-in.
        runtime = ["-cudart", "shared", f"-L{SIM}", "-lsim_runtime", "-Xlinker=--as-needed"] if self.simulated else []
        # The simulator reads only PTX. Leaving out the machine code is quicker, but a device link needs it.
        kind = "compute" if self.simulated and "-rdc=true" not in arguments else "sm"
        return nvcc(*arguments, f"-arch={kind}_{self.sm()}", *runtime)

    def sm(self) -> str:
        return "90" if self.simulated else self.query("compute_cap").replace(".", "")

    def query(self, field: str) -> str:
        command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[0]

    def environment(self, **settings: object) -> dict[str, str]:
        found = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "cache")}
        if self.simulated:
            found["LD_LIBRARY_PATH"] = str(SIM)
        return {**found, **{name: str(value) for name, value in settings.items()}}

    def run(self, command: Iterable[object], **settings: object) -> Any:
        return subprocess.run([str(part) for part in command], env=self.environment(**settings), capture_output=True,
                              text=True, timeout=600)

    def record(self, trace: pathlib.Path, command: Iterable[object], *options: object, **settings: object) -> Any:
        return self.run([FENCEPOST, "record", "-o", trace, *options, "--", *command], **settings)
