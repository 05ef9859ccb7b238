"""Builds a clone of the last commit, and runs what it installs with the clone gone."""
import json
import os
import shutil
import subprocess

import pytest

from helpers.command import ROOT, SANITIZED
from reports import recording


def call(*command, status=0, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if SANITIZED or not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs git, a checkout, and a build without sanitizers")
    top = tmp_path_factory.mktemp("install")
    call("git", "clone", "--quiet", "--depth", "1", ROOT.as_uri(), top / "clone")
    call("cmake", "-S", top / "clone", "-B", top / "clone/build")
    call("cmake", "--build", top / "clone/build", "--parallel", str(len(os.sched_getaffinity(0))))
    call("cmake", "--install", top / "clone/build", "--prefix", top / "from-source")
    if shutil.which("dpkg-shlibdeps"):
        call("cpack", "-B", top, cwd=top / "clone/build")
    shutil.rmtree(top / "clone")
    return top


@pytest.fixture(params=["source", "package"])
def prefix(request, built, program):
    if request.param == "source":
        return built / "from-source"
    program("dpkg-shlibdeps")
    package, = built.glob("fencepost_*.deb")
    assert "libc6" in call("dpkg-deb", "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, built / "from-package")
    return built / "from-package/usr"


def test_it_does_the_main_job(prefix, tmp_path):
    shutil.copy(recording("race/flag_block_fence.bug"), tmp_path / "trace")
    call(prefix / "bin/fencepost", "convert", "trace", "-o", "app.fpt", cwd=tmp_path)
    report = json.loads(call(prefix / "bin/fencepost", "analyze", "app.fpt", cwd=tmp_path, status=1))
    assert [finding["kind"] for finding in report["findings"]] == ["fence-scope"]
    for name in ("report.schema.json", "copyright", "CHANGELOG.md"):
        assert (prefix / "share/doc/fencepost" / name).is_file()
    assert os.access(prefix / "share/doc/fencepost/recipes/slurm.sh", os.X_OK)


def test_record_finds_the_installed_tracer(prefix, tmp_path):
    library, = prefix.rglob("libfencepost-tracer.so")
    assert str(library) in call(prefix / "bin/fencepost", "record", "--", "cat", "/proc/self/maps", cwd=tmp_path)


def test_the_man_page(prefix, program):
    page = subprocess.run([program("man"), "--warnings", "-l", prefix / "share/man/man1/fencepost.1"],
                          capture_output=True, text=True)
    assert not page.stderr
    assert all(text in page.stdout for text in ("fencepost explain", "--fail-on", "--shard I/N", "Exit status"))


@pytest.mark.parametrize("typed, offered", [("an", "analyze"), ("analyze --sp", "--space --speculative"),
                                            ("merge --format s", "sarif"), ("diff --fail-on = n", "note never"),
                                            ("analyze tr", "")])
def test_completion(prefix, typed, offered):
    script = """source "$1/share/bash-completion/completions/fencepost"
                COMP_WORDS=("$1/bin/fencepost" $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                _fencepost "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    assert call("bash", "-c", script, "bash", prefix, typed).strip() == offered
