"""fencepost doctor, on the emulator and on the test driver."""
import pytest

from helpers.command import FENCEPOST


def findings(outcome):
    return {line[:28].strip(): line[28:] for line in outcome.stdout.splitlines()}


def test_the_emulator_passes(gpu, tmp_path):
    outcome = gpu.run([FENCEPOST, "doctor", "--emulate"], TMPDIR=tmp_path, LD_LIBRARY_PATH="")
    found = findings(outcome)
    assert outcome.returncode == 0 and list(found.values()).count("ok") == 9, outcome.stdout + outcome.stderr
    assert "emulator" in found["Ring"] and float(found["Recording rate"].split()[0]) > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("refusal, ring", [(0, "registered"), (6, "copied")])
def test_rewritten_kernels_pass(gpu, simulated, refusal, ring):
    outcome = gpu.run([FENCEPOST, "doctor"], TEST_REFUSE=refusal)
    assert outcome.returncode == 0 and ring in findings(outcome)["Ring"], outcome.stdout + outcome.stderr
    assert findings(outcome)["Watchdog"] == "off"


def test_a_watchdog_is_named(gpu, simulated):
    assert "--sample" in findings(gpu.run([FENCEPOST, "doctor"], TEST_WATCHDOG=1, TEST_REFUSE=1))["Watchdog"]


@pytest.mark.parametrize("refusal, cause", [(1, "the test says no"), (3, "--ring-size")])
def test_a_failure_gives_its_cause_and_a_remedy(gpu, simulated, refusal, cause):
    outcome = gpu.run([FENCEPOST, "doctor"], TEST_REFUSE=refusal)
    assert outcome.returncode == 1 and cause in findings(outcome)["Recording"] and "What to do" in outcome.stdout


def test_without_a_gpu_it_points_to_the_emulator(gpu, simulated):
    outcome = gpu.run([FENCEPOST, "doctor"], TEST_DEVICES=99)
    assert outcome.returncode == 1 and "no GPU" in outcome.stderr and "doctor --emulate" in outcome.stderr
