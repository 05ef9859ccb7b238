"""docs/findings.md has every kind of finding. Each example gives its kind, and its cure gives nothing."""
import pytest

from helpers.command import BUILD, ROOT, run
from helpers.toolkit import nvcc
from reports import racy

PAGE = (ROOT / "docs" / "findings.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n### ")[1:])
EXAMPLES = {kind: text.split("```diff\n")[1].split("```")[0] for kind, text in SECTIONS.items() if "```diff" in text}
PRELUDE = """#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/ptx>
#include <cuda_pipeline.h>
#include <string>
namespace cg = cooperative_groups;
int *a, *b;
cudaStream_t s, t;
"""
MAIN = """int main(int, char **argv) {
  for (int **array : {&a, &b}) cudaMalloc(array, 4096), cudaMemset(*array, 0, 4096);
  for (cudaStream_t *stream : {&s, &t}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
%s  return cudaDeviceSynchronize() != cudaSuccess;
}
"""


def program_text():
    """One program with every example, before and after its cure. Its argument picks one."""
    parts, calls = [PRELUDE], ""
    for kind, diff in EXAMPLES.items():
        for sign in "-+":
            name = f"example{len(parts)}"
            lines = [line[1:] for line in diff.splitlines() if line[:1] in ("", " ", sign)]
            kernel, host = "\n".join(lines).split("\n\n")
            parts.append(f"namespace {name} {{\n{kernel}\nvoid run() {{\n{host}\n}}\n}}\n")
            calls += f'  if (argv[1] == std::string("{sign}{kind}")) {name}::run();\n'
    return "".join(parts) + MAIN % calls


@pytest.fixture(scope="module")
def examples():
    source = BUILD / "findings_examples.cu"
    source.write_text(program_text())
    return nvcc(source, "-lineinfo", "-cudart", "shared", "-arch=compute_90")


def test_every_kind_has_a_section_and_an_example(folder):
    rules = run("analyze", "--format", "sarif", folder.trace(racy())).json["runs"][0]["tool"]["driver"]["rules"]
    kinds = {rule["id"] for rule in rules}
    assert set(SECTIONS) == kinds and set(EXAMPLES) == kinds - {"undecided"}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_an_example_has_its_finding_and_its_cure_has_none(examples, kind):
    before, after = (run("check", "--emulate", "--format", "json", "--", examples, sign + kind).json for sign in "-+")
    listed_in = "further_advice" if kind == "weaken-order" else "findings"
    assert {finding["kind"] for finding in before[listed_in]} == {kind}
    assert not after["findings"] and not after[listed_in] and after["summary"]["verdict"] == "clean"
