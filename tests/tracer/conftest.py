"""Fixtures for the tracer's tests. They run rewritten kernels on the test driver, or with FENCEPOST_GPU on a GPU."""
import json
import os

import pytest

from helpers.command import BUILD, analyze, run
from helpers.kept_ptx import Program, ptx_file
from programs import HERE, Gpu, need_toolkit


@pytest.fixture(scope="session")
def toolkit():
    need_toolkit()


@pytest.fixture(scope="session")
def gpu():
    return Gpu(simulated=not os.environ.get("FENCEPOST_GPU"))


@pytest.fixture
def simulated(gpu):
    if not gpu.simulated:
        pytest.skip("needs the test driver")


class Recording:
    def __init__(self, outcome, path):
        self.status, self.stdout, self.stderr, self.path = outcome.returncode, outcome.stdout, outcome.stderr, path
        text = run("convert", path, "-o", "-").stdout if path.exists() else ""
        self.lines = [json.loads(line) for line in text.splitlines()]
        self.sites = {site["id"]: site for site in self.events("site")}

    def events(self, kind):
        return [line for line in self.lines if line.get("type") == kind]

    def records(self, **site):
        """Those whose site has these fields."""
        return [line for line in self.lines if "type" not in line and site.items() <= self.sites[line["site"]].items()]

    @property
    def traced(self):
        return [launch["kernel"] for launch in self.events("launch") if "untraced" not in launch]

    @property
    def report(self):
        return analyze(self.path)

    @property
    def races(self):
        return [finding["kind"] for finding in self.report["findings"]
                if finding["category"] == "race" and finding["severity"] != "note"]

    @property
    def verdict(self):
        return run("analyze", self.path).status


@pytest.fixture
def record(gpu, tmp_path):
    def recorder(command, *options, **settings):
        return Recording(gpu.record(tmp_path / "app.fpt", command, *options, **settings), tmp_path / "app.fpt")
    return recorder


@pytest.fixture(scope="session")
def host():
    """host("spin", 1) is the command for that scene of host.c."""
    ptx = ptx_file(Program(HERE / "kernels" / "kernels.cu"))
    return lambda scene, number=0, image=ptx: [BUILD / "tests" / "tracer" / "host", image, scene, str(number)]
