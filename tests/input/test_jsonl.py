"""Reading JSON Lines: every field, every spelling, and every way to get it wrong."""
import gzip
import json
import lzma
import subprocess

import pytest

from helpers.command import ROOT, run
from helpers.jsonl import by_warp, dump, events, parse, records
from helpers.traces import ALL, DATA, Trace

HEADER = '{"type":"header","format":"fencepost","version":1,"sm":90}\n'
START = (HEADER + '{"type":"site","id":7,"op":"store","size":4,"order":"weak"}\n'
         '{"type":"launch","id":5,"kernel":"k","grid":[2,1,1],"block":[48,1,1]}\n')
END = '{"type":"launch_end","id":5}\n{"type":"end"}\n'
RECORD = '{"launch":5,"block":1,"warp":0,"site":7,"mask":"0x5","global":"0x1000","stride":4}\n'


def read(text, **options):
    return dump("-", stdin=text if isinstance(text, bytes) else text.encode(), **options)


def failure(text):
    return run("convert", "-", "-o", "-", stdin=text if isinstance(text, bytes) else text.encode(), status=2).stderr


def test_every_field_of_every_event_comes_back():
    big = "0xfedcba9876543211"
    lines = [
        {"type": "header", "format": "fencepost", "version": 2, "device": "\u00e9 \"x\"", "sm": 90, "unordered": True,
         "emulated": True, "seed": big, "all_allocations": True},
        {"type": "site", "id": 1, "op": "load", "size": 16, "modifiers": ["global", "collective"], "used_bytes": 0xF0FF,
         "stores_constant": True, "constant": big, "opcode": "ld.shared", "function": "f",
         "stack": [{"file": "a.cu", "line": 1, "text_hash": big, "function": "g"}]},
        {"type": "site", "id": big, "op": "atomic", "size": 8, "order": "acq_rel", "scope": "cluster", "rmw": "xor",
         "pending": 3, "counts": True, "polls": True, "opcode": "o", "function": "f",
         "stack": [{"file": "a\\b.cu", "line": 1}, {"file": "c\n.cu", "line": 4294967295}]},
        {"type": "alloc", "address": "0x1000", "size": 64, "memory": "peer", "name": "table", "ordered": True,
         "stream": 2},
        {"type": "free", "address": "0x1000", "async": True, "ordered": True, "stream": 2},
        {"type": "stream", "id": big, "blocking": True, "legacy": True, "device": 3},
        {"type": "launch", "id": big, "kernel": "k", "stream": big, "grid": [4, 2, 2], "block": [8, 4, 2],
         "cluster": [2, 1, 1], "untraced": "no PTX", "excluded": True, "sampled": True, "dependent": True,
         "shared_known": True, "shared_start": 1024, "shared_bytes": 48, "in_graph": True},
        {"type": "gap", "launch": big, "reason": "one"},
        {"type": "launch_end", "id": big, "error": "E", "start_ns": 9007199254740991, "end_ns": big,
         "counters": {"a": 0, "b": big}},
        {"type": "copy", "stream": 1, "size": 8, "dst": "0x10", "src": "0x20", "fills": True, "staged": True,
         "in_graph": True},
        {"type": "event_record", "event": 1, "stream": 2, "programmatic": True},
        {"type": "event_wait", "event": 1, "stream": 3},
        {"type": "event_sync", "event": big},
        {"type": "stream_sync", "stream": 3},
        {"type": "device_sync"},
        {"type": "device_sync", "device": 0},
        {"type": "gap", "reason": "two"},
        {"type": "end", "abnormal": "killed"}]
    assert read("".join(json.dumps(line) + "\n" for line in lines)) == lines


@pytest.mark.parametrize("op, opcode, modifiers", [
    ("bulk_wait", "cp.async.bulk.wait_group.read", ["reads"]),
    ("proxy_fence", "fence.proxy.async.shared::cluster", ["shared", "cluster"]),
    ("mbarrier_arrive", "mbarrier.arrive_drop.shared.b64", ["shared", "drop"]),
    ("barrier", "bar.sync", ["aligned"]), ("barrier", "barrier.sync", None)])
def test_only_version_1_takes_modifiers_from_the_opcode(op, opcode, modifiers):
    for version, expected in (1, modifiers), (2, None):
        t = Trace(version=version)
        t.site(op, 1, opcode=opcode)
        assert read(t.text())[1].get("modifiers") == expected


def test_every_field_of_a_record_comes_back():
    t = Trace()
    t.launch(grid=[2**31, 65535, 65535])
    t.store(1, [DATA + 4, DATA, 2**64 - 4], mask=0x80000003, agree=False, block=hex(2**62))
    t.store(1, 0x40, space="shared", mask=ALL, stride=-2, agree=True, warp=1)
    t.load(2, 0xFFFBD0, space="local", mask=6)
    t.load(2, DATA, mask=0b1101, stride=2**40)
    t.atomic(3, DATA, "cas", [1, 2, 3], [9, 2**64 - 1, 0], value2=7, mask=7)
    t.barrier(4, value=3, value2=64)
    assert by_warp(read(t.text())) == by_warp(parse(t.text()))


def test_a_bare_integer_above_2_to_the_53_is_exact():
    lines = read(HEADER + '{"type":"stream_sync","stream":18446744073709551615}\n'
                 '{"x":{"event":1},"event":9007199254740993,"type":"event_sync"}\n{"type":"end"}\n')
    assert (lines[1]["stream"], lines[2]["event"]) == ("0xffffffffffffffff", "0x20000000000001")


@pytest.mark.parametrize("spelling", [
    ' { "launch" : 5 ,\t"block" : 1 , "warp" : 0 , "site" : 7 , "mask" : "0x5" , "global" : [ 4096 , "0x1008" ] } ',
    '{"stride":4,"global":4096,"mask":5,"site":7,"warp":0,"block":1,"launch":5}',
    '{"launch":5.0,"block":1e0,"warp":-0,"site":0.7E+1,"mask":"5","global":"0X00000000000000001000","stride":"4"}',
    '{"l\\u0061unch":5,"block":1,"warp":0,"site":7,"mask":"\\u0030x5","global":"0x1000","stride":4}',
    '{"launch":5,"block":1,"warp":0,"site":7,"mask":"0x5","global":"0x1000","stride":4,"value":null,"type":null}',
    '{"a":{"type":"end","mask":[{},[],"]}\\"\\\\"]},"launch":5,"block":1,"warp":0,"site":7,"mask":"0x5","\u00e9":true,'
    '"global":"0x1000","stride":4,"globally":-1.5e-3,"' + "k" * 200 + '":false}',
])
def test_any_spelling_of_a_record(spelling):
    assert read(START + spelling + "\n" + END) == read(START + RECORD + END)


@pytest.mark.parametrize("save", [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: b"\n" * 5000 + text.replace(b"\n", b"\n \t\r\n\n"),
    lambda text: text.rstrip(),
    lambda text: text.replace(b'"store"', b'"STORE"').replace(b'"header"', b'"Header"'),
    lambda text: b"".join(json.dumps(line, sort_keys=True).encode() + b"\n" for line in parse(text.decode())),
    gzip.compress,
    lambda text: gzip.compress(text[:100]) + gzip.compress(text[100:]),
    lambda text: lzma.compress(b"\xef\xbb\xbf" + text),
], ids=["crlf", "bom", "blank", "no-newline", "case", "sorted", "gzip", "gzip-members", "xz-bom"])
def test_a_file_as_people_save_it(save, tmp_path):
    text = (START + RECORD + END).encode()
    (tmp_path / "trace").write_bytes(save(text))
    assert dump(tmp_path / "trace") == read(save(text)) == read(text)
    assert records(read(text))[0]["global"] == [0x1000, 0x1008]


@pytest.mark.parametrize("old, new, cause", [
    ('"site":7', '"site":8', "unknown site 8"),
    ('"launch":5', '"launch":0', "unknown launch 0"),
    ('"block":1', '"block":2', "block 2 is outside the grid"),
    ('"warp":0', '"warp":2', "outside the block"),
    ('"warp":0', '"warp":256', '"warp" is 256'),
    ('"0x5"', '"0x0"', '"mask" must name'),
    ('"0x5"', '"0x100000001"', '"mask" must name'),
    ('"0x1000","stride":4', '["0x1"]', "lists 1 entries, but the mask has 2 lanes"),
    ('"0x1000","stride":4', str([1] * 300), "lists over 32 entries"),
    ('"0x1000"', '["0x1","0x2"]', '"stride" needs'),
    ('"0x1000"', '"0x10000000000000000"', '"global" must be'),
    ('"0x1000"', '"1000h"', '"global" must be'),
    ('"0x1000"', '1e18', '"global" must be'),
    ('"block":1', '"block":1.5', '"block" must be'),
    ('"block":1', '"block":-1', '"block" must be'),
    ('"block":1', '"block":01', "not a whole JSON object"),
    ('"warp":0,', '', 'needs "warp"'),
    ('"stride":4', '"site":7', '"site" is given twice'),
    ('"stride":4', '"shared":4', "only one of"),
    ('"stride":4', '"agree":1', '"agree" must be true or false'),
    (',"global":"0x1000","stride":4', '', "needs an address"),
    ('4}', '4', "not a whole JSON object"),
    ('4}', '4,}', "not a whole JSON object"),
    ('4}', '4}{}', "more follows"),
    ('4}', '4,"x":"\0"}', "not a whole JSON object"),
    (RECORD[:-1], '[1]', "one JSON object"),
    (RECORD[:-1], '{"type":"warp_drive"}', 'unknown "type" "warp_drive"'),
    (RECORD[:-1], '{"type":"site","id":8,"op":"teleport"}', 'unknown "op" "teleport"'),
    (RECORD[:-1], '{"type":"site","id":7,"op":"exit"}', "site 7 is defined twice"),
    (RECORD[:-1], '{"type":"site","id":8,"op":"exit","stack":[{}]}', "each frame"),
    (RECORD[:-1], '{"type":"launch","id":5,"grid":[1],"block":[1]}', "launch 5 is defined twice"),
    (RECORD[:-1], '{"type":"launch","id":6,"block":[1]}', 'needs "grid"'),
    (RECORD[:-1], '{"type":"launch","id":6,"grid":[1,1,1,1],"block":[1]}', "up to three"),
    (RECORD[:-1], '{"type":"launch_end","id":6}', "unknown launch 6"),
    (RECORD[:-1], '{"type":"stream","id":1,"blocking":"yes"}', "true or false"),
    (RECORD[:-1], HEADER[:-1], "a second header"),
])
def test_a_bad_line_is_an_error_with_its_number(old, new, cause):
    assert old in RECORD
    message = failure(START + "\n" + RECORD.replace(old, new) + RECORD + END)
    assert "standard input:5: " in message and cause in message


def test_line_numbers_hold_across_batches():
    assert ":60004: unknown site 9" in failure(START + (RECORD + "\r\n") * 30000 + RECORD.replace(":7", ":9") + END)


@pytest.mark.parametrize("text, cause", [
    (b"", "is empty"),
    (b"\n\n", "only blank lines"),
    (b"\x7fELF\2\1\1\0\0", "not a trace"),
    (b'{\n  "findings": []\n}\n', "not a trace"),
    (RECORD, "not a trace"),
    (HEADER.replace("fencepost", "other"), "not a fencepost trace"),
    (HEADER.replace('"version":1', '"version":3'), "format version 3"),
    ((START + END).encode("utf-16"), "UTF-16"),
    ((START + END).encode("utf-16-le"), "UTF-16"),
    ((START + END).replace("\n", "\r"), "LF or CRLF"),
    ((START + END) * 2, ':6: the trace goes on after its "end"'),
    (START + END[:29] + RECORD, "a launch that has ended"),
])
def test_a_file_of_another_kind_is_named(text, cause):
    assert cause in failure(text)


def test_text_cut_anywhere_keeps_its_whole_lines():
    text = START + RECORD * 2 + END
    for size in range(len(HEADER), len(text) - 1, 7):
        lines = read(text[:size], status=3)
        assert len(records(lines)) == text[:size].count('"stride":4}') and not events(lines, "end")


def zstd(text):
    return subprocess.run(["zstd", "-c"], input=text, capture_output=True, check=True).stdout


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstd])
def test_a_cut_frame_is_a_cut_trace_with_its_findings(compress, program, tmp_path):
    if compress is zstd:
        program("zstd")
    t = Trace()
    t.launch(grid=2)
    for block in range(2):
        t.store(10 + block, DATA, block=block)
    for i in range(8000):
        t.load(12, DATA + 0x1000 + i * i % 7919 * 4)
    whole = compress(t.text().encode())
    for size in len(whole) * 3 // 4, len(whole) - 1:
        (tmp_path / "cut").write_bytes(whole[:size])
        outcome = run("analyze", tmp_path / "cut", status=1)
        assert len(outcome.json["findings"]) == 1 and "compressed data stops" in outcome.stderr
        run("analyze", "--fail-on", "never", tmp_path / "cut", status=3)


def test_damaged_compressed_data_is_an_error():
    damaged = bytearray(lzma.compress((START + RECORD * 50 + END).encode()))
    damaged[len(damaged) // 2] ^= 0x10
    assert "cannot read it" in failure(bytes(damaged))
    stored = gzip.compress((START + RECORD + END).encode(), compresslevel=0)
    assert "gzip checksum" in failure(stored.replace(b"0x1000", b"0x3000"))


def test_the_example_in_the_manual():
    example = (ROOT / "docs" / "jsonl.md").read_text().split("```json\n")[1].split("```")[0]
    (finding,) = run("analyze", "-", stdin=example.encode(), status=1).json["findings"]
    assert finding["kind"] == "unsynchronized"
