import pytest

from helpers.command import run
from helpers.labels import races
from helpers.traces import DATA, Trace
from reports import add_race, handover, racy, report_of

RULES = b"# Known races\n\nkind=unsynchronized file=scan.cu line=10  # being fixed\nkernel=absent\n"


def scan():
    return racy("_ZN2ns4scanIiEEvPT_", "/work tree/src/scan.cu")


def suppressed(folder, trace, rules):
    return folder.analyze(trace, "--suppressions", folder.write("supp", rules))["summary"]["suppressed"]


@pytest.mark.parametrize("rule", [
    "kind=unsynchronized", "KIND = Unsync*", "kernel=scan", "kernel=ns::scan<*>", 'kernel="void ns::scan<int>(int*)"',
    "kernel=_ZN2ns4scanIiEEvPT_", "file=scan.cu", "file=./src/*.cu", "file='/work tree/*'", "line=20", "line=5-10",
    "line=1?", "\tkind=* kernel=sc?n file=scan.cu line=10 #x"])
def test_rules_that_match(folder, rule):
    assert suppressed(folder, scan(), rule) == 1


@pytest.mark.parametrize("rule", ["kind=missing-*", "kernel=sca", "file=can.cu", "line=11-19", "line=1",
                                  "kind=unsynchronized line=11", "# line=10", "fingerprint=0"])
def test_rules_that_do_not(folder, rule):
    assert suppressed(folder, scan(), rule) == 0


def test_by_fingerprint_and_for_advice(folder):
    assert suppressed(folder, scan(), "fingerprint=" + folder.analyze(scan())["findings"][0]["fingerprint"]) == 1
    assert suppressed(folder, handover(0), "kind=narrow-scope line=11") == 1


def test_file_and_line_must_fit_one_access(folder):
    trace = racy()
    trace.store(30, DATA + 8)
    trace.load(0, DATA + 8, block=1, stack=[{"file": "other.cu", "line": 40}])
    assert [suppressed(folder, trace, f"file=other.cu line={line}") for line in (30, 40)] == [0, 1]


def test_a_rule_for_one_kernel_does_not_hide_another(folder):
    trace = racy("alpha")
    trace.launch("beta", grid=2)
    add_race(trace)
    assert (suppressed(folder, trace, "kernel=alpha"), suppressed(folder, trace, "kernel=alpha\nkernel=beta")) == (0, 1)


def test_a_race_between_two_kernels_belongs_to_either(folder):
    trace = Trace()
    trace.launch("alpha", stream=1)
    trace.store(10, DATA)
    trace.launch("beta", stream=2)
    trace.load(20, DATA)
    assert [suppressed(folder, trace, f"kernel={name}") for name in ("alpha", "beta", "gamma")] == [1, 1, 0]


@pytest.mark.parametrize("saved", [RULES, b"\xef\xbb\xbf" + RULES, RULES.replace(b"\n", b"\r\n"), RULES.rstrip(),
                                   RULES.replace(b"\n", b"\r"), RULES + b" \n\n"])
def test_suppressed_findings_are_counted_and_unused_rules_named(folder, saved):
    rules, trace = folder.path / "rules", folder.trace(scan())
    rules.write_bytes(saved)
    outcome = run("analyze", trace, "--suppressions", rules, status=0)
    report = outcome.json
    assert not report["findings"]
    assert report["suppressed"][0]["suppressed_by"] == "kind=unsynchronized file=scan.cu line=10"
    assert [(rule["line"], rule["matched"]) for rule in report["suppressions"]] == [(3, 1), (4, 0)]
    assert (report["summary"]["suppressed"], report["summary"]["unused_suppressions"]) == (1, 1)
    for text in (outcome.stderr, folder.text(trace, "--suppressions", rules)):
        assert f"{rules}:4: unused suppression: kernel=absent" in text


@pytest.mark.parametrize("rule, cause", [
    ("race:scan", "expected KEY=VALUE at 'race:scan'"), ("function=scan", "unknown key 'function'"),
    ("kind=mising-fence", "no kind of finding matches"), ("line=ten", "line= takes a number"),
    ("line=9-3", "line= takes"),
    ('file="a', "not closed"), ("file=", "has no value"), ("file= line=3", "has no value"), ("line=1 line=2", "twice"),
    ("file=my file.cu", "double quotes")])
def test_a_bad_rule_is_an_error_with_its_line(folder, rule, cause):
    rules = folder.write("supp", f"# first\r\n{rule}\r\n")
    message = run("analyze", folder.trace(scan()), "--suppressions", rules, status=2).stderr
    assert f"{rules}:2: " in message and cause in message


def test_merge_hides_only_what_every_input_hid(folder):
    hidden = folder.saved(racy(), "--suppressions", folder.write("supp", "line=10"))
    assert not races(report_of("merge", hidden, hidden, status=0))
    assert races(report_of("merge", hidden, folder.saved(racy()), status=1))
    assert races(report_of("merge", hidden, "--suppressions", folder.write("supp", ""), status=1))
