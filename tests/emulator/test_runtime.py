"""The runtime under nvcc's programs, and both libraries against NVIDIA's headers and files. These need the toolkit."""
import ctypes
import os
import pathlib
import re
import subprocess
import sys

import pytest

from helpers.command import FIXTURES, ROOT, run
from helpers.kept_ptx import EMULATOR
from helpers.toolkit import TOOLKIT, need_toolkit, nvcc

SOURCE = pathlib.Path(__file__).with_name("runtime_api.cu")
SUM = FIXTURES / "tutorial" / "sum.cu"
API = ROOT / "lib" / "emulator" / "api"
# Those that launch nothing, whose launch or call fails, or that map memory twice, are not clean.
SCENES = {"properties": 3, "errors": 3, "sticky": 3, "missing": 3, "mapping": 3,
          **dict.fromkeys("copies memory symbols streams launches dependent heap capture graphs".split(), 0)}


@pytest.mark.parametrize("flags, options", [([], []), (["--default-stream", "per-thread"], ["--seed", "1"])])
@pytest.mark.parametrize("scene", SCENES)
def test_scene(scene, flags, options):
    program = nvcc(SOURCE, "-lineinfo", "-cudart", "shared", "-arch=compute_90", *flags)
    outcome = run("check", "--emulate", *options, "--", program, scene, timeout=60)
    assert outcome.stdout.startswith("passed\n"), outcome.stdout + outcome.stderr
    assert outcome.status == SCENES[scene] or (scene == "sticky" and outcome.status == 1), outcome.stdout


@pytest.mark.parametrize("flags, status, message", [
    ("-cudart shared -arch=sm_80", 1, "total 8128"),
    ("-cudart shared -gencode arch=compute_90,code=sm_90 -lineinfo", 1, "total 8128"),
    ("-cudart shared -gencode arch=compute_90,code=sm_90", 3, "-gencode arch=compute_90,code=compute_90"),
    ("-cudart shared -arch=compute_100", 3, "pass --arch sm_100"),
    ("-arch=compute_90", 3, "build it with -cudart shared")])
def test_each_build_runs_or_is_told_what_it_needs(flags, status, message):
    assert message in run("check", "--emulate", "--", nvcc(SUM, *flags.split()), status=status).stdout


def nvidias(name):
    need_toolkit()
    path = pathlib.Path(TOOLKIT["libraries"]) / name
    return path if path.exists() else pytest.skip(f"needs {name}")


def test_a_library_of_nvidias_is_named():
    script = f"import ctypes; ctypes.CDLL('{nvidias('libcublas.so')}').cublasCreate_v2(ctypes.byref(ctypes.c_void_p()))"
    outcome = run("check", "--emulate", "--", sys.executable, "-c", script, status=3)
    assert re.search(r"libcublas\S* works only with", outcome.stdout)


def test_nvrtc_is_no_library_that_cannot_run():
    scene = [sys.executable, SOURCE.with_name("scenes.py"), "compiled", nvidias("libnvrtc.so")]
    outcome = run("check", "--emulate", "--", *scene, status=0,
                  env={**os.environ, "LD_LIBRARY_PATH": TOOLKIT["libraries"]})
    assert outcome.stdout.startswith("[7]\n")


def exported(path):
    listing = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r" [TW] (\w*cu\w+)", listing))


@pytest.mark.parametrize("theirs, ours", [("stubs/libcuda.so", "libcuda.so.1"), ("libcudart.so", "libcudart.so.13")])
def test_every_function_of_nvidias_can_be_linked(theirs, ours):
    version = ctypes.c_int()
    ctypes.CDLL(str(nvidias("libcudart.so"))).cudaRuntimeGetVersion(ctypes.byref(version))
    if version.value != 13000:
        pytest.skip("needs CUDA 13.0")
    assert exported(nvidias(theirs)) == exported(EMULATOR / ours)


def test_errors_read_as_nvidias_do():
    theirs = ctypes.CDLL(str(nvidias("libcudart.so")))
    theirs.cudaGetErrorName.restype = theirs.cudaGetErrorString.restype = ctypes.c_char_p
    rows = re.findall(r'ERROR\((\d+), .*"(cuda\w+)", "(.*)"\)', (API / "errors.h").read_text())
    assert len(rows) > 40 and rows == [(number, theirs.cudaGetErrorName(int(number)).decode(),
                                        theirs.cudaGetErrorString(int(number)).decode()) for number, _, _ in rows]


def test_constants_are_as_the_headers_have_them(tmp_path):
    need_toolkit()
    ours = "".join(path.read_text() for path in [*API.glob("*.h"), API.parent / "runtime" / "types.h"])
    pairs = re.findall(r"\b((?:CU|cuda)\w+) = (\w+),", ours)
    pairs += [(name, number) for number, name in re.findall(r'ERROR\((\d+), "(\w+)"', ours)]
    pairs += [(f"CU_DEVICE_ATTRIBUTE_{name}", number)
              for name, number in re.findall(r"(?m)^ATTRIBUTE\((\w+), (\d+)", ours)]
    (tmp_path / "same.c").write_text("#include <cuda.h>\n#include <cuda_runtime_api.h>\n" + "".join(
        f'_Static_assert({name} == {value}, "{name}");\n' for name, value in pairs))
    assert len(pairs) > 150
    subprocess.run(["cc", "-fsyntax-only", *(f"-I{folder}" for folder in TOOLKIT["include"].split(";")),
                    tmp_path / "same.c"], check=True)
