import pytest

from helpers.command import run
from helpers.traces import DATA, Trace
from reports import add_race, handover, racy


def test_explain_lists_the_epochs_of_both_warps(folder):
    trace = Trace()
    trace.launch(grid=2)
    for line in range(1, 6):
        trace.fence(line, "cta")
    trace.store(10, DATA)
    for _ in range(3):
        trace.load(11, DATA + 8)
    trace.load(20, DATA, block=1)
    path = folder.trace(trace)
    fingerprint = folder.analyze(path)["findings"][0]["fingerprint"]
    text = run("explain", path, fingerprint[:8].upper(), "--epochs", 1, status=0).stdout
    finding, writer, reader = text.split("\nWarp ")
    assert "kernel.cu:10: error" in finding
    assert [" ".join(line.split()) for line in writer.splitlines()[1:]] == [
        "after 4 fences and barriers", "kernel.cu:5 fence lanes 00000001", "after 5 fences and barriers",
        f"> kernel.cu:10 store lanes 00000001 {DATA:#x}", f"kernel.cu:11 load lanes 00000001 {DATA + 8:#x} 3 times"]
    assert "block (1,0,0)" in reader and "> kernel.cu:20" in reader
    assert "no finding and no kept fence" in run("explain", path, "xyz", status=2).stderr


def test_explain_names_the_pair_that_keeps_a_fence(folder):
    path = folder.trace(handover(1))
    text = run("explain", path, folder.analyze(path)["kept"][0]["fingerprint"], status=0).stdout
    for expected in ["kernel.cu:11: kept: fence stays at gpu scope", "needs: gpu scope: it releases", "> kernel.cu:12",
                     "kernel.cu:20: volatile read (load) by block (1,0,0) thread (32,0,0)", "> kernel.cu:20"]:
        assert expected in text


def two_kernels():
    trace = racy("alpha", "/src/lib/kernel.cu")
    trace.launch("beta", grid=2)
    add_race(trace, 30, 40)
    trace.load(41, DATA, block=1)
    return trace


@pytest.mark.parametrize("place, count", [("kernel.cu:30", 2), ("lib/kernel.cu:41", 1), ("./kernel.cu:10", 1),
                                          ("/src/lib/kernel.cu:20", 1), ("nel.cu:10", 0), ("kernel.cu:11", 0)])
def test_a_line_names_every_finding_that_passes_through_it(folder, place, count):
    outcome = run("explain", folder.trace(two_kernels()), place, status=0 if count else 2)
    assert outcome.stdout.count(": error: ") == count


def test_a_fingerprint_of_the_first_release_is_understood(folder):
    path = folder.trace(two_kernels())
    race = folder.analyze(path)["findings"][0]
    assert run("explain", path, race["identity"]["v1"]).raw == run("explain", path, race["fingerprint"], status=0).raw


def test_other_kernels_are_not_analyzed(folder):
    """Their records are damaged, which only reading them would show."""
    trace, path = two_kernels(), folder.path / "trace.fpt"
    trace.launch("gamma")
    for line in range(500):
        trace.store(100 + line % 7, DATA + 4 * (line * line * 7919 % 10007))
    run("convert", folder.trace(trace), "-o", path, status=0)
    saved, fingerprint = folder.saved(path), folder.analyze(path)["findings"][0]["fingerprint"]
    whole = path.read_bytes()
    path.write_bytes(whole[:-300] + bytes([whole[-300] ^ 1]) + whole[-299:])
    run("analyze", path, status=2)
    texts = {run("explain", path, *query, status=0).stdout
             for query in (["kernel.cu:10"], [fingerprint], [fingerprint, "--report", saved])}
    assert len(texts) == 1 and "in alpha" in texts.pop()


def test_a_report_of_another_trace_is_refused(folder):
    outcome = run("explain", folder.trace(racy()), "kernel.cu:10", "--report", folder.saved(two_kernels()), status=2)
    assert "not the report of" in outcome.stderr
