"""However the program or the recording ends, the program is left as it was and the trace says how."""
import os
import pathlib
import pty
import resource
import signal
import subprocess
import sys
import time

import pytest

from helpers.command import FENCEPOST, analyze, run
from programs import Gpu


def start(gpu, trace, command, *options, **settings):
    """Returns once the program has printed a line."""
    process = subprocess.Popen([FENCEPOST, "record", "-o", trace, *options, "--", *command], env=gpu.environment(),
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                               start_new_session=True, **settings)
    assert process.stdout.readline()
    return process


def check_hang(trace, signal_number):
    lines = run("convert", trace, "-o", "-").stdout.splitlines()
    assert f"signal {signal_number}" in lines[-1] if signal_number else "killed" in lines[-1]
    assert any('"result":"0x0"' in line for line in lines)
    assert "died" in str(analyze(trace, status=3)["unchecked"])


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV])
def test_the_program_dies_while_a_kernel_runs(record, host, number):
    recording = record(host("die", int(number)))
    assert recording.status == -number
    check_hang(recording.path, number)


def test_a_signal_to_record_is_passed_on(gpu, host, tmp_path):
    process = start(gpu, tmp_path / "app.fpt", host("die"))
    process.terminate()
    process.communicate()
    assert process.returncode == -signal.SIGTERM
    check_hang(tmp_path / "app.fpt", signal.SIGTERM)


def test_killing_the_whole_group_keeps_the_trace(gpu, host, tmp_path):
    process = start(gpu, tmp_path / "app.fpt", host("die"))
    os.killpg(process.pid, signal.SIGKILL)
    assert "wrote" in process.communicate()[1]
    check_hang(tmp_path / "app.fpt", None)


def test_control_c_on_a_terminal_after_progress(gpu, host, tmp_path):
    pid, terminal = pty.fork()
    if not pid:
        command = [FENCEPOST, "record", "-o", tmp_path / "app.fpt", "--", *host("die")]
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(FENCEPOST, command, gpu.environment(TERM="xterm"))
    shown = b""
    while b"spinning" not in shown or b"records" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    check_hang(tmp_path / "app.fpt", signal.SIGINT)


def test_the_program_outlives_the_process_that_writes(gpu, host, tmp_path):
    (tmp_path / "app.fpt").write_text("earlier")
    process = start(gpu, tmp_path / "app.fpt", host("outlive", 100), "--ring-size", "128K")
    children = pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    writer = next(int(child) for child in children if os.getsid(int(child)) != process.pid)
    os.kill(writer, signal.SIGSTOP)
    process.stdin.write("\n")
    process.stdin.flush()
    time.sleep(0.2)
    os.kill(writer, signal.SIGKILL)
    output, errors = process.communicate()
    assert (process.returncode, output) == (2, "100\n") and "ended by signal 9" in errors
    assert (tmp_path / "app.fpt").read_text() == "earlier"


def test_a_fault_names_its_launch(record, host):
    recording = record(host("crash"))
    assert (recording.status, recording.stdout) == (0, "700\n")
    errors = [end["error"] for end in recording.events("launch_end")]
    assert errors[0] == "CUDA_ERROR_ILLEGAL_ADDRESS" and all("never started" in error for error in errors[1:])
    assert recording.records(order="volatile")[0]["global"] == "0x7000"


def test_a_fault_in_an_excluded_kernel_is_not_clean(record, host):
    recording = record(host("crash"), "--kernel", "none")
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in recording.events("gap")[0]["reason"]


def test_a_reset_between_launches(record, host):
    recording = record(host("reset"))
    assert recording.stdout == "9\n9\n" and len(recording.records()) == 56 and recording.verdict == 0


def test_a_reset_under_a_running_kernel(record, host, simulated):
    recording = record(host("reset", 1))
    assert recording.stdout == "9\n" and len(recording.traced) == 6
    errors = [end.get("error") for end in recording.events("launch_end")]
    assert errors[:2] == ["its context was reset or destroyed", None]


def test_a_full_disk(gpu, host):
    outcome = gpu.record(pathlib.Path("/dev/full"), host("shapes", 20))
    assert (outcome.returncode, outcome.stdout) == (2, "20\n") and "No space left on device" in outcome.stderr


def test_a_failed_write_keeps_an_earlier_file(gpu, host, tmp_path):
    (tmp_path / "app.fpt").write_text("earlier")
    process = start(gpu, tmp_path / "app.fpt", host("outlive", 20))
    for child in pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        resource.prlimit(int(child), resource.RLIMIT_FSIZE, (100, 100))
    output, errors = process.communicate("\n")
    assert (process.returncode, output) == (2, "20\n") and "File too large; no trace was kept" in errors
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_without_a_gpu(record, host, simulated):
    recording = record(["true"], TEST_DEVICES=99)
    assert recording.status == 0 and "the NVIDIA driver finds no GPU" in recording.stderr
    assert "true did no work on a GPU" in record(["true"]).stderr and not recording.path.exists()


def plain(tmp_path, *command, **settings):
    return Gpu(simulated=False).record(tmp_path / "app.fpt", command, **settings)


def test_without_a_driver(tmp_path):
    if Gpu(simulated=False).run([sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]).returncode == 0:
        pytest.skip("needs a machine without the driver")
    assert "no NVIDIA driver is installed" in plain(tmp_path, "true").stderr


def test_the_program_keeps_its_streams_arguments_descriptors_and_status(tmp_path):
    script = 'echo "$1" --quiet; echo err >&2; ls /proc/self/fd; grep "^Sig[BI]" /proc/self/status; exit 7'
    command = ["sh", "-c", script, "sh", "a b"]
    native, recorded = Gpu(simulated=False).run(command), plain(tmp_path, *command)
    assert (recorded.returncode, recorded.stdout) == (7, native.stdout) and recorded.stderr.startswith("err\n")


def test_the_program_keeps_its_preloads_and_its_lookups(tmp_path, unsanitized):
    script = ("import ctypes, os; own = ctypes.CDLL(None); print(os.environ['LD_PRELOAD'].split(':')[-1], "
              "hasattr(own, 'cuLaunchKernel'), hasattr(own, 'nvrtcCompileProgram'), own.abs(-3))")
    assert plain(tmp_path, sys.executable, "-c", script, LD_PRELOAD="libm.so.6").stdout == "libm.so.6 False False 3\n"


@pytest.mark.parametrize("program, status, message", [
    ("./missing", 127, "No such file"), ("/dev/null", 126, "denied"), ("true", 2, "still the file from before"),
    ("false", 1, "nothing")])
def test_a_run_that_records_nothing_fails_and_keeps_an_earlier_file(tmp_path, program, status, message):
    (tmp_path / "app.fpt").write_text("earlier")
    outcome = plain(tmp_path, program, TMPDIR=tmp_path)
    assert outcome.returncode == status and message in outcome.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("arguments, message", [
    ([], "no program"), (["-o", "-", "true"], "standard output"), (["--max-size", "5X", "true"], "such as 500M"),
    (["--ring-size", "1K", "true"], "from 128K"), (["--sample", "0", "true"], "--sample"),
    (["-o", "no/such/app.fpt", "touch", "ran"], "cannot write"), (["-o", "app", "./app"], "would replace ./app")])
def test_bad_usage_runs_nothing(tmp_path, arguments, message):
    (tmp_path / "app").write_text("the program")
    assert message in run("record", *arguments, status=2, cwd=tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the program"]
