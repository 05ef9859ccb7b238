"""No verb's output replaces a trace or another input."""
import gzip
import subprocess

import pytest

from helpers.command import FENCEPOST, run
from helpers.sass import DATA, Kernel
from helpers.traces import Trace

REPORTING = ["analyze", "stats", "info"]


@pytest.fixture
def folder(tmp_path):
    trace = Trace()
    trace.launch()
    trace.store(1, DATA)
    for name in "a", "b":
        run("convert", trace.save(tmp_path / f"{name}.jsonl"), "-o", tmp_path / f"{name}.fpt", status=0)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress((tmp_path / "a.jsonl").read_bytes()))
    (tmp_path / "sass").mkdir()
    kernel = Kernel(grid=1)
    kernel.add("STG.E", DATA)
    kernel.save(tmp_path / "sass/kernel-1.traceg")
    (tmp_path / "sass/kernel-2.traceg").write_text("\n")
    (tmp_path / "sass/kernelslist.g").write_text("kernel-1.traceg\nkernel-2.traceg\n")
    return tmp_path


def refused(folder, verb, output, *operands):
    before = (folder / output).read_bytes()
    message = run(verb, "-o", output, *operands, cwd=folder, status=2).stderr
    return (folder / output).read_bytes() == before and output in message and "would replace it" in message


@pytest.mark.parametrize("verb", REPORTING)
@pytest.mark.parametrize("output", ["a.fpt", "a.jsonl", "a.jsonl.gz", "sass/kernelslist.g", "sass/kernel-1.traceg"])
def test_a_report_never_replaces_a_trace(verb, output, folder):
    assert refused(folder, verb, output, "b.fpt")


@pytest.mark.parametrize("verb", [*REPORTING, "convert"])
@pytest.mark.parametrize("output", ["sass/kernelslist.g", "sass/kernel-1.traceg", "sass/kernel-2.traceg"])
def test_no_file_of_an_accelsim_input_is_replaced(verb, output, folder):
    assert refused(folder, verb, output, "sass")


def test_a_baseline_is_not_replaced(folder):
    for _ in range(2):
        run("analyze", "-o", "main.json", "a.fpt", cwd=folder, status=0)
    assert refused(folder, "analyze", "main.json", "--baseline", "main.json", "b.fpt")


def test_convert_replaces_its_own_output_and_not_the_first_match_of_a_glob(folder):
    run("convert", "a.jsonl", "-o", "a.fpt", cwd=folder, status=0)
    run("convert", "a.jsonl.gz", "-o", "a.jsonl", cwd=folder, status=0)
    assert refused(folder, "convert", "a.fpt", "b.fpt") and refused(folder, "convert", "a.jsonl", "b.jsonl")


def test_convert_follows_a_telling_ending_or_refuses_it(folder):
    assert "--format" in run("convert", "a.fpt", "-o", "x.json", cwd=folder, status=2).stderr
    assert not (folder / "x.json").exists()
    run("convert", "a.fpt", "-o", "x.json", "--format", "jsonl", cwd=folder, status=0)
    run("convert", "a.fpt", "-o", "x.ndjson", cwd=folder, status=0)
    assert (folder / "x.json").read_bytes() == (folder / "x.ndjson").read_bytes() == run(
        "convert", folder / "a.fpt", "-o", "-").raw


@pytest.mark.parametrize("output, descriptor", [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7),
                                                ("/proc/self/fd/1", 1)])
def test_a_file_that_the_shell_opened_is_appended_to(output, descriptor, folder):
    (folder / "log").write_text("earlier\n")
    subprocess.run(["sh", "-c", f'"$0" analyze -o {output} a.fpt {descriptor}>>log', FENCEPOST], cwd=folder, check=True)
    assert (folder / "log").read_text() == "earlier\n" + run("analyze", "a.fpt", cwd=folder).stdout
