"""Everyday kernels, from the compiler to the report: the correct ones are clean, and the others are not."""
import pytest

import idioms

RACES = {"lockstep_sum": ["missing-syncwarp"] * 2, "one_barrier": ["missing-barrier"],
         "in_place_stencil": ["missing-barrier"]}


@pytest.mark.parametrize("name", idioms.BLOCKS)
def test_idiom(record, gpu, name):
    if int(gpu.sm()) < 90:
        pytest.skip("needs sm_90")
    recording = record([idioms.build(gpu), name, 4 if idioms.BLOCKS[name] > 50 else 2])
    assert recording.status == 0 and not recording.report["unchecked"]
    assert recording.races == RACES.get(name, [])
