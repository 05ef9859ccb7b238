"""The command that records and analyzes in one step."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from helpers.command import BUILD, FENCEPOST, FIXTURES, analyze, run

RACY, FENCED, CLEAN = ([BUILD / "sum", FIXTURES / "tutorial" / f"{name}.ptx"]
                       for name in ("sum", "sum_fenced", "sum_final"))


@pytest.fixture
def check(tmp_path):
    """It runs in an empty folder, which is also the one for temporary files."""
    return lambda *arguments, **options: run("check", "--emulate", *arguments, cwd=tmp_path,
                                             env={**os.environ, "TMPDIR": str(tmp_path)}, **options)


def through_shell(script, command):
    return ["--", "sh", "-c", script, "sh", *command]


def test_it_prints_text_after_the_programs_output_and_leaves_no_file(check, tmp_path):
    outcome = check(*RACY, status=1)
    assert outcome.stdout.startswith("total 8128\n") and "[missing-fence]" in outcome.stdout and not outcome.stderr
    assert "emulat" in outcome.stdout and not list(tmp_path.iterdir())


def test_json_has_standard_output_to_itself(check):
    outcome = check("--format", "json", *CLEAN, status=0)
    assert outcome.json["summary"]["complete"] and outcome.stderr == "total 8128\n"


def test_it_keeps_the_trace_and_takes_the_options_of_analyze(check, tmp_path):
    outcome = check("-o", "app.fpt", "--format", "json", "--report", "known.json", *RACY, status=1)
    assert outcome.stdout == "total 8128\n"
    assert analyze("app.fpt", cwd=tmp_path)["findings"] == json.loads((tmp_path / "known.json").read_text())["findings"]
    check("--baseline", "known.json", *RACY, status=0)
    check("--fail-on", "note", *FENCED, status=1)
    check("--kernel", "other", *CLEAN, status=3)


def test_schedules_count_up_from_the_seed_and_read_the_same_input(tmp_path):
    (tmp_path / "input").write_text("line\n")
    command = through_shell('cat; echo "$FENCEPOST_SEED"; "$@"', FENCED)
    with open(tmp_path / "input") as source:
        outcome = subprocess.run([FENCEPOST, "check", "--emulate", "--schedules", "3", "--seed", "7", "-o", "app.fpt",
                                  *command], stdin=source, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert outcome.stdout.startswith("".join(f"line\n{seed}\ntotal 8128\n" for seed in (7, 8, 9)))
    assert "4 pieces of advice. Checked 3 of 3 launches" in outcome.stdout
    assert sorted(path.name for path in tmp_path.glob("*.fpt")) == [f"app.seed-{seed}.fpt" for seed in (7, 8, 9)]


def test_a_race_under_one_schedule_counts(check):
    script = f'if [ "$FENCEPOST_SEED" = 2 ]; then "$1" {RACY[1]}; else "$@"; fi'
    report = check("--schedules", "3", "--format", "json", *through_shell(script, FENCED), status=1).json
    assert "missing-fence" in [finding["kind"] for finding in report["findings"]] and len(report["traces"]) == 3


def test_a_race_in_a_later_process_counts(check, tmp_path):
    outcome = check(*through_shell(f'"$@"; "$1" {RACY[1]}', CLEAN), status=1)
    assert "Checked 2 of 2 launches" in outcome.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending, message", [("exit 5", "exited with status 5"), ("kill -KILL $$", "signal 9")])
def test_a_program_that_fails_is_never_clean(check, ending, message):
    outcome = check("--format", "json", *through_shell(f'"$@"; {ending}', CLEAN), status=3)
    assert message in outcome.stdout and not outcome.json["summary"]["complete"]
    check(*through_shell(f'"$@"; {ending}', RACY), status=1)


def test_a_signal_during_the_analysis_leaves_no_trace_behind(tmp_path):
    """The report goes to a pipe that nobody reads."""
    reader, writer = os.pipe()
    os.close(reader)
    outcome = subprocess.run([FENCEPOST, "check", "--emulate", *through_shell('"$@" >&2', RACY)], stdout=writer,
                             env={**os.environ, "TMPDIR": str(tmp_path)})
    os.close(writer)
    assert outcome.returncode == -signal.SIGPIPE and not list(tmp_path.iterdir())


def test_a_run_that_checks_nothing(check):
    assert "did no work on a GPU" in check("true", status=3).stderr
    assert "No such file" in check("./missing", status=2).stderr


def test_without_a_gpu_it_suggests_the_emulator_and_does_not_use_it(tmp_path):
    outcome = run("check", "--", *CLEAN, cwd=tmp_path)
    if outcome.status == 0:
        pytest.skip("needs a machine without a GPU")
    assert outcome.status == 3 and "with --emulate" in outcome.stderr and "total" not in outcome.stdout


@pytest.mark.parametrize("arguments, message", [
    (["--seed", "1"], "--seed needs --emulate"), (["--arch", "sm_80"], "--arch needs --emulate"),
    (["--emulate", "--arch", "sm_80a"], "sm_70, sm_72"), (["--schedules", "0"], "--schedules"),
    (["-o", "out", "--report", "out"], "would replace"), (["--report", "app"], "would replace"),
    (["--baseline", "none.json"], "none.json")])
def test_bad_usage_runs_nothing(tmp_path, arguments, message):
    (tmp_path / "app").write_text("#!/bin/sh\ntouch ran\n")
    (tmp_path / "app").chmod(0o755)
    assert message in run("check", *arguments, "./app", cwd=tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["app"]


def test_the_installed_command_finds_its_emulator_under_any_prefix(program, tmp_path):
    """The dynamic linker's lists have no way to quote a space or a colon."""
    prefix = tmp_path / "a b:c"
    subprocess.run([program("cmake"), "--install", BUILD / "lib", "--prefix", prefix], capture_output=True, check=True)
    (prefix / "bin").mkdir()
    outcome = subprocess.run([shutil.copy(FENCEPOST, prefix / "bin"), "check", "--emulate", *RACY], capture_output=True)
    assert outcome.returncode == 1 and b"total 8128" in outcome.stdout, outcome.stderr
