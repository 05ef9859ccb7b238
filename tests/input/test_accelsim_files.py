"""Accel-Sim lists, folders and .tracez files, and files that are damaged or missing."""
import lzma
import struct
import subprocess

import pytest

from helpers.command import run
from helpers.jsonl import dump, events, records
from helpers.sass import DATA, Kernel


def writer(number=1, **settings):
    kernel = Kernel(grid=2, name=f"k{number}", kernel_id=number, **settings)
    for block in range(2):
        kernel.add("STG.E", DATA + 128 * block, block=block)
    return kernel


def kernels(path, status=0):
    return [launch["kernel"] for launch in events(dump(path, status=status), "launch")]


def test_a_list_gives_launches_and_copies_in_order(tmp_path):
    writer(1, cuda_stream_id=7).save(tmp_path / "kernel-1.traceg")
    (tmp_path / "kernel-2.traceg.xz").write_bytes(lzma.compress(writer(2, cuda_stream_id=8).grouped().encode()))
    writer(3).save(tmp_path / "kernel-3.trace")
    (tmp_path / "kernelslist.g").write_text(
        f"cudaMalloc,{DATA:#x},4096\nMemcpyHtoD,{DATA:#018x},256\n\nkernel-1.traceg\nMemcpyHtoD,{DATA:#x},8,fork.bin\n"
        "cudaFree,0x1\nkernel-2.traceg\nkernel-3.trace.xz")
    lines = dump(tmp_path / "kernelslist.g")
    assert [line["type"] for line in events(lines) if line["type"] not in ("device_sync", "launch_end")] == [
        "header", "alloc", "copy", "launch", "copy", "launch", "launch", "end"]
    assert [(copy["dst"], copy["size"]) for copy in events(lines, "copy")] == [(hex(DATA), 256), (hex(DATA), 8)]
    assert lines[0]["unordered"] and dump(tmp_path) == lines
    findings = run("analyze", tmp_path).json["findings"]
    assert {finding["kind"] for finding in findings} <= {"undecided"}


def test_a_folder_is_read_once_in_its_best_form(tmp_path):
    assert "not of Accel-Sim traces" in run("analyze", tmp_path, status=2).stderr
    for number in 2, 10:
        for suffix in "trace", "traceg":
            writer(number).save(tmp_path / f"kernel-{number}.{suffix}")
    assert kernels(tmp_path) == ["k2", "k10"]
    (tmp_path / "kernelslist").write_text("kernel-10.trace\n")
    assert kernels(tmp_path, 3) == ["k10"]
    (tmp_path / "kernelslist.g").write_text("kernel-2.traceg\n")
    assert kernels(tmp_path, 3) == ["k2"]


@pytest.mark.parametrize("name", ["run,2/kernel-2.traceg", "run,2.traceg", "MemcpyHtoD_runs/kernel-2.traceg",
                                  "a,b/kernel-2"])
def test_a_listed_path_may_hold_a_comma(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    writer(1).save(tmp_path / "kernel-1.traceg")
    (tmp_path / name).write_text(writer(2).grouped())
    (tmp_path / "kernelslist.g").write_text(f"kernel-1.traceg\ncudaFree,0x10\n{name}\n")
    assert kernels(tmp_path) == ["k1", "k2"]


def test_a_kernel_file_that_the_list_leaves_out_is_never_clean(tmp_path):
    for name in "kernel-1-ctx_0xa.traceg", "kernel-1-ctx_0xa.trace", "kernel-1-ctx_0xb.traceg":
        writer().save(tmp_path / name)
    for name in "kernelslist.g", "chosen.list":
        (tmp_path / name).write_text("kernel-1-ctx_0xa.traceg\n")
    assert "kernel-1-ctx_0xb.traceg was not read" in run("analyze", tmp_path, status=3).stderr
    run("analyze", tmp_path / "kernelslist.g", status=0)
    writer(2).save(tmp_path / "kernel-2-ctx_0xa.traceg")
    assert "kernel-2-ctx_0xa.traceg was not read" in run("analyze", "kernelslist.g", cwd=tmp_path, status=3).stderr
    run("analyze", tmp_path / "chosen.list", status=0)


def test_each_context_has_its_own_default_stream(tmp_path):
    for name, context in ("kernelslist.g", "0xa0"), ("kernelslist_ctx_0xb0.g", "0xb0"):
        writer().save(tmp_path / f"kernel-1-ctx_{context}.traceg")
        (tmp_path / name).write_text(f"kernel-1-ctx_{context}.traceg\n")
    assert [(launch["id"], launch["stream"]) for launch in events(dump(tmp_path), "launch")] == [(1, 0), (2, 0xB0)]
    run("analyze", tmp_path, status=0)


def test_a_context_listed_under_both_names_is_read_once(tmp_path):
    writer().save(tmp_path / "kernel-1-ctx_0xa0.traceg")
    for name in "kernelslist.g", "kernelslist_ctx_0xa0.g":
        (tmp_path / name).write_text("MemcpyHtoD,0x1000,4\nkernel-1-ctx_0xa0.traceg\n")
    assert kernels(tmp_path) == ["k1"] and len(events(dump(tmp_path), "copy")) == 1


@pytest.mark.parametrize("content, cause", [
    (None, "kernelslist.g:2: cannot open"), ("", "kernelslist.g:2: "), ("\n\n", "ends before any instruction"),
    (writer().head(), "ends before any instruction")])
def test_a_missing_or_empty_kernel_file_is_never_clean(content, cause, tmp_path):
    writer().save(tmp_path / "kernel-1.traceg")
    if content is not None:
        (tmp_path / "kernel-2.traceg").write_text(content)
    (tmp_path / "kernelslist.g").write_text("kernel-1.traceg\nkernel-2.traceg\n")
    for command in ["analyze"], ["stats"], ["convert", "-o", "-"]:
        message = run(*command, tmp_path, status=3).stderr
        assert cause in message and "kernel-2.traceg" in message
    (tmp_path / "kernel-1.traceg").unlink()
    assert "no kernel could be read" in run("analyze", tmp_path, status=2).stderr


def line_of(text, part):
    return text[:text.index(part)].count("\n") + 1


def test_an_unknown_opcode_is_never_clean(tmp_path):
    kernel = writer()
    kernel.add("TELEPORT.E", DATA)
    path = kernel.save(tmp_path / "kernel-1.traceg")
    expected = f"{path}:{line_of(path.read_text(), 'TELEPORT')}: unknown opcode TELEPORT.E"
    assert expected in run("analyze", path, status=3).stderr


@pytest.mark.parametrize("old, new, cause", [
    ("4 1 0x7f0000000000 4 0", "4 2 0x7f0000000000 4 0", "too few for the mask"),
    ("4 1 0x7f0000000000", "4 1 0x7f00000g0000", "addresses are malformed"),
    ("4 1 0x7f0000000000", "4 3 0x7f0000000000", "address mode"),
    ("0000 ffffffff 0 STG", "0000 fffffffg 0 STG", "PC and mask"),
    ("0000 ffffffff 0 STG", "0000 ffffffff 1 STG", "destination registers"),
    ("0000 ffffffff 0 STG", "1 2 3 4 5 6 7 8 0000 ffffffff 0 STG", "no known layout"),
    ("STG.E 0 4", "STG.E 2 R1 4", "source registers"),
    ("STG.E", "stg.e", "no opcode"),
    ("thread block = 1,0,0", "thread block = 1,1,0", "outside the grid"),
    ("thread block = 1,0,0", "thread block = 1,0", "bad or misplaced setting"),
    ("warp = 1", "warp = 2", "outside a block"),
    ("warp = 1", "warp = 0", "appears twice"),
    ("#END_TB", "#BEGIN_TB", "has no #END_TB"),
    ("-grid dim = (2,1,1)", "-grid dim = (2,1)", "cannot read the value"),
    ("insts = 1", "-kernel name = other", "a file holds one kernel"),
])
def test_a_malformed_line_is_an_error_with_its_number(old, new, cause, tmp_path):
    text, path = writer().grouped(), tmp_path / "kernel-1.traceg"
    path.write_text(text.replace(old, new, 1))
    message = run("analyze", path, status=2).stderr
    assert f"{path}:{line_of(text, old)}: " in message and cause in message


def test_a_malformed_list_is_an_error_with_its_number(tmp_path):
    (tmp_path / "kernelslist").write_text("MemcpyHtoD,0x10,4\nMemcpyHtoD,0x10\n")
    assert "kernelslist:2: malformed line" in run("analyze", tmp_path, status=2).stderr


def test_a_wrong_instruction_count_is_never_clean():
    text = writer().grouped().replace("insts = 2", "insts = 3", 1).encode()
    assert "declares 3 instructions and has 2" in run("analyze", "-", stdin=text, status=3).stderr


@pytest.mark.parametrize("layout", [Kernel.raw, Kernel.grouped])
def test_a_file_cut_anywhere_is_never_clean(layout):
    text = layout(writer()).encode()
    body = len(writer().head())
    for size in range(body - 30, text.rindex(b"EXIT") + 6, 5):
        outcome = run("analyze", "-", stdin=text[:size])
        assert outcome.status == 3 or (outcome.status == 2 and size < body + 70), size


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, lambda text: text.rstrip(),
    lambda text: "\n" + text.replace("\n", "\n \n"), lambda text: text.replace(" \n", "\n").replace(" 0 ", "\t0  "),
], ids=["crlf", "bom", "no-newline", "blank", "tabs"])
@pytest.mark.parametrize("layout", [Kernel.raw, Kernel.grouped])
def test_files_as_people_save_them(save, layout, tmp_path):
    def read(change):
        (tmp_path / "kernel-1.traceg").write_bytes(change(layout(writer())).encode())
        (tmp_path / "kernelslist.g").write_bytes(change("MemcpyHtoD,0x10,44\nkernel-1.traceg\n").encode())
        return dump(tmp_path / "kernelslist.g")
    assert read(save) == read(str) and len(records(read(str))) == 6


def tracez(kernel, compress, dictionary):
    data = kernel.head().encode() + b"\0" + struct.pack("<II", len(dictionary), 2) + dictionary
    index = struct.pack("<I", len(kernel.blocks()))
    for block, warps in kernel.blocks().items():
        index += struct.pack("<11I", block, *[0] * 9, len(warps))
        for lines in warps.values():
            chunks = [lines[i:i + 2] for i in range(0, len(lines), 2)]
            index += struct.pack(f"<IIQ{len(chunks)}I", len(lines), len(chunks), len(data), *map(len, chunks))
            data += struct.pack("<II", len(lines), len(chunks))
            for frame in [compress("\n".join(chunk).encode()) for chunk in chunks]:
                data += struct.pack("<I", len(frame)) + frame
    return data + index + struct.pack("<Q", len(data))


@pytest.mark.parametrize("has_dictionary", [False, True])
def test_tracez_reads_as_its_text(has_dictionary, program, tmp_path):
    kernel, path = writer(version=6), tmp_path / "kernel-1.tracez"
    for i in range(4):
        kernel.add("LDG.E", DATA + 4096 * i, warp=1)
    dictionary = kernel.raw().encode() if has_dictionary else b""
    (tmp_path / "dictionary").write_bytes(dictionary)
    command = [program("zstd"), "-c", *(["-D", tmp_path / "dictionary"] if has_dictionary else [])]
    whole = tracez(kernel, lambda text: subprocess.run(command, input=text, capture_output=True).stdout, dictionary)
    path.write_bytes(whole)
    assert dump(tmp_path) == dump("-", stdin=kernel.grouped().encode())
    assert "from a pipe" in run("analyze", "-", stdin=whole, status=2).stderr
    for size in range(20, len(whole), 37):
        path.write_bytes(whole[:size])
        assert run("analyze", path).status in (2, 3)


def test_other_line_ends_and_encodings_are_named():
    text = writer().grouped()
    for data, cause in (text.replace("\n", "\r").encode(), "CR alone"), (text.encode("utf-16"), "UTF-16"):
        assert cause in run("analyze", "-", stdin=data, status=2).stderr
