"""Threads that wait for one another make progress under every schedule, and those that never can are found out."""
import pytest
from running import DEADLOCKED, kernel, run

SEEDS = pytest.mark.parametrize("seed", [None, 1, 2, 3])
ALL = 2**32 - 1


@SEEDS
def test_the_lanes_of_a_warp_share_a_spin_lock(seed):
    body = """SPIN: atom.global.cas.b32 r1, [in], 0, 1; setp.ne.u32 p1, r1, 0; @p1 bra SPIN;
        ld.global.u32 r2, [out]; nanosleep.u32 10; add.u32 r2, r2, 1; st.global.u32 [out], r2;
        atom.global.exch.b32 r1, [in], 0;"""
    assert run(kernel(body), grid=3, block=64, seed=seed).words(1) == [192]


GRID_BARRIER = """setp.ne.u32 p1, t, 0; @p1 bra REST; red.global.add.u32 [in], 1; mov.u32 r2, %nctaid.x;
    SPIN: ld.volatile.global.u32 r1, [in]; setp.lt.u32 p1, r1, r2; @p1 bra SPIN; st.global.u32 [mine], r1;
    REST: bar.sync 0;"""


@SEEDS
def test_blocks_become_resident_while_others_wait_for_them(seed):
    assert run(kernel(GRID_BARRIER), grid=200, block=33, seed=seed).words(200 * 33)[::33] == [200] * 200


@SEEDS
def test_blocks_that_do_not_fit_together_deadlock_as_on_a_gpu(seed):
    outcome = run(kernel(GRID_BARRIER), grid=9, resident=8, seed=seed)
    assert outcome.status == DEADLOCKED and "no further block has room to start" in outcome.stderr


@SEEDS
def test_grids_wait_for_each_other(seed):
    def player(name, mine, other):
        return kernel(f"""mov.u32 r1, 0; TURN: add.u32 r1, r1, 1; st.volatile.global.u32 [out+{mine}], r1;
            SPIN: ld.volatile.global.u32 r2, [out+{other}]; setp.lt.u32 p1, r2, r1; @p1 bra SPIN;
            setp.lt.u32 p1, r1, 20; @p1 bra TURN;""", name)

    assert run(player("a", 0, 4) + player("b", 4, 0), kernels=["a", "b"], seed=seed).words(2) == [20, 20]


@SEEDS
def test_members_meet_at_different_shuffles(seed):
    body = """and.b32 r1, t, 1; setp.eq.u32 p1, r1, 0; @p1 bra EVEN;
        add.u32 r2, t, 100; shfl.sync.bfly.b32 r3, r2, 1, 31, -1; bra END;
        EVEN: add.u32 r4, t, 200; shfl.sync.bfly.b32 r3, r4, 1, 31, -1;
        END: st.global.u32 [mine], r3;"""
    assert run(kernel(body), seed=seed).words(4) == [101, 200, 103, 202]


@pytest.mark.parametrize("text, wanted", [
    ("shfl.sync.up.b32 r1, t, 2, 0x1800, -1", lambda t: t - 2 if t % 8 >= 2 else t),
    ("shfl.sync.down.b32 r2|p1, t, 3, 0x101f, -1; selp.b32 r1, r2, 99, p1", lambda t: t + 3 if t % 16 < 13 else 99),
    ("shfl.sync.idx.b32 r1, t, 5, 0x181f, -1", lambda t: t // 8 * 8 + 5),
    ("setp.ge.u32 p1, t, 20; @p1 ret; setp.gt.u32 p1, t, 3; vote.sync.ballot.b32 r1, p1, -1",
     lambda t: 0xffff0 * (t < 20)),
    ("and.b32 r2, t, 16; shl.b32 r2, 0xffff, r2; redux.sync.add.u32 r1, t, r2", lambda t: 120 if t < 16 else 376),
    ("shr.u32 r2, t, 3; match.any.sync.b32 r1, r2, -1", lambda t: 255 << t // 8 * 8),
    ("setp.lt.u32 p1, t, 5; @p1 ret; elect.sync r2|p1, -1; selp.b32 r1, 77, r2, p1", lambda t: 77
     if t == 5 else 5 * (t > 5)),
    ("setp.lt.u32 p1, t, 5; bar.red.popc.u32 r1, 1, p1", lambda t: 5),
])
def test_collective(text, wanted):
    assert run(kernel(text + "; st.global.u32 [mine], r1;")).words(32) == [wanted(t) for t in range(32)]


@SEEDS
def test_barriers_do_not_wait_for_threads_that_exited(seed):
    body = """.shared .b32 s; setp.ge.u32 p1, t, 40; @p1 ret; setp.eq.u32 p1, t, 39; @p1 st.shared.u32 [s], g;
        bar.sync 0; barrier.cluster.arrive; barrier.cluster.wait;
        mov.u32 r1, %cluster_ctarank; xor.b32 r1, r1, 1; mapa.shared::cluster.u32 r1, s, r1;
        ld.shared::cluster.u32 r1, [r1];
        st.global.u32 [mine], r1; barrier.cluster.arrive; barrier.cluster.wait;"""
    assert run(kernel(body), grid=4, block=96, cluster=2, seed=seed).words(384)[::96] == [135, 39, 327, 231]


def test_a_seed_repeats_its_schedule_and_another_has_its_own():
    text = kernel("atom.global.add.u32 r1, [in], 1; st.global.u32 [mine], r1;")
    first, again, other = (run(text, grid=8, block=128, seed=seed).words(1024) for seed in (5, 5, 6))
    assert first == again != other and sorted(other) == list(range(1024))


def test_a_long_launch_is_right_on_all_processors():
    body = """mov.u32 r1, 0; mov.u32 r2, 0; LOOP: add.u32 r1, r1, g; add.u32 r2, r2, 1; setp.lt.u32 p1, r2, 300;
        @p1 bra LOOP;
        redux.sync.add.u32 r1, r1, -1; elect.sync _|p1, -1; @p1 red.global.add.u32 [out], r1;"""
    assert run(kernel(body), grid=400, block=128).words(1) == [300 * sum(range(400 * 128)) & ALL]


SPIN = "SPIN: ld.volatile.global.u32 r1, [in]; {} setp.eq.u32 p1, r1, 0; @p1 bra SPIN;"


@SEEDS
@pytest.mark.parametrize("body, message", [
    (SPIN.format(""), "spins in a loop"),
    (SPIN.format("add.u32 r2, r2, 1;") + "st.global.u32 [mine], r2;", "spins in a loop"),
    (SPIN.format("mov.u64 d1, %globaltimer; cvt.u32.u64 r2, d1; nanosleep.u32 r2;"), "spins in a loop"),
    (".shared .b32 s;" + SPIN.format("st.shared.u32 [s], r1; bar.sync 0;"), "no thread can move"),
    ("AGAIN: ld.global.u32 r1, [in]; bar.sync 0; bra AGAIN;", "no thread can move"),
    ("shr.u32 r1, t, 5; bar.sync r1;", "waits at a barrier that will never be complete: bar.sync"),
    ("setp.eq.u32 p1, t, 0; @p1 bar.warp.sync -1; bar.sync 0;", "waits for lanes of its mask"),
    (".shared .b64 m; mbarrier.init.shared.b64 [m], 1; W: mbarrier.try_wait.parity.shared.b64 p1, [m], 0; @!p1 bra W;",
     "spins"),
])
def test_a_deadlock_ends_the_launch(body, message, seed):
    outcome = run(kernel(body), grid=3, block=64, seed=seed)
    assert outcome.status == DEADLOCKED and message in outcome.stderr


@pytest.mark.parametrize("limit", ["add.u32 r2, r2, 1; setp.gt.u32 p2, r2, 50000;",
                                   "mov.u64 d1, %globaltimer; setp.gt.u64 p2, d1, 60000000000;"])
def test_a_loop_that_gives_up_is_no_deadlock(limit):
    body = "mov.u32 r2, 0;" + SPIN.format(limit + "@p2 bra END;") + "END: st.global.u32 [mine], 1;"
    assert run(kernel(body)).words(1) == [1]
