"""The CUDA toolkit, for the tests that need one."""
import json
import os
import pathlib
import subprocess

import pytest

from helpers.command import BUILD
from helpers.kept_ptx import made_once, with_includes

TOOLKIT: dict[str, str] = json.loads((BUILD / "tests" / "tracer" / "toolkit.json").read_text())


def need_toolkit() -> None:
    if TOOLKIT["found"] != "TRUE":
        pytest.skip("needs the CUDA 13 toolkit")


def tool(name: str) -> str:
    """The path of one of the toolkit's programs. Without them, the test is skipped."""
    need_toolkit()
    return os.path.join(TOOLKIT["bin"], name)


def nvcc(*arguments: object, suffix: str = "") -> pathlib.Path:
    """What nvcc makes of the arguments. It is kept for as long as they and the files among them stay the same."""
    sources = [argument for argument in arguments if isinstance(argument, pathlib.Path)]
    inputs = [arguments, os.stat(tool("nvcc")).st_mtime,
              [with_includes(source) if source.suffix == ".cu" else source.read_bytes() for source in sources]]
    made, partial = made_once(sources[0].stem + suffix, repr(inputs))
    if partial:
        subprocess.run([tool("nvcc"), "-std=c++17", "-w", *map(str, arguments), "-o", partial], check=True)
        partial.rename(made)
    return made
