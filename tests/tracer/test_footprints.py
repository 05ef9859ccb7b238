"""The bytes that instructions are recorded to touch, by rewritten kernels and by the emulator itself."""
import collections
import sys

import pytest

from programs import HERE
from test_records import per_lane

TENSOR, TMEM = 1024, 0x800000
LOAD_TILE = """cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [g, {%s}], [s+4096];"""
WAIT = "W: mbarrier.try_wait.parity.shared.b64 p, [s+4096], 0; @!p bra W;"
COMMIT = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"


def expecting(size):
    return f"mbarrier.init.shared.b64 [s+4096], 1; mbarrier.arrive.expect_tx.shared.b64 a, [s+4096], {size};"


def rows(start, size, count=1, pitch=0):
    return {start + row * pitch + byte for row in range(count) for byte in range(size)}


@pytest.fixture(params=[[], ["--emulate", "--arch", "sm_100"]], ids=["rewritten", "direct"])
def touched(request, record, simulated, tmp_path):
    """For each op and space, the offsets of the bytes: from `g`, from `s`, or in tensor memory from its start."""
    def run(body, threads=1, blocks=1, attributes=""):
        (tmp_path / "k.ptx").write_text(f""".version 8.7 .target sm_100a .address_size 64
            .extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 q);
            .entry k(.param .u64 memory) {attributes} {{
                .reg .b64 g, a, b; .reg .b32 s, t, v<8>; .reg .b16 h; .reg .pred p; .shared .align 1024 .b8 tile[8192];
                ld.param.u64 g, [memory]; mov.u32 s, tile; mov.u32 t, %tid.x; {body} }}""")
        command = [sys.executable, "-S", "-B", HERE / "host_calls.py", "kernel", tmp_path / "k.ptx", threads, blocks]
        recording = record(command, *request.param, FENCEPOST_ARCH="sm_100")
        assert recording.traced == ["k"] and not recording.events("gap"), recording.stderr
        assert not recording.records(op="unsupported") and "error" not in recording.events("launch_end")[0]
        memory = next(int(alloc["address"], 16) for alloc in recording.events("alloc") if alloc["size"] == 1 << 16)
        found = collections.defaultdict(set)
        for line in recording.records():
            site = recording.sites[line["site"]]
            for space in {"global", "shared"} & set(line):
                for lane, at in per_lane(line, space).items():
                    at -= memory if space == "global" else TMEM if at & TMEM else 1024
                    ranged = site["op"].startswith(("bulk", "mma_", "tmem")) and "value" in line
                    size = per_lane(line, "value")[lane] if ranged else site.get("size", 1)
                    found[site["op"], space] |= rows(at, size)
        found["recording"] = recording
        return found
    return run


def test_a_tensor_load_reads_what_is_inside_and_writes_the_whole_box(touched):
    found = touched(expecting(192) + LOAD_TILE % "12, 38" + WAIT)
    assert found["bulk_read", "global"] == rows(TENSOR + 38 * 128 + 48, 48, 2, 128)
    assert found["bulk_write", "shared"] == rows(0, 192) and found["load", "global"] == rows(0, 128)


def test_a_tensor_store_writes_only_what_is_inside(touched):
    found = touched("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [g, {16, 1}], [s+128];" + COMMIT)
    assert found["bulk_read", "shared"] == rows(128, 192)
    assert found["bulk_write", "global"] == rows(TENSOR + 128 + 64, 32, 3, 128)


def test_a_map_that_was_edited_on_the_device_is_followed(touched):
    found = touched("""add.u64 b, g, 8192; tensormap.replace.tile.global_address.global.b1024.b64 [g], b;
        tensormap.replace.tile.box_dim.global.b1024.b32 [g], 1, 2; fence.proxy.tensormap::generic.release.gpu;
        fence.proxy.tensormap::generic.acquire.gpu [g], 128;""" + expecting(128) + LOAD_TILE % "0, 0" + WAIT)
    assert found["bulk_read", "global"] == rows(8192, 64, 2, 128) and found["bulk_write", "shared"] == rows(0, 128)


def test_a_multicast_reads_once_and_writes_to_each_block(touched):
    found = touched(expecting(32) + """barrier.cluster.arrive; barrier.cluster.wait; mov.u32 t, %cluster_ctarank;
        setp.eq.u32 p, t, 0; mov.b16 h, 3; @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
        .multicast::cluster [s], [g+256], 32, [s+4096], h;""" + WAIT + "barrier.cluster.arrive; barrier.cluster.wait;",
                    blocks=2, attributes=".explicitcluster .reqnctapercluster 2")
    assert found["bulk_read", "global"] == rows(256, 32) and found["bulk_write", "shared"] == rows(0, 32, 2, 1 << 24)


def test_reductions_and_asynchronous_stores(touched):
    found = touched(expecting(8) + """st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 [s+8], {t, t},
        [s+4096];""" + WAIT + "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [g+512], [s], 16;" + COMMIT)
    assert found["bulk_write", "shared"] == rows(8, 8) and found["bulk_write", "global"] == rows(512, 16)
    assert len(found["recording"].records(op="bulk_write", rmw="add", size=4)) == 1


def test_wmma_follows_its_stride(touched):
    found = touched("""wmma.load.a.sync.aligned.col.m8n32k16.global.s8 {v0}, [g+256], 48;
        wmma.store.d.sync.aligned.row.m16n16k16.shared.f16 [s], {v0, v0, v0, v0};""", threads=32)
    assert found["load", "global"] == rows(256, 8, 16, 48) and found["store", "shared"] == rows(0, 512)


def test_a_warp_reaches_its_own_quarter_of_tensor_memory(touched):
    found = touched("""setp.lt.u32 p, t, 32; @p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [s], 32;
        bar.sync 0; ld.shared.u32 v0, [s]; add.u32 v1, v0, 0x200004;
        @!p tcgen05.st.sync.aligned.32x32b.x2.b32 [v1], {t, t}; tcgen05.wait::st.sync.aligned;
        @!p tcgen05.ld.sync.aligned.16x64b.x1.b32 {v2}, [v1+0x100000]; tcgen05.wait::ld.sync.aligned; bar.sync 0;
        @p tcgen05.dealloc.cta_group::1.sync.aligned.b32 v0, 32;""", threads=64)
    first = min(found["tmem_write", "shared"])
    assert found["tmem_write", "shared"] == rows(first, 32 * 32)
    assert found["tmem_read", "shared"] == rows(first + 4 * 32 + 12, 4, 2, 32)


def test_the_heaps_blocks_are_known(touched):
    recording = touched("""{ .param .b64 n; st.param.b64 [n], 24; .param .b64 r; call (r), malloc, (n);
        ld.param.b64 a, [r]; } { .param .b64 q; st.param.b64 [q], a; call free, (q); }""")["recording"]
    (allocated,), (freed,) = recording.records(op="heap_alloc"), recording.records(op="heap_free")
    assert allocated["value"] == freed["value"] and int(allocated["value"], 16) and int(allocated["value2"], 16) == 24


def test_a_kernel_with_very_many_probes_keeps_each_threads_order(touched):
    turns = [f"@p st.shared.u32 [v0+{4 * n}], t;"
             + ("bar.sync 0;" if n % 100 == 99 else f"L{n}:" if n % 70 == 0 else "")
             for n in range(800)]
    recording = touched("setp.ne.u32 p, t, 1; mad.lo.u32 v0, t, 2048, s;" + "".join(turns), threads=3)["recording"]
    seen = [line.get("shared") and per_lane(line, "shared") for line in recording.records()]
    stores = [[{0: 1024 + 4 * n, 2: 5120 + 4 * n} for n in range(first, first + 100)] for first in range(0, 800, 100)]
    assert seen == [record for phase in stores for record in [*phase, None]] + [None]
