"""A finding keeps its fingerprint while all that is accidental about it changes."""
import random

import pytest

from helpers.labels import races
from helpers.traces import DATA, Trace
from reports import add_race, fingerprints, racy, recorded_lines, sizes


def move_addresses(lines):
    def moved(value):
        return [moved(item) for item in value] if isinstance(value, list) else hex(int(value, 16) + (1 << 36))

    for line in lines:
        line.update({key: moved(line[key]) for key in ("global", "address", "dst", "src") if key in line})


def frames(lines):
    return [frame for line in lines for frame in line.get("stack", []) if not frame["file"].startswith("include/")]


def move_checkout(lines):
    for frame in frames(lines):
        frame["file"] = "/builds/42/src/" + frame["file"]


def add_lines_above(lines):
    for frame in frames(lines):
        frame["line"] += 7 if frame["line"] < 15 else 19


def renumber_sites(lines):
    sites = [line for line in lines if line.get("type") == "site"]
    random.Random(1).shuffle(sites)
    ids = {site["id"]: 1000 + number for number, site in enumerate(sites)}
    lines[1:] = sites + [line for line in lines[1:] if line.get("type") != "site"]
    for line in lines:
        key = "id" if line.get("type") == "site" else "site"
        if key in line:
            line[key] = ids[line[key]]


@pytest.mark.parametrize("change", [move_addresses, move_checkout, add_lines_above, renumber_sites])
@pytest.mark.parametrize("name", ["race/lookback_scan.bug", "race/warp_tail_reduce.bug", "scope/lock_per_block",
                                  "race/memcpy_overwrites_input.bug"])
def test_recordings(folder, name, change):
    lines = recorded_lines(name)
    before = fingerprints(folder.analyze(lines)["findings"])
    change(lines)
    assert before and fingerprints(folder.analyze(lines)["findings"]) == before
    assert len(set(before)) == len(before)


def same(folder, *traces):
    found = [fingerprints(races(folder.analyze(trace))) for trace in traces]
    return found[0] and all(each == found[0] for each in found)


def test_another_schedule(folder):
    other = Trace()
    other.launch(grid=2)
    other.load(20, DATA)
    other.store(10, DATA, block=1, warp=1, mask=4)
    assert same(folder, racy(), other)


def test_another_grid_changes_the_kind_and_the_instance(folder):
    small = Trace()
    small.launch("_Z6reduceILj64EEvPi")
    small.store(10, DATA)
    small.load(20, DATA, warp=1)
    large = racy("_Z6reduceILj256EEvPi")
    kinds = [races(folder.analyze(trace))[0]["kind"] for trace in (small, large)]
    assert kinds == ["missing-barrier", "unsynchronized"]
    assert same(folder, small, large)


@pytest.mark.parametrize("symbol", ["_ZN34_GLOBAL__N__{}_6_foo_cu_main2akEPi", "_ZN32_INTERNAL_{}_6_foo_cu_main2sfEPi",
                                    "__nv_static_23__{}_6_foo_cu_main__Z2skPi"])
def test_hashes_in_local_names(folder, symbol):
    old, new = (racy(symbol.format(build)) for build in ("5f40b644", "0badcafe"))
    assert same(folder, old, new)
    assert folder.analyze(old)["kernels"] == folder.analyze(new)["kernels"]


def kernel(stores, racing, name="kernel"):
    """Like stores on the given lines, of which `racing` run and race with the load on line 50."""
    trace = Trace()
    trace.launch(name, grid=2)
    for line in stores:
        trace.site("store", line, size=4, scope=None, order="weak")
    for line in racing:
        add_race(trace, line, 50, DATA + 4 * line)
    return trace


def test_like_races_differ_whichever_sites_ran(folder):
    both = [race["fingerprint"] for race in races(folder.analyze(kernel([10, 11], [10, 11])))]
    alone = [races(folder.analyze(kernel([10, 11], [line])))[0]["fingerprint"] for line in (10, 11)]
    assert both == alone and both[0] != both[1]
    assert sizes(folder.diff(kernel([10, 11], [10]), kernel([10, 11], [11]))) == {"new": 1, "fixed": 1}


def test_other_kernels_of_the_file_do_not_matter(folder):
    trace = kernel([10], [10])
    trace.launch("another")
    trace.store(60, DATA)
    assert same(folder, kernel([10], [10]), trace)
    assert not same(folder, kernel([10], [10]), kernel([10], [10], "another"))


@pytest.mark.parametrize("stores", [[10, 20], [10, 60]])
def test_diff_also_follows_like_accesses_added_below(folder, stores):
    assert sizes(folder.diff(kernel([10], [10]), kernel(stores, [10]))) == {"unchanged": 1}


def test_without_the_text_a_like_access_added_above_leaves_a_race_in_doubt(folder):
    assert sizes(folder.diff(kernel([10], [10]), kernel([5, 11], [11]), status=1)) == {"new": 1, "fixed": 1}


def test_diff_follows_an_inlined_race_when_one_of_its_kernels_is_absent(folder):
    both = racy("alpha")
    both.launch("beta", grid=2)
    add_race(both)
    assert sizes(folder.diff(both, racy("beta"))) == sizes(folder.diff(racy("beta"), both)) == {"unchanged": 1}
