from helpers.command import FIXTURES, run
from helpers.traces import DATA, Trace
from reports import handover, racy, recording


def sarif(*arguments):
    log = run("analyze", "--format", "sarif", *arguments).json
    assert log["version"] == "2.1.0"
    return log["runs"][0]


def where(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_a_race_has_its_second_access_as_a_related_location(folder):
    path = folder.trace(handover(1, "cta", file="/ci/repo/race/crash.cu"))
    log = sarif(path, "--source-root", FIXTURES)
    result, = log["results"]
    assert (result["ruleId"], result["level"]) == ("fence-scope", "error")
    assert log["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "fence-scope"
    assert [where(each) for each in result["locations"] + result["relatedLocations"]] == [
        ("race/crash.cu", 10), ("race/crash.cu", 22), ("race/crash.cu", 11)]
    race, = folder.analyze(path)["findings"]
    assert result["partialFingerprints"] == {"fencepost/v1": race["identity"]["v1"],
                                             "fencepost/v2": race["fingerprint"]}
    assert log["invocations"][0]["executionSuccessful"]


def test_rule_ids_are_stable(folder):
    assert [rule["id"] for rule in sarif(folder.trace(racy()))["tool"]["driver"]["rules"]] == """
        missing-proxy-fence async-wait atomic-scope cross-stream fence-scope lock-discipline missing-fence
        mixed-atomic stale-readonly unsynchronized missing-barrier missing-syncwarp undecided remove-fence
        narrow-scope weaken-order out-of-bounds use-after-free misaligned block-not-started block-exited
        copy-outlives-block mask-omits-caller divergent-barrier uninitialized-shared""".split()


def test_advice_baselines_and_what_is_unchecked(folder):
    log = sarif(folder.trace(handover(0)), recording("race/crash"), "--baseline", folder.saved(handover(0)))
    assert [(result["level"], result["baselineState"]) for result in log["results"]] == [
        ("error", "new"), ("note", "unchanged"), ("note", "unchanged")]
    invocation, = log["invocations"]
    assert invocation["executionSuccessful"] and not log["properties"]["complete"]
    assert "ILLEGAL_ADDRESS" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_paths_and_names_stay_text(folder):
    result, = sarif(folder.trace(racy("[x](y){0}", "/no where/a#b%.cu")))["results"]
    assert where(result["locations"][0]) == ("file:///no%20where/a%23b%25.cu", 10)
    assert r"\[x\](y){{0}}" in result["message"]["text"]


def test_every_location_has_a_file_and_a_line(folder):
    """GitHub refuses the whole file otherwise."""
    copied = Trace()
    copied.launch(stream=1)
    copied.store(10, DATA)
    copied.end_launch()
    copied.event("copy", stream=2, size=4, dst=DATA)
    bare = folder.trace(racy(stack=[]))
    for path, place in [(folder.trace(copied), ("kernel.cu", 10)), (bare, (bare.as_uri(), 1))]:
        result, = sarif(path)["results"]
        assert [where(each) for each in result["locations"] + result["relatedLocations"]] == [place] * 2


def test_there_are_no_more_results_than_github_takes(folder):
    trace = Trace()
    trace.launch(grid=2)
    for line in range(1, 160):
        trace.store(line, DATA)
        trace.load(1000 + line, DATA, block=1)
    log = sarif(folder.trace(trace))
    assert len(log["results"]) == 25000 < log["properties"]["errors"]
    assert "Only 25000 of 25281" in log["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
