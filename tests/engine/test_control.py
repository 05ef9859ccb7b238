"""Branches, calls, the driver's functions, and what is refused."""
import random

import pytest
from running import ASSERTED, ILLEGAL_INSTRUCTION, REFUSED, STACK_OVERFLOW, TRAPPED, kernel, run

REGISTERS, FUEL, MASK = 6, 40, 2**32 - 1
OPERATIONS = {"add.u32": lambda a, b: a + b, "xor.b32": lambda a, b: a ^ b, "mul.lo.u32": lambda a, b: a * b}


def random_block(chooser, count):
    """Steps of (operation, target, first, second, guard), a bit to test, and the blocks to go to by it."""
    steps = [(chooser.choice([*OPERATIONS, "mov.b32"]), *chooser.choices(range(1, REGISTERS), k=3),
              chooser.choice([None, None, *range(5)])) for _ in range(chooser.randrange(5))]
    return steps, (chooser.randrange(1, REGISTERS),
                   chooser.randrange(5)), chooser.randrange(count), chooser.randrange(count)


def block_text(index, block):
    steps, (register, bit), taken, other = block
    text = f"B{index}: sub.u32 r10, r10, 1; setp.eq.u32 p1, r10, 0; @p1 bra END;\n"
    for n, (operation, target, first, second, guard) in enumerate(steps):
        # Each step goes through a register of its own, as compilers write it.
        own = f"v{5 * index + n}"
        text += f"{operation} {own}, r{first}" + ("" if operation == "mov.b32" else f", r{second}") + ";"
        text += "" if guard is None else f"and.b32 r11, t, {1 << guard}; setp.ne.u32 p2, r11, 0; @p2"
        text += f" add.u32 r{target}, {own}, {index};\n"
    return text + f"and.b32 r11, r{register}, {1 << bit}; setp.ne.u32 p1, r11, 0; @p1 bra B{taken}; bra B{other};\n"


def follow(blocks, thread):
    values, index = [thread * (2 * i + 1) + i for i in range(REGISTERS)], 0
    for _ in range(FUEL - 1):
        steps, (register, bit), taken, other = blocks[index]
        for operation, target, first, second, guard in steps:
            if guard is None or thread >> guard & 1:
                values[target] = OPERATIONS.get(operation, lambda a, b: a)(values[first], values[second]) + index & MASK
        index = taken if values[register] >> bit & 1 else other
    return sum(values[1:]) & MASK


@pytest.mark.parametrize("seed", range(60))
def test_each_lane_follows_its_own_way_through_any_graph(seed):
    chooser = random.Random(seed)
    count = chooser.randrange(2, 12)
    blocks = [random_block(chooser, count) for _ in range(count)]
    body = ".reg .b32 v<64>;" + "".join(f"mad.lo.u32 r{i}, t, {2 * i + 1}, {i};" for i in range(1, REGISTERS))
    body += f"mov.u32 r10, {FUEL}; bra B0;\n"
    body += "".join(block_text(index, blocks[index]) for index in chooser.sample(range(count), count))
    body += "END:" + "".join(f"add.u32 r1, r1, r{i};" for i in range(2, REGISTERS)) + "st.global.u32 [mine], r1;"
    assert run(kernel(body), block=45, level=seed % 3).words(45) == [follow(blocks, thread) for thread in range(45)]


def test_lanes_meet_again_even_where_the_text_puts_the_join_first():
    body = """and.b32 r1, t, 3; bra LOOP;
        JOIN: activemask.b32 r2; st.global.u32 [mine], r2; ret;
        LOOP: setp.eq.u32 p1, r1, 0; @p1 bra JOIN; sub.u32 r1, r1, 1; bra LOOP;"""
    assert run(kernel(body)).words(32) == [MASK] * 32


def test_indexed_branch():
    body = """rem.u32 r1, t, 3; T: .branchtargets A, B, C; brx.idx r1, T;
        A: st.global.u32 [mine], 10; ret; B: st.global.u32 [mine], 20; ret; C: st.global.u32 [mine], 30;"""
    assert run(kernel(body)).words(6) == [10, 20, 30] * 2


FIBONACCI = """.func (.param .b32 result) fibonacci(.param .b32 n) {
    .reg .b32 a, b, c; .reg .pred small; .local .b32 kept;
    ld.param.b32 a, [n]; setp.lt.u32 small, a, 2; @small bra DONE;
    { .param .b32 x, y; sub.u32 b, a, 1; st.param.b32 [x], b; call (y), fibonacci, (x); ld.param.b32 b, [y]; }
    st.local.b32 [kept], b;
    { .param .b32 x, y; sub.u32 c, a, 2; st.param.b32 [x], c; call (y), fibonacci, (x); ld.param.b32 c, [y]; }
    ld.local.b32 b, [kept]; add.u32 a, b, c;
    DONE: st.param.b32 [result], a; ret; }"""


def test_recursion_to_a_different_depth_in_each_lane():
    body = """.param .b32 x, y; st.param.b32 [x], t; call (y), fibonacci, (x); ld.param.b32 r1, [y];
        st.global.u32 [mine], r1;"""
    assert run(FIBONACCI + kernel(body), block=12).words(12) == [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]


def test_endless_recursion_overflows():
    assert run(".func again() { call again; ret; }" + kernel("call again;")).status == STACK_OVERFLOW


CALLEES = """.func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; ret; }
    .func (.reg .b32 y) square(.reg .b32 x) { mul.lo.u32 y, x, x; ret; }
    .func (.reg .b32 y) strange(.reg .b32 x) { frobnicate.b32 y, x; ret; }
    .global .u64 table[] = {twice, square, strange, 0};"""


@pytest.mark.parametrize("entries, status", [(2, 0), (3, REFUSED), (4, ILLEGAL_INSTRUCTION)])
def test_calls_through_pointers(entries, status):
    body = f"""rem.u32 r1, t, {entries}; mov.u64 d1, table; mad.wide.u32 d1, r1, 8, d1; ld.global.u64 d1, [d1];
        P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (r2), d1, (t), P; st.global.u32 [mine], r2;"""
    outcome = run(CALLEES + kernel(body))
    assert outcome.status == status
    assert status or outcome.words(6) == [0, 1, 4, 9, 8, 25]


def text_variable(name, text):
    return f".global .b8 {name}[] = {{{', '.join(map(str, text.encode()))}, 0}};"


def test_printf():
    declarations = ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b);" + text_variable("word", "ok")
    declarations += text_variable("format", "%02d|%6.2f|%s|%lld|%c|%*x|100%%|%n\n")
    body = """.local .align 8 .b8 values[48]; mov.u64 d1, values; cvta.local.u64 d1, d1;
        st.u32 [d1], t; st.f64 [d1+8], 2.5; st.u64 [d1+16], word; st.u64 [d1+24], -5000000000;
        st.v2.u32 [d1+32], {65, 4}; st.u32 [d1+40], 255; mov.u64 d2, format;
        call (r1), vprintf, (d2, d1); st.global.u32 [mine], r1;"""
    outcome = run(declarations + kernel(body), block=2)
    assert outcome.stdout == "".join(f"0{t}|  2.50|ok|-5000000000|A|  ff|100%|%n\n" for t in range(2))
    assert outcome.words(1) == [7]


def test_assert_prints_as_cuda_does():
    declarations = """.extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d,
        .param .b64 e);"""
    declarations += text_variable("what", "t != 3") + text_variable("file", "a.cu") + text_variable("name", "f")
    body = """setp.eq.u32 p1, t, 3; mov.u64 d1, what; mov.u64 d2, file; mov.u64 d3, name;
        @p1 call __assertfail, (d1, d2, 7, d3, 1);"""
    outcome = run(declarations + kernel(body))
    assert outcome.status == ASSERTED
    assert "a.cu:7: f: block: [0,0,0], thread: [3,0,0] Assertion `t != 3` failed.\n" in outcome.stderr


def test_malloc_and_alloca_give_each_thread_its_own():
    body = """call (d1), malloc, (4); st.u32 [d1], t; cvt.u64.u32 d3, t; add.u64 d3, d3, 4; alloca.u64 d2, d3, 32;
        st.local.u32 [d2], t; bar.sync 0; ld.u32 r1, [d1]; ld.local.u32 r2, [d2]; add.u32 r1, r1, r2;
        st.global.u32 [mine], r1;"""
    assert run(".extern .func (.param .b64 p) malloc(.param .b64 n);" + kernel(body)).words(32) == list(range(0, 64, 2))


def test_a_trap_names_its_thread_and_line():
    outcome = run('.file 1 "/src/a.cu"\n' + kernel("setp.eq.u32 p1, g, 40;\n.loc 1 12 3\n@p1 trap;"), grid=2)
    assert outcome.status == TRAPPED
    assert "thread (8,0,0) of block (1,0,0) traps: trap at /src/a.cu:12" in outcome.stderr


@pytest.mark.parametrize("text, message", [
    ("frobnicate.u32 r1, r2", "does not know this instruction: frobnicate.u32 at line 12 of the PTX"),
    ("add.wobbly.u32 r1, r2, r3", "does not know the modifier .wobbly: add.wobbly.u32 at line 12"),
    ("add.sat.u32 r1, r2, r3", "does not know the modifier .sat"),
    ("add.rz.f16 h1, h2, h3", "does not know the modifier .rz"),
    ("add.u32 r1, r2, r3, r4", "does not know what operand 4 means"),
    ("add.u32 r1, r2", "lacks an operand"),
    ("add.u8 r1, r2, r3", "only with one of the types"),
    ("mov.u32 r1, %pm0", "cannot use the operand '%pm0'"),
    ("add.u64 r1, d1, d2", "cannot use the operand 'r1'"),
    ("bra NOWHERE", "no label NOWHERE"),
    ("call elsewhere", "it calls elsewhere, which has no PTX"),
])
def test_what_is_unknown_refuses_the_kernel_before_it_runs(text, message):
    outcome = run(".extern .func elsewhere();\n" + kernel(f"st.global.u32 [mine], 1; {text};"))
    assert outcome.status == REFUSED and message in outcome.stderr
    assert not any(outcome.output)
