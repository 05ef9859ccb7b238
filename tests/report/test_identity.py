"""A baseline or a suppression hides the race that it was made for, and no other."""
import json
import pathlib

import pytest

from edits import SAVED_BY_V1, known, stores, through_helpers
from helpers.command import run
from helpers.labels import races
from helpers.traces import DATA, Trace
from reports import report_of

V1 = pathlib.Path(__file__).parent / "v1"
ADDED_BELOW = {10: "a[0] = 1;", 30: "b[0] = 2;"}
CONV = {"file": "/src/conv/kernel.cu", "kernel": "_ZN4conv7forwardEPf"}


def place(race):
    access = race["accesses"][0]
    return access.get("caller", access)


def new_places(folder, baseline, *traces):
    """By --baseline and by diff, which must agree."""
    paths = list(map(folder.trace, traces))
    new = [race for race in races(report_of("analyze", "--baseline", baseline, *paths)) if race["baseline"] == "new"]
    diff = run("diff", baseline, folder.write("json", run("analyze", *paths).stdout), status=int(bool(new))).json
    assert list(map(place, diff["new"])) == list(map(place, new))
    return [f"{place(race)['file']}:{place(race)['line']}" for race in new]


def shown_lines(folder, rule, *traces):
    report = report_of("analyze", "--suppressions", folder.write("supp", rule), *map(folder.trace, traces))
    return [place(race)["line"] for race in races(report)], report["suppressions"][0]


def rule_for(baseline):
    return "fingerprint=" + json.loads(baseline.read_text())["findings"][0]["fingerprint"]


@pytest.fixture(params=["0.1", "today"])
def saved(request, folder):
    return lambda name: V1 / f"{name}.json" if request.param == "0.1" else folder.saved(SAVED_BY_V1[name])


@pytest.mark.parametrize("name", SAVED_BY_V1)
def test_a_baseline_hides_all_that_it_hid(folder, saved, name):
    assert not new_places(folder, saved(name), SAVED_BY_V1[name])


@pytest.mark.parametrize("hashed", [False, True])
def test_a_store_added_below_does_not_take_the_known_ones_place(folder, saved, hashed):
    for racing in ([30], [10, 30]):
        assert new_places(folder, saved("known"), stores(ADDED_BELOW, racing, hashed=hashed)) == ["k.cu:30"]
    assert not new_places(folder, saved("known"), stores(ADDED_BELOW, [10], hashed=hashed))


@pytest.mark.parametrize("hashed", [False, True])
def test_lines_may_shift_and_the_checkout_may_move(folder, saved, hashed):
    assert not new_places(folder, saved("known"), stores({17: "a[0] = 1;"}, [17], "/ci/42/k.cu", hashed=hashed))
    moved = stores({17: "a[0] = 1;"}, [17], "/ci/attn/kernel.cu", "_ZN4attn7forwardEPf", hashed)
    assert not new_places(folder, saved("attn"), moved)


@pytest.mark.parametrize("kernel", [CONV["kernel"], "_ZN4attn7forwardEPf"])
def test_files_and_functions_of_one_name_stay_apart(folder, saved, kernel):
    attn, conv = SAVED_BY_V1["attn"], known(file=CONV["file"], kernel=kernel)
    fixed = stores({10: ""}, [], "/src/attn/kernel.cu", "_ZN4attn7forwardEPf")
    for old in (attn, fixed):
        assert new_places(folder, saved("attn"), old, conv) == ["/src/conv/kernel.cu:10"]
    assert new_places(folder, saved("attn"), stores({77: ""}, [77], CONV["file"], kernel)) == ["/src/conv/kernel.cu:77"]
    assert shown_lines(folder, "file=attn/*", attn, conv)[0] == [10]


def test_the_text_carries_a_race_through_edits_and_renames(folder):
    baseline = folder.saved(known(hashed=True))
    edited = {3: "c[0] = 3;", 25: "  a[0]=1;", 26: "b[0] = 2;"}
    assert not new_places(folder, baseline, stores(edited, [25], "src/renamed.cu", hashed=True))
    assert new_places(folder, baseline, stores(edited, [3, 25, 26], hashed=True)) == ["k.cu:3", "k.cu:26"]
    assert shown_lines(folder, rule_for(baseline), stores(edited, [3, 25, 26], "b.cu", hashed=True))[0] == [3, 26]
    assert new_places(folder, baseline, stores({10: "b[0] = 2;"}, [10], hashed=True)) == ["k.cu:10"]
    assert new_places(folder, baseline, stores({10: "a[0] = 1;", 12: "a[0] = 1;"}, [12], hashed=True)) == ["k.cu:12"]


def test_a_race_through_helpers_is_told_apart_placed_and_suppressed_at_its_callers(folder, saved):
    both = through_helpers({"legacy": [10], "fresh": [20]})
    assert new_places(folder, saved("legacy"), both) == ["main.cu:20"]
    assert new_places(folder, saved("legacy"), through_helpers({"fresh": [20]})) == ["main.cu:20"]
    assert new_places(folder, saved("legacy"), through_helpers({"legacy": [10, 14]})) == ["main.cu:14"]
    fresh = races(folder.analyze(both))[1]
    assert [access["line"] for access in fresh["accesses"]] == [5, 6] and "main.cu:20" in fresh["fix"]
    assert "\nmain.cu:20: error" in folder.text(both)
    assert shown_lines(folder, "file=main.cu line=11", both)[0] == [20]


def stack(*lines):
    return [{"file": "k.cu", "line": line} for line in lines]


@pytest.mark.parametrize("write, read, elsewhere, expected", [
    ([5, 20, 40], [6, 22, 40], [5, 20, 44], [20, 22]),
    ([5, 40], [5, 40], [5, 44], [40, 40]),
    ([5, 9, 40], [5, 9, 40], [5, 9, 44], [40, 40]),
    ([5, 9, 20, 40], [5, 9, 20, 40], [5, 9, 20, 44], [5, 5]),
    ([5, 40], [5, 40], [7, 44], [5, 5])])
def test_a_race_is_placed_where_its_paths_part_or_else_outside_small_helpers(folder, write, read, elsewhere, expected):
    trace = Trace()
    trace.launch()
    trace.store(0, DATA, stack=stack(*write))
    trace.load(0, DATA, warp=1, stack=stack(*read))
    trace.store(0, DATA + 8, stack=stack(*elsewhere))
    race, = races(folder.analyze(trace))
    assert [access.get("caller", access)["line"] for access in race["accesses"]] == expected


def test_helpers_that_are_not_inlined_are_told_apart_by_kernel(folder):
    old, new = (through_helpers({kernel: [10] for kernel in names}, False) for names in (["a"], ["a", "b"]))
    report = folder.analyze(new, "--baseline", folder.saved(old), status=1)
    assert sorted((race["kernel"], race["baseline"]) for race in races(report)) == [("a", "unchanged"), ("b", "new")]


def test_an_old_baseline_says_when_its_fingerprint_fits_a_new_race_too(folder):
    trace = through_helpers({"legacy": [10, 14], "other": [30], "fresh": [40]})
    assert new_places(folder, V1 / "shared_helpers.json", trace) == ["main.cu:40"]
    in_doubt = through_helpers({"legacy": [10, 14, 18], "other": [30]})
    assert new_places(folder, V1 / "shared_helpers.json", in_doubt) == ["main.cu:14", "main.cu:18"]
    assert "not hidden: the earlier fingerprint" in folder.text(trace, "--baseline", V1 / "shared_helpers.json")


def test_a_fingerprint_rule_does_not_pass_to_an_added_store(folder):
    assert shown_lines(folder, rule_for(folder.saved(known())), stores(ADDED_BELOW, [30]))[0] == [30]


def test_a_fingerprint_rule_holds_once_the_source_is_at_hand(folder, saved):
    assert shown_lines(folder, rule_for(saved("known")), known(hashed=True))[0] == []


def test_an_old_fingerprint_rule_still_hides_and_names_its_successor(folder):
    lines, rule = shown_lines(folder, rule_for(V1 / "known.json"), known())
    assert not lines and rule["renamed"] == folder.analyze(known())["findings"][0]["fingerprint"]


@pytest.mark.parametrize("name, traces, lines", [
    ("known", [stores(ADDED_BELOW, [10, 30])], [10, 30]),
    ("attn", [SAVED_BY_V1["attn"], known(**CONV)], [10, 10]),
    ("legacy", [through_helpers({"legacy": [10], "other": [20]})], [10, 20])])
def test_an_old_fingerprint_rule_that_fits_several_hides_none_and_says_so(folder, name, traces, lines):
    rule = rule_for(V1 / f"{name}.json")
    shown, entry = shown_lines(folder, rule, *traces)
    assert (shown, entry["fits"]) == (lines, 2)
    outcome = run("analyze", "--suppressions", folder.write("supp", rule), *map(folder.trace, traces), status=1)
    assert f"ambiguous suppression: {rule} fits 2 findings" in outcome.stderr
    assert races(outcome.json)[-1]["resembles"] == rule.split("=")[1]


def test_a_baseline_cut_down_to_fingerprints_still_works(folder, saved):
    finding, = json.loads(saved("known").read_text())["findings"]
    bare = {"findings": [{key: finding[key] for key in ("category", "severity", "fingerprint")}]}
    assert not new_places(folder, folder.write("json", json.dumps(bare)), known())
