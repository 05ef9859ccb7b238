"""Executions that the analyzer once got wrong."""
import json

import pytest

from helpers import labels
from helpers.command import FIXTURES, analyze

FOLDER = FIXTURES / "regressions"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir() if path.suffix != ".json"))
def test_findings(name):
    report = analyze(FOLDER / name)
    assert labels.verdicts(report) == EXPECTED[name]["races"]
    assert {str(line): scope for line, scope in labels.advice(report).items()} == EXPECTED[name]["advice"]
