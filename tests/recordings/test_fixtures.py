"""The project's own recordings, through the real command."""
import pytest

from helpers.command import FIXTURES, analyze, run
from helpers.labels import check_label, read_labels

LABELS = read_labels(FIXTURES)


def test_every_recording_has_a_label_and_a_program():
    recordings = sorted(FIXTURES.glob("race/*.zst")) + sorted(FIXTURES.glob("scope/*.zst"))
    assert {FIXTURES / label["trace"] for label in LABELS} == set(recordings)
    assert all(path.with_name(path.name.split(".")[0] + ".cu").is_file() for path in recordings)


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["trace"])
def test_findings_match_the_label_in_both_formats(label, tmp_path):
    recording, binary = FIXTURES / label["trace"], tmp_path / "trace.fpt"
    report = run("analyze", recording, status=int(label["race"])).json
    check_label(label, report)
    run("convert", recording, "-o", binary, status=0)
    for threads in (1, 4):
        assert analyze("--threads", threads, binary)["findings"] == report["findings"]
    assert analyze("-", stdin=run("convert", binary, "-o", "-", status=0).raw)["findings"] == report["findings"]
