"""The labelled recordings of other people's programs, which are not part of the repository."""
import pytest

from helpers.command import SANITIZED, SHARED, analyze, run
from helpers.labels import check_label, read_labels

TRACES = SHARED / "traces"
OURS = ("race/", "scope/")
LABELS = [label for label in read_labels(TRACES) if not label["trace"].startswith(OURS)] if TRACES.is_dir() else []


@pytest.mark.parametrize("label", LABELS or [None], ids=lambda label: label and label["trace"])
def test_findings_match_the_label_after_conversion(shared, label, tmp_path):
    if SANITIZED and label["trace"].startswith("bench/"):
        pytest.skip("the benchmark's recordings need a build without sanitizers")
    run("convert", TRACES / label["trace"], "-o", tmp_path / "trace.fpt", status=0)
    check_label(label, analyze(tmp_path / "trace.fpt"))
