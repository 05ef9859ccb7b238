"""From kernels that use tensor copies, tensor cores and textures to their findings. Run as a script, this file is the
program that is checked."""
import struct
import sys

import device
import pytest
import test_tensor_copies as copies
import test_textures as textures

from helpers.command import run
from helpers.labels import races

START = """.shared .align 1024 .b8 tile[1024]; .shared .align 8 .b64 arrived, done; setp.eq.u32 p2, t, 0;
    @p2 mbarrier.init.shared.b64 [arrived], 1; @p2 mbarrier.init.shared.b64 [done], 1; bar.sync 0;
    mov.u64 d3, tile; shr.u64 d3, d3, 4;"""
REFILL = f"""@p2 mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 128;
    @p2 cp.async.bulk.tensor.2d.{copies.LOAD} [tile], [in, {{0, 0}}], [arrived];"""


def wait(mbarrier: str, phase: int) -> str:
    return f"{{ again: mbarrier.try_wait.parity.shared.b64 p1, [{mbarrier}], {phase}; @!p1 bra again; }}"


# Each is correct, and no longer so without the part in the middle.
KERNELS = {
    "store": (START, "@p2",
              f"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [in, {{0, 0}}], [tile]; {copies.STORED}"),
    "wgmma": (f"""{START} {REFILL} {wait('arrived', 0)} wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{r1, r2, r3, r4}}, d3, d3, 0, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned;""", "wgmma.wait_group.sync.aligned 0;",
              f"bar.sync 0; {REFILL} {wait('arrived', 1)}"),
    # The commit has an offset in shared memory where a generic address belongs, as Triton writes it.
    "tcgen05": (f"""{START} {REFILL} {wait('arrived', 0)} mov.u64 d4, done;
        @p2 tcgen05.mma.cta_group::1.kind::f16 [0], d3, d3, {1 << 4 | 1 << 17 | 8 << 24}, 0;
        @p2 tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [d4];""", wait("done", 0),
                f"tcgen05.ld.sync.aligned.32x32b.x1.b32 {{r1}}, [0]; tcgen05.wait::ld.sync.aligned; {wait('done', 0)}"),
    "surface": ("shl.b32 r1, t, 2; sust.b.1d.b32.trap [out, {r1}], {t};", "bar.sync 0;",
                "xor.b32 r1, r1, 128; suld.b.1d.b32.trap r2, [out, {r1}];"),
}


def check(body: str, threads: int) -> dict:
    report = run("check", "--emulate", "--arch", "sm_100" if "tcgen05" in body else "sm_90", "--format", "json", "--",
                 sys.executable, "-B", __file__, body, threads).json
    assert not report["unchecked"]
    return report


@pytest.mark.parametrize("name, threads, finding", [
    ("store", 32, ("warning", "global")), ("wgmma", 128, ("error", "shared")), ("tcgen05", 128, ("error", "tensor")),
    ("surface", 64, ("error", "global"))])
@pytest.mark.parametrize("whole", [True, False])
def test_only_the_kernel_that_lacks_a_part_has_a_race(name, threads, finding, whole):
    before, part, after = KERNELS[name]
    report = check(f"{before} {part * whole} {after}", threads)
    assert {(race["severity"], race["space"]) for race in races(report) if race["severity"] != "note"} == (
        set() if whole else {finding})


@pytest.mark.parametrize("writers, kinds", [(64, []), (32, ["uninitialized-shared"])])
def test_a_store_may_read_what_its_own_warp_and_another_wrote(writers, kinds):
    body = f"""{START} setp.ge.u32 p3, t, 64; @p3 bra rest; mov.u32 r1, tile; mad.lo.u32 r1, t, 2, r1;
        setp.lt.u32 p4, t, {writers}; @p4 st.shared.b16 [r1], 0; fence.proxy.async; bar.sync 1, 64;
        @p2 {KERNELS['store'][2]} rest: bar.sync 0;"""
    assert [finding["kind"] for finding in check(body, 96)["findings"]] == kinds


if __name__ == "__main__":
    device.reset()
    _, tensor_map = copies.encode("cuTensorMapEncodeTiled", device.upload(bytes(256)), [16, 8], [32],
                                  struct.pack("<2I", 16, 8))
    surface = device.made_by("cudaCreateSurfaceObject", textures.resource(textures.make_array([0] * 64, (64, 0, 0))))
    sys.exit(bool(device.launch(sys.argv[1], tensor_map, surface, int(sys.argv[2]))))
