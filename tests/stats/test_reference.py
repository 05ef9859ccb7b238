"""Random traces, against statistics worked out the slow way."""
import collections
import random

import pytest

from helpers.command import run
from helpers.jsonl import parse, records
from helpers.traces import ALL, DATA, Trace


def random_trace(rng, length):
    """Within a block, warp follows warp between barriers: the order in which reuse is measured."""
    t = Trace()
    for launch in range(3):
        t.launch(f"k{launch % 2}", grid=4, stream=rng.randrange(2))
        for block in range(4):
            for _ in range(2):
                for warp in range(2):
                    for _ in range(length):
                        random_access(t, rng, block=block, warp=warp)
                t.barrier(9, block=block)
    return t


def random_access(t, rng, **place):
    size, mask = rng.choice([1, 4, 8, 16]), rng.choice([ALL, 0xFF00, 1, rng.randrange(1, 2**32)])
    base = DATA + 4096 + size * rng.randrange(2000)
    if rng.random() < 0.2:
        fields = {"address": [base + size * rng.randrange(100) for _ in range(bin(mask).count("1"))]}
    else:
        fields = {"address": base, "stride": size * rng.choice([0, 1, 1, -1, 3])}
    t.access(rng.choice(["load", "load", "store"]), rng.randrange(1, 4), size=size, mask=mask, **fields, **place)


def slow_stats(accesses):
    found = collections.Counter()
    reuse, banks, stacks = collections.Counter(), collections.Counter(), collections.defaultdict(list)
    users, written = collections.defaultdict(set), set()
    for access in accesses:
        size, launch = access["site"]["size"], access["launch"]
        words = [word for first in access["global"] for word in range(first // 4, (first + size - 1) // 4 + 1)]
        found.update(bytes=size * len(access["global"]), address_sum=sum(access["global"]))
        for sector in {word // 8 for word in words}:
            piece = sector // 8
            banks[piece % 3, (piece // 3 * 256 + sector % 8 * 32) // 1024 % 5] += 1
        stack = stacks[launch, access["block"]]
        for line in dict.fromkeys(word // 32 for word in words):
            if line in stack:
                reuse[stack.index(line).bit_length()] += 1
                stack.remove(line)
            stack.insert(0, line)
        for word in words:
            users[launch, word].add(access["block"])
        written.update((launch, word) for word in words if access["site"]["op"] == "store")
    kinds = collections.Counter("private" if len(blocks) == 1 else "shared" if key in written else "read_only"
                                for key, blocks in users.items())
    return {"bytes": found["bytes"], "address_sum": found["address_sum"] % 2**64, "sectors": sum(banks.values()),
            "footprint": 4 * len({word for _, word in users}), "sharing": kinds, "reuse": reuse, "banks": banks}


def fast_stats(group):
    return {"bytes": group["bytes"], "address_sum": int(group["address_sum"], 0), "sectors": group["sectors"],
            "footprint": group["footprint"]["bytes"],
            "sharing": collections.Counter({kind: group["sharing"][kind + "_bytes"] // 4
                                            for kind in ("private", "read_only", "shared")}),
            "reuse": {bucket["from"].bit_length(): bucket["count"] for bucket in group["reuse_distance"]},
            "banks": {(channel, bank): count for channel, row in enumerate(group["dram"]["by_bank"])
                      for bank, count in enumerate(row) if count}}


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_the_slow_way(seed):
    rng = random.Random(seed)
    text = random_trace(rng, rng.choice([3, 60])).text()
    result = run("stats", "--dram", "channels=3,banks=5", "-", stdin=text.encode(), status=0).json
    accesses = [record for record in records(parse(text)) if "global" in record]
    assert fast_stats(result["total"]) == slow_stats(accesses)
    assert fast_stats(result["kernels"][1]) == slow_stats([access for access in accesses if access["launch"] == 1])
    for grouping in "streams", "kernels", "launches", "lines":
        for key in "instructions", "lanes", "bytes", "sectors", "first_uses":
            assert sum(group[key] for group in result[grouping]) == result["total"][key]


def test_threads_change_nothing():
    rng, t = random.Random(9), Trace()
    for grid in 3, 64, 2:
        t.launch(grid=grid)
        for _ in range(200 * grid):
            block = rng.randrange(grid)
            t.load(1, DATA + 128 * rng.randrange(300), mask=ALL, stride=4, block=block)
            t.store(2, DATA + 4 * rng.randrange(3000), "relaxed", value=1, block=block)
    text = t.text().encode()
    assert len({run("stats", "--threads", n, "-", stdin=text, status=0).raw for n in (1, 2, 5)}) == 1
