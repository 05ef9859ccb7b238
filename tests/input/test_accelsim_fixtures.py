"""The recorded programs, written again as the SASS that they would compile to: a trace that shows less must accuse no
correct program, and must call no racy one clean."""
import math

import pytest

from helpers.command import FIXTURES, analyze, run
from helpers.jsonl import dump, events, records
from helpers.sass import Kernel

SCOPES = {"cta": "SM", "gpu": "GPU", "sys": "SYS"}
OPCODES = {"load": ("LDG.E", "LDS"), "store": ("STG.E", "STS"), "atomic": ("ATOMG.E", "ATOMS"),
           "reduce": ("RED.E", "ATOMS")}
OTHERS = {"fence", "barrier", "barrier_arrive", "exit", "warp_sync", "warp_collective"}
WITHIN_A_WARP = {"missing-syncwarp"}


def compile_access(record, site, add):
    scope, shared = site.get("scope"), "shared" in record
    if site["order"] in ("release", "acq_rel"):
        add("MEMBAR.ALL." + scope.upper())
    parts = [OPCODES[site["op"]][shared], site.get("rmw", "").upper(), f"U{8 * site['size']}",
             "STRONG." + SCOPES[scope] if scope and not shared else "", "CONSTANT" * (site["order"] == "readonly")]
    add(".".join(filter(None, parts)), record["shared" if shared else "global"])
    if site["order"] in ("acquire", "acq_rel") and scope != "cta":
        add("CCTL.IVALL")


def compile_record(record, kernel):
    site = record["site"]

    def add(opcode, address=None, **fields):
        kernel.add(opcode, address, record["block"], record["warp"], record["mask"], pc=16 * site["id"], **fields)
    if site["op"] in OPCODES and not (site["op"] == "atomic" and "result" in record):
        compile_access(record, site, add)
    elif site["op"] == "fence":
        add(f"MEMBAR.{'SC' if site['order'] == 'sc' else 'ALL'}.{site['scope'].upper()}")
    elif site["op"].startswith("barrier"):
        add("BAR.SYNC" if site["op"] == "barrier" else "BAR.ARV",
            immediates=[record["value"][0], record.get("value2", [0])[0]])
    elif site["op"] == "exit":
        add("EXIT")


def as_sass(recording, folder, suffix):
    """False if it has what SASS traces cannot show."""
    lines = dump(recording)
    if any(site["op"] not in {*OPCODES, *OTHERS} or site.get("scope") == "cluster" for site in events(lines, "site")):
        return False
    if any(copy["stream"] for copy in events(lines, "copy")):
        return False
    kernels = {launch["id"]: Kernel(math.prod(launch["grid"]), math.prod(launch["block"]), version=6,
                                    name=launch["kernel"], cuda_stream_id=launch["stream"])
               for launch in events(lines, "launch")}
    for record in records(lines):
        compile_record(record, kernels[record["launch"]])
    for number, kernel in kernels.items():
        kernel.save(folder / f"kernel-{number}.{suffix}")
    return True


def races(report):
    return {f["kind"] for f in report["findings"] if f["category"] == "race" and f["severity"] != "note"}


@pytest.mark.parametrize("suffix", ["trace", "traceg"])
def test_recordings_as_sass(suffix, tmp_path_factory):
    compared = 0
    for recording in sorted(FIXTURES.glob("*/*.jsonl.zst")):
        folder = tmp_path_factory.mktemp("sass")
        if not as_sass(recording, folder, suffix):
            continue
        compared += 1
        recorded, outcome = races(analyze(recording)), run("analyze", folder)
        if not recorded:
            assert not races(outcome.json), recording
        elif recorded - WITHIN_A_WARP:
            assert outcome.status in (1, 3), recording
    assert compared > 50
