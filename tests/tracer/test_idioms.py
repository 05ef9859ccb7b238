"""Everyday kernels, from the compiler to the report: the correct ones are clean, and the others are not."""
import pytest

import idioms
from programs import HERE

RACES = {"lockstep_sum": ["missing-syncwarp"] * 2, "one_barrier": ["missing-barrier"],
         "in_place_stencil": ["unsynchronized"]}


@pytest.mark.parametrize("name", idioms.BLOCKS)
def test_idiom(record, gpu, name):
    if int(gpu.sm()) < 90:
        pytest.skip("needs sm_90")
    recording = record([idioms.build(gpu), name, 4 if idioms.BLOCKS[name] > 50 else 2])
    assert recording.status == 0 and not recording.report["unchecked"]
    assert recording.races == RACES.get(name, [])


@pytest.mark.parametrize("flags, racy", [([], 0), (["-DBUG"], 7)])
def test_protocols(record, gpu, flags, racy):
    if int(gpu.sm()) < 80:
        pytest.skip("needs sm_80")
    recording = record([gpu.build(HERE / "kernels" / "protocols.cu", "-lineinfo", *flags)])
    assert recording.status == 0 and not recording.report["unchecked"]
    assert len({finding["kernel"] for finding in recording.report["findings"]}) == racy
