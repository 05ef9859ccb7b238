"""CUDA programs that build without the toolkit. Their PTX is kept in fixtures/ptx, and a C++ compiler makes their host
code, with each kernel as an empty function of the same name. `fixtures/compile` writes the PTX again."""
import functools
import hashlib
import os
import pathlib
import re
import shutil
import subprocess
from typing import NamedTuple, Optional

import pytest

from helpers.command import BUILD, FIXTURES, ROOT

FOLDER = FIXTURES / "ptx"
EMULATOR = BUILD / "emulator"
HEADER = pathlib.Path(__file__).with_name("host_runtime.cuh")
# Compiling takes most of the time, so all build folders share the results.
BUILT = ROOT / "build-cuda"


def with_includes(source: pathlib.Path) -> str:
    """The text, with that of the files beside it that it includes."""
    def expand(match: "re.Match[str]") -> str:
        return with_includes(source.parent / match[1]) if (source.parent / match[1]).exists() else match[0]
    return re.sub(r'#include "(.*)"', expand, source.read_text())


class Program(NamedTuple):
    source: pathlib.Path
    flags: tuple[str, ...] = ()

    @property
    def path(self) -> pathlib.Path:
        """Such as race/scan.bug.ptx.zst. The tutorial's PTX lies beside its source, as plain text."""
        if self.source.parent.name == "tutorial":
            return self.source.with_suffix(".ptx")
        marks = "".join({"-DBUG": ".bug", "-G": ".debug"}[flag] for flag in self.flags)
        return FOLDER / self.source.parent.name / f"{self.source.stem}{marks}.ptx.zst"

    @property
    def stamp(self) -> str:
        """The first line of its PTX."""
        digest = hashlib.sha256(with_includes(self.source).encode()).hexdigest()[:16]
        return f"// {' '.join([str(self.source.relative_to(ROOT)), *self.flags])}, sha256 {digest}\n"

    def kept(self) -> Optional[str]:
        """None if it is missing, or was made from another source."""
        text = subprocess.run(["zstd", "-dcfq", self.path], capture_output=True, text=True).stdout
        return text if text.startswith(self.stamp) else None

    def text(self) -> str:
        text = self.kept()
        assert text, f"{self.path} is out of date: run fixtures/compile"
        return re.sub(r'(?m)^(\s*\.file\s+\d+ ")(?!/)', lambda match: f"{match[1]}{ROOT}/", text)


@functools.cache
def programs() -> list[Program]:
    kernels = ROOT / "tests" / "tracer" / "kernels"
    sources = sorted(FIXTURES.glob("*/*.cu")) + [kernels / f"{name}.cu" for name in
                                                 ("idioms", "kernels", "multicast", "protocols", "variables")]
    return [*map(Program, sources), Program(kernels / "kernels.cu", ("-G",)),
            *(Program(source, ("-DBUG",)) for source in sources if re.search(r"#\s*if.*\bBUG\b", source.read_text()))]


def made_once(name: str, key: str) -> tuple[pathlib.Path, Optional[pathlib.Path]]:
    """Where a file belongs and, unless it is there already, where to write it first."""
    made = BUILT / f"{hashlib.sha256(key.encode()).hexdigest()[:12]}-{name}"
    BUILT.mkdir(exist_ok=True)
    return made, None if made.exists() else made.with_name(f"{os.getpid()}-{made.name}")


def ptx_file(program: Program) -> pathlib.Path:
    text = program.text()
    made, partial = made_once(f"{program.source.stem}.ptx", text)
    if partial:
        partial.write_text(text)
        partial.rename(made)
    return made


def host_code(source: str) -> str:
    """Without the toolkit's headers, the device functions and the bodies of the kernels."""
    source = re.sub(r"//.*|#include <(cuda|cub/|coop).*", "", source)
    kept = ""
    while match := re.search(r"(template <[^>]*>\s*)?__(global|device)__[^;{=]*\{", source):
        end, depth = match.end(), 1
        while depth:
            depth += {"{": 1, "}": -1}.get(source[end], 0)
            end += 1
        kept += source[:match.end()] + "}" if match[2] == "global" else source[:match.start()]
        source = source[end:]
    source = re.sub(r"(\w+)<<<(.*?)>>>", r"launcher(\1, \2)", kept + source)
    return re.sub(r"(cudaLaunch\w*Kernel\()", r"\1(const void *)", source)


def build(program: Program) -> pathlib.Path:
    """An executable that needs libcudart.so.13, and names no folder for it."""
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    text = program.text()
    symbols = [("Function", name) for name in re.findall(r"\.entry (\w+)", text)]
    symbols += [("Var", name) for name in re.findall(r"(?m)^\.(?:global|const) .* (\w+)[^ ]*(?: =.*)?;", text)]
    registrations = "".join(f'__cudaRegister{kind}(image, dlsym(RTLD_DEFAULT, "{name}"), 0, "{name}");\n'
                            for kind, name in symbols)
    code = (f'{HEADER.read_text()}{host_code(with_includes(program.source))}\n'
            f'static int registered = [] {{\nvoid *image = __cudaRegisterFatBinary(R"ptx({text})ptx");\n'
            f'{registrations}return 0; }}();\n')
    made, partial = made_once(program.source.stem, code + str(program.flags))
    if partial:
        subprocess.run(["c++", "-std=c++17", "-w", "-rdynamic", "-pthread", *program.flags, "-x", "c++", "-",
                        "-x", "none", EMULATOR / "libcudart.so.13", "-ldl", "-o", partial],
                       input=code, text=True, check=True)
        partial.rename(made)
    return made
