"""Random accesses to shared memory, against a check that goes byte by byte."""
import collections
import random

import pytest

from helpers.command import analyze
from helpers.traces import ALL, Trace

START, BYTES, WARPS, LAUNCHES = 64, 1024, 3, 150
Access = collections.namedtuple("Access", "line block warp writes size addresses")


def random_access(rng, line, blocks):
    size, block = rng.choice([1, 2, 4, 4, 4, 8, 16]), rng.randrange(blocks)
    lanes = rng.choice([range(32), range(32), range(rng.randrange(1, 32)), sorted(rng.sample(range(32), 5))])
    items = rng.choice([64, BYTES, BYTES + 16 * (rng.random() < 0.2)]) // size
    first, stride, is_remote = rng.randrange(items), rng.choice([0, 1, 1, 2, None]), rng.random() < 0.15
    addresses = {}
    for lane in lanes:
        item = rng.randrange(items) if stride is None else (first + stride * lane) % items
        addresses[lane] = ((rng.randrange(blocks) if is_remote else block) << 24) + START + size * item
    return Access(line, block, rng.randrange(WARPS), rng.random() < 0.6, size, addresses)


def bytes_of(access):
    return {address + i for address in access.addresses.values() for i in range(access.size)}


def is_outside(address):
    return address % (1 << 24) >= START + BYTES


def expected_faults(phases):
    """For each kind and line, how many lanes are at fault."""
    accesses = [(phase, access) for phase, in_phase in enumerate(phases) for access in in_phase]
    counts = collections.Counter()
    for position, (phase, access) in enumerate(accesses):
        written = set()
        for other_position, (other_phase, other) in enumerate(accesses):
            in_time = other_position < position or (other_phase == phase and other.warp != access.warp)
            if other.writes and (in_time or other.block != access.block):
                written |= bytes_of(other)
        for address in access.addresses.values():
            is_checked = not access.writes and address >> 24 == access.block and not is_outside(address)
            counts["out-of-bounds", access.line] += is_outside(address)
            counts["uninitialized-shared", access.line] += is_checked and not written >= set(
                range(address, address + access.size))
    return +counts


@pytest.mark.parametrize("blocks", [1, 2])
def test_bounds_and_unwritten_bytes(blocks):
    rng, trace, expected, lines = random.Random(blocks), Trace(version=2), {}, iter(range(2, 1 << 20))
    for number in range(LAUNCHES):
        trace.launch(f"kernel{number}", grid=blocks, cluster=blocks, block=32 * WARPS, shared_known=True,
                     shared_start=START, shared_bytes=BYTES)
        phases = [[random_access(rng, next(lines), blocks) for _ in range(rng.randrange(8))] for _ in range(3)]
        for phase in phases:
            for access in phase:
                trace.access("store" if access.writes else "load", access.line, list(access.addresses.values()),
                             space="shared", size=access.size, block=access.block, warp=access.warp,
                             mask=sum(1 << lane for lane in access.addresses))
            for block in range(blocks):
                trace.barrier(1, range(WARPS), ALL, block=block)
        expected.update(expected_faults(phases))
    findings = analyze("--category", "fault", "-", stdin=trace.text().encode())["findings"]
    found = {(fault["kind"], fault["site"]["line"]): fault["count"] for fault in findings
             if fault["kind"] in ("out-of-bounds", "uninitialized-shared")}
    assert found == expected and len(expected) > LAUNCHES
