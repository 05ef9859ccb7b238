"""When the emulated device works, how a run ends, and what is never called clean."""
import pathlib
import shutil
import subprocess
import sys

import pytest

from helpers.command import run

SCENES = [sys.executable, "-S", pathlib.Path(__file__).with_name("scenes.py")]


def check(*scene, options=(), status=None):
    return run("check", "--emulate", *options, "--", *SCENES, *scene, status=status, timeout=60)


def printed(outcome):
    return outcome.stdout.splitlines()[0]


@pytest.mark.parametrize("kind", ["device", "managed", "pinned"])
def test_a_deadlock_ends_the_launch_and_says_where(kind):
    outcome = check("deadlock", kind, status=3)
    assert printed(outcome) == "702"
    message = outcome.stderr.splitlines()[0].removeprefix("fencepost: kernel wait failed: ")
    assert "line" in message and message in outcome.stdout


@pytest.mark.parametrize("kernel, status", [("set", 0), ("wait", 3)])
def test_work_that_the_program_never_waits_for_runs_at_its_exit(kernel, status):
    outcome = check("never_waits", kernel, status=status)
    assert "Checked 1 of 1 launch" in outcome.stdout and ("LAUNCH_TIMEOUT" in outcome.stdout) == bool(status)


@pytest.mark.parametrize("options", [[], ["--seed", "1"]])
@pytest.mark.parametrize("scene, expected", [(["two_streams"], "(0, [1, 1])"), (["host_watches"], "seen"),
                                             (["long_queue"], "0"),
                                             (["other_thread", "device"], "0"), (["other_thread", "managed"], "0")])
def test_a_kernel_that_waits_for_later_work_is_no_deadlock(scene, expected, options):
    assert printed(check(*scene, options=options, status=0)) == expected


def test_a_seed_repeats_the_whole_run_and_another_changes_it(tmp_path):
    def once(seed):
        outcome = run("record", "--emulate", "--seed", seed, "-o", tmp_path / "app.fpt", *SCENES, "queue", status=0)
        lines = run("convert", tmp_path / "app.fpt", "-o", "-").stdout.splitlines()
        # The recorder writes a launch's end when it notices that, which says nothing of order.
        return outcome.stdout, "\n".join(sorted(lines, key=lambda line: line if '"launch_end"' in line else ""))

    first = once(1)
    assert once(1) == first and '"emulated":true' in first[1]
    assert len({first[0], once(2)[0], once(3)[0]}) == 3


@pytest.mark.parametrize("size", [512, 4 << 20])
def test_a_small_overrun_is_not_noticed_and_harms_nothing(size):
    assert printed(check("overrun", size)) == "(0, 0)"


@pytest.mark.parametrize("what, name", [("instruction", "frobnicate"), ("call", "cuGreenCtxDestroy")])
def test_what_the_emulator_lacks_is_named_and_never_clean(what, name):
    outcome = check("lacking", what, status=3)
    assert printed(outcome) == "801" and name in outcome.stderr and name in outcome.stdout


@pytest.mark.parametrize("arch, target, expected", [
    ("sm_70", "sm_70", "(0, [7, 0, 98304])"), ("SM_86", "sm_80", "(0, [8, 6, 101376])"),
    ("sm_90a", "sm_90a", "(0, [9, 0, 232448])"), ("sm_120a", "sm_90", "(0, [12, 0, 101376])"),
    ("sm_80", "sm_90", "(209, [8, 0, 166912])"), ("sm_100", "sm_90a", "(209, [10, 0, 232448])")])
def test_the_gpu_that_it_poses_as(arch, target, expected):
    outcome = check("arch", target, options=["--arch", arch], status=3)
    assert printed(outcome) == expected and ("pass --arch sm_90" in outcome.stderr) == ("209" in expected)


def test_a_forked_child_leaves_the_device_to_its_parent():
    assert printed(check("forked", status=0)) == "(3, 0)"


@pytest.mark.parametrize("how", ["run path", "whole path"])
def test_no_path_to_another_runtime_defeats_it(program, tmp_path, how):
    (tmp_path / "other.c").write_text("int cudaGetDeviceCount(int *count) { return *count = 5; }")
    (tmp_path / "app.c").write_text("int cudaGetDeviceCount(int *);"
                                    "int main() { int n; cudaGetDeviceCount(&n); return 10 + n; }")
    other = tmp_path / "libcudart.so.12"
    subprocess.run([program("cc"), "-shared", "-Wl,-soname,libcudart.so.12,--default-symver", "other.c",
                    "-o", other], cwd=tmp_path, check=True)
    subprocess.run(["cc", "app.c", other, f"-Wl,--disable-new-dtags,-rpath,{tmp_path}", "-o", "app"],
                   cwd=tmp_path, check=True)
    script = (f"import ctypes; n = ctypes.c_int(); ctypes.CDLL('{shutil.copy(other, f'{other}.4.127')}')"
              ".cudaGetDeviceCount(ctypes.byref(n)); exit(10 + n.value)")
    command = ["./app"] if how == "run path" else [sys.executable, "-c", script]
    run("record", "--", *command, cwd=tmp_path, status=15)
    run("record", "--emulate", "--", *command, cwd=tmp_path, status=11)
