"""The rewritten PTX assembles, and leaves no instruction uncovered."""
import collections
import concurrent.futures
import json
import os
import pathlib
import re
import subprocess

import pytest

from helpers.command import BUILD, FIXTURES, ROOT, run
from programs import HERE, TOOLKIT, nvcc, tool

KERNELS = HERE / "kernels"
# Written apart from the rewriter's own tables.
NEEDS_A_SITE = re.compile(r"(ld|ldu|st|atom|red|membar|fence|bar|barrier|mbarrier|cp|ldmatrix|stmatrix|shfl|vote|match|"
                          r"redux|elect|wgmma|tex|suld|sust|exit)\b(?!.*\.(param|local|const)\b)(?!\.fence)")


class Rewritten:
    def __init__(self, folder, *images, virtual_sm=90, sm=90):
        folder.mkdir(exist_ok=True)
        command = [BUILD / "tests" / "tracer" / "rewrite", str(virtual_sm), str(sm), folder, *images]
        lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
        self.sites = [line for line in lines if "op" in line and line["op"] != "internal"]
        self.kernels = {line["kernel"]: line for line in lines if "kernel" in line}

    def assemble(self, arch, limit=255):
        """The registers of each kernel."""
        registers = []
        for kernel in self.kernels.values():
            path = pathlib.Path(kernel["path"])
            path.write_text(path.read_text().replace("\n.maxnreg 255\n", f"\n.maxnreg {limit}\n"))
            done = subprocess.run([tool("ptxas"), "-v", f"-arch={arch}", kernel["path"], "-o", os.devnull],
                                  capture_output=True, text=True)
            assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
            registers.append(int(re.search(r"Used (\d+) registers", done.stderr)[1]))
        return registers

    def check_covers(self, ptx):
        text = re.sub(r"//.*", "", ptx.read_text())
        wanted = collections.Counter(opcode for opcode in re.findall(r"(?<![\w.%$])([a-z][\w.:]*)[\s;]", text)
                                     if NEEDS_A_SITE.match(opcode))
        assert wanted and not wanted - collections.Counter(site["opcode"] for site in self.sites)
        texts = [pathlib.Path(kernel["path"]).read_text() for kernel in self.kernels.values()]
        assert sum(text.count("call __fp_log") for text in texts) >= sum(wanted.values())


@pytest.mark.parametrize("name", ["forms.ptx", "blackwell.ptx"])
def test_each_form_of_instruction(tmp_path, name):
    noted = re.findall(r"// => (.*)", (KERNELS / name).read_text())
    sites = Rewritten(tmp_path, KERNELS / name).sites
    described = [" ".join(str(site[key]) for key in ("op", "size", "order", "scope") if site[key]) for site in sites]
    assert described == ", ".join([*noted, "exit"]).split(", ")


def test_the_details_of_sites(tmp_path):
    sites = Rewritten(tmp_path, KERNELS / "forms.ptx").sites
    assert [(site["op"], site["pending"]) for site in sites if site["pending"]] == [("bulk_wait", 1)]
    assert [site["opcode"] for site in sites if site["counts"]] == ["cp.async.mbarrier.arrive.noinc.shared.b64"]
    assert [(site["size"], site["used_bytes"]) for site in sites if site["used_bytes"]] == [(16, 0xfff)]
    assert {("ld.const.u32", ".constant"), ("bar.sync", ".aligned"), ("cp.async.bulk.wait_group.read", ".reads"),
            ("mbarrier.arrive_drop.shared.b64", ".shared.drop"), ("fence.mbarrier_init.release.cluster", ".restricted"),
            ("fence.proxy.async.shared::cta", ".shared"), ("fence.proxy.alias", ".alias"), ("membar.gl", ""),
            ("ld.acquire.cluster.shared::cluster.u64", ".shared.cluster"),
            ("fence.proxy.tensormap::generic.acquire.gpu", ".tensormap")
            } <= {(site["opcode"], site["modifiers"]) for site in sites}


@pytest.mark.parametrize("name, arch", [("forms.ptx", "sm_90a"), ("blackwell.ptx", "sm_100a")])
def test_each_form_assembles(toolkit, tmp_path, name, arch):
    assert Rewritten(tmp_path, KERNELS / name).assemble(arch)


def test_line_ends_and_comments_do_not_matter(tmp_path):
    text = (KERNELS / "forms.ptx").read_text()
    commentless = re.sub(r"//.*", "", text).replace(", ", " /* ; } */ ,\n").replace("\n", "\r\n").strip()
    (tmp_path / "other.ptx").write_bytes(commentless.encode())
    assert Rewritten(tmp_path, tmp_path / "other.ptx").sites == Rewritten(tmp_path, KERNELS / "forms.ptx").sites


def fixture_ptx(source):
    return nvcc(source, "-ptx", "-lineinfo", "-arch=compute_90", suffix=".ptx")


def test_every_fixture(toolkit, tmp_path):
    """Its sites are also those that the recording made on a GPU has."""
    def check(source):
        ptx = fixture_ptx(source)
        rewritten = Rewritten(tmp_path / source.stem, ptx)
        rewritten.check_covers(ptx)
        assert rewritten.assemble("sm_90")
        recording = max(source.parent.glob(f"{source.stem}.*zst"))
        lines = map(json.loads, run("convert", recording, "-o", "-").stdout.splitlines())
        assert kinds(rewritten.sites) == kinds(line for line in lines if line.get("type") == "site"), source

    def kinds(sites):
        return {(site["op"], site.get("size", 0), site.get("scope", "")) for site in sites if site["op"] != "copy_read"}

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        assert len(list(pool.map(check, [*FIXTURES.glob("race/*.cu"), *FIXTURES.glob("scope/*.cu")]))) > 50


def test_the_workloads(toolkit, shared, tmp_path):
    ptx = fixture_ptx(shared / "workloads" / "workloads.cu")
    rewritten = Rewritten(tmp_path, ptx)
    rewritten.check_covers(ptx)
    assert max(rewritten.assemble("sm_90", 32)) <= 32
    assert not [site for site in rewritten.sites if site["op"] == "unsupported"]
    polling = {re.search("locks|DeviceScanKernel|Onesweep|$", site["function"])[0]
               for site in rewritten.sites if site["polls"]}
    assert polling == {"locks", "DeviceScanKernel", "Onesweep"}


@pytest.mark.parametrize("name", ["softmax", "matmul", "matmul_tma"])
def test_tritons_kernels_from_ptx_and_from_cubins(toolkit, shared, tmp_path, name):
    ptx = shared / "workloads" / "ptx" / f"triton_{name}.ptx"
    subprocess.run([tool("ptxas"), "-arch=sm_90a", "-lineinfo", ptx, "-o", tmp_path / "k.cubin"], check=True)
    from_text, from_cubin = Rewritten(tmp_path / "text", ptx), Rewritten(tmp_path / "cubin", tmp_path / "k.cubin")
    from_cubin.check_covers(ptx)
    assert from_text.assemble("sm_90a") and from_cubin.assemble("sm_90a")
    assert from_cubin.sites == from_text.sites


@pytest.mark.parametrize("sm", [75, 80, 86, 89, 90, 100, 120])
def test_each_architecture(toolkit, tmp_path, sm):
    ptx = nvcc(KERNELS / "variables.cu", "-ptx", "-G", "-arch=compute_75", suffix=".ptx")
    (tmp_path / "k.ptx").write_text(ptx.read_text().replace(".target sm_75", f".target sm_{sm}"))
    assert max(Rewritten(tmp_path, tmp_path / "k.ptx").assemble(f"sm_{sm}", 32)) <= 32


def test_old_ptx_is_raised_to_what_the_probe_needs(toolkit, tmp_path):
    (tmp_path / "old.ptx").write_text(""".version 4.3 .target sm_52 .address_size 64
        .entry old(.param .u64 p) { .reg .b64 a; .reg .b32 v; .reg .pred q; ld.param.u64 a, [p];
        spin: atom.cas.b32 v, [a], 0, 1; setp.ne.u32 q, v, 0; @q bra spin; membar.gl; st.volatile.u32 [a], v; }""")
    rewritten = Rewritten(tmp_path, tmp_path / "old.ptx")
    assert pathlib.Path(rewritten.kernels["old"]["path"]).read_text().startswith(".version 6.3\n.target sm_70\n")
    assert rewritten.assemble("sm_75") and rewritten.sites[0]["polls"]


@pytest.mark.parametrize("options, method", [
    ("-fatbin -arch=compute_90 -compress-mode=size", 0x8000), ("-fatbin -arch=compute_90 -compress-mode=speed", 0x2000),
    ("-fatbin -arch=sm_90 -compress-mode=none", 0), ("-fatbin -arch=compute_90 -code=sm_90", None),
    ("-cubin -arch=sm_90", None)], ids=["zstd", "lz4", "plain", "only a cubin", "cubin"])
def test_images(toolkit, tmp_path, options, method):
    source = KERNELS / "variables.cu"
    image = nvcc(source, "-lineinfo", *options.split())
    assert method is None or int.from_bytes(image.read_bytes()[56:64], "little") & 0xa000 == method
    read, expected = Rewritten(tmp_path / "image", image), Rewritten(tmp_path / "text", fixture_ptx(source))
    assert read.sites == expected.sites and read.assemble("sm_90")


def test_only_the_ptx_that_the_code_came_from_is_taken(toolkit, tmp_path):
    image = nvcc(KERNELS / "variables.cu", "-fatbin", "-gencode=arch=compute_80,code=compute_80",
                 "-gencode=arch=compute_90a,code=sm_90a", "-gencode=arch=compute_90,code=compute_90")
    assert not Rewritten(tmp_path, image).kernels
    assert not Rewritten(tmp_path, image, virtual_sm=86, sm=86).kernels
    for virtual_sm, sm in [(80, 86), (90, 120)]:
        kernel, _ = Rewritten(tmp_path, image, virtual_sm=virtual_sm, sm=sm).kernels.values()
        assert f".target sm_{virtual_sm}\n" in pathlib.Path(kernel["path"]).read_text()


def test_two_calls_of_one_inlined_function_stay_apart(toolkit, tmp_path):
    ptx = nvcc(FIXTURES / "race" / "block_reduce_temp_reuse.cu", "-ptx", "-lineinfo", "-arch=compute_90", "-DBUG")
    stacks = [site["stack"] for site in Rewritten(tmp_path, ptx).sites if "shared" in site["opcode"]]
    assert [stack[-1][1] for stack in stacks] == [10] * 4 + [14] * 4
    assert all(file.startswith("include/") for stack in stacks for file, _ in stack[:-1])


def kernel_with(tmp_path, body, before="", after=""):
    (tmp_path / "k.ptx").write_text(f""".version 8.0 .target sm_90 .address_size 64 {before}
        .entry k() {{ .reg .b64 a; .reg .b32 v, w, n; .reg .pred p, q; {body} }} {after}""")
    return Rewritten(tmp_path, tmp_path / "k.ptx")


@pytest.mark.parametrize("body, polls", [
    ("L: ld.volatile.u32 v, [a]; ld.volatile.u32 w, [a+4]; and.b32 n, v, 1; setp.eq.u32 p, n, 0; @p bra L;", [1, 0]),
    ("L: ld.volatile.u32 v, [a]; add.u32 w, w, v; add.u32 n, n, 1; setp.lt.u32 p, n, 9; @p bra L;", [0]),
    ("ld.volatile.u32 v, [a]; L: add.u32 n, n, 1; setp.lt.u32 p, n, v; @p bra L;", [0]),
    ("L: ld.relaxed.gpu.u32 v, [a]; setp.eq.u32 p, v, 0; vote.sync.any.pred q, p, -1; @!q ret; bra L;", [1]),
    ("L: atom.cas.b32 v, [a], 0, 1; setp.ne.u32 p, v, 0; @p bra M; mov.u32 n, 1;"
     "M: setp.eq.u32 q, n, 0; @q bra L;", [1]),
    ("L: M: ld.volatile.u32 v, [a]; add.u32 n, n, 1; setp.lt.u32 p, n, 9; @p bra M;"
     "setp.eq.u32 q, v, 0; @q bra L;", [0]),
    ("{ L: ld.volatile.u32 v, [a]; } { L: setp.eq.u32 p, v, 0; @p bra L; }", [0])],
    ids=["spin", "sum", "bound", "vote", "done flag", "inner loop", "scoped label"])
def test_polls(tmp_path, body, polls):
    assert [site["polls"] for site in kernel_with(tmp_path, body).sites if site["scope"]] == polls


@pytest.mark.parametrize("body, constant", [
    ("st.u32 [a], 7;", "7"), ("st.u16 [a], -1;", "ffff"), ("mov.b32 v, 0f3F800000; st.f32 [a], v;", "3f800000"),
    ("mov.b32 v, 1; @p mov.b32 v, 2; st.u32 [a], v;", None), ("mov.b64 {w, v}, 1; st.u32 [a], v;", None),
    ("mov.b32 v, 1; ld.param.v2.u32 {w, v}, [a]; st.u32 [a], v;", None), ("mov.b32 v, %tid.x; st.u32 [a], v;", None)])
def test_stores_of_constants(tmp_path, body, constant):
    assert kernel_with(tmp_path, body).sites[0].get("constant") == constant


def test_nothing_is_passed_over(tmp_path):
    assert [site["op"] for site in kernel_with(tmp_path, "novel.op.b32 v, [a];").sites] == ["unsupported", "exit"]


@pytest.mark.parametrize("before, body, why", [
    (".extern .func cudaLaunchDevice();", "call cudaLaunchDevice;", "calls cudaLaunchDevice"),
    (".global .texref picture;", "txq.width.b32 v, [picture];", "reference picture"),
    (".func f(); .func g() { call f; } .func f() { call g; }", "call g;", "recursive"),
    (".func f() { ret; }", "mov.u64 a, f;", "address of the function f"),
    ("", "shape: .callprototype _ (); call a, shape;", "function pointer")])
def test_refusals(tmp_path, before, body, why):
    assert why in kernel_with(tmp_path, body, before).kernels["k"]["refused"]


@pytest.mark.parametrize("written, named", [
    ("/usr/local/cuda-12.4/bin/../targets/x86_64-linux/include/cub/a.cuh", "include/cub/a.cuh"),
    ("/home/me/cuda/include/mine.h", "/home/me/cuda/include/mine.h"), ("include/mine.h", "./include/mine.h"),
    (r"/home/m\303\274/a b.cu", "/home/mü/a b.cu")])
def test_paths(tmp_path, written, named):
    rewritten = kernel_with(tmp_path, ".loc 1 5 0 membar.gl;", after=f'.file 1 "{written}"')
    assert rewritten.sites[0]["stack"] == [[named, 5]]


@pytest.mark.parametrize("size, fits", [(4352, True), (32752, True), (32760, False)])
def test_parameters_near_their_limit(toolkit, tmp_path, size, fits):
    (tmp_path / "k.ptx").write_text(f".version 8.{int(size > 4352)} .target sm_90 .address_size 64 "
                                    f".entry k(.param .align 8 .b8 p[{size}]) {{ ret; }}")
    rewritten = Rewritten(tmp_path, tmp_path / "k.ptx")
    assert rewritten.assemble("sm_90") if fits else "no room" in rewritten.kernels["k"]["refused"]


def unknown_calls(names):
    program = BUILD / "tests" / "tracer" / "call_kinds"
    return subprocess.check_output([program], input=" ".join(names), text=True).split()


def test_newer_calls_are_unknown():
    newer = ["cuLaunchKernelEx_v2", "cuMemcpyAsync_v7_ptsz", "cuGraphExecFrobnicate", "cuStreamWaitForever"]
    assert unknown_calls([*newer, "cuDeviceGetUuid_v9", "cuLaunchKernel_ptsz"]) == newer


def test_every_call_in_cuda_h_is_known(toolkit):
    includes = [f"-I{folder}" for folder in TOOLKIT["include"].split(";")]
    text = subprocess.check_output(["cc", "-E", "-D__CUDA_API_VERSION_INTERNAL", *includes, "-"],
                                   input="#include <cuda.h>", text=True)
    names = re.findall(r"CUresult\s+(cu\w+)\(", text)
    assert len(names) > 500 and unknown_calls(names) == []


def test_every_call_of_nvidias_driver_is_known():
    """FENCEPOST_LIBCUDA may name a copy, such as that in conda-forge's cuda-compat."""
    installed = re.findall(r"libcuda\.so\.1 .*=> (.*)", subprocess.getoutput("/sbin/ldconfig -p"))
    library = os.environ.get("FENCEPOST_LIBCUDA") or next(iter(installed), None)
    if not library:
        pytest.skip("needs NVIDIA's libcuda")
    exports = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    names = re.findall(r"(?m) (cu[A-Z]\w+)$", exports)
    assert len(names) > 500 and unknown_calls(names) == []


def test_the_drivers_interface_is_as_cuda_h_has_it(toolkit, tmp_path):
    header = (ROOT / "lib" / "tracer" / "preload" / "cuda_types.h").read_text()
    lines = [f"CONSTANT({name})" for name in re.findall(r"(?:^    |#define )(CU\w+) [=(]", header, re.M)]
    for fields, name in re.findall(r"^typedef (?:struct|union) \{\n(.*?)^\} (\w+);", header, re.M | re.S):
        outer = re.sub(r"\{[^{}]*\}", "", re.sub(r"\{[^{}]*\}", "", fields))
        lines += [f"FIELD({name}, {field})" for field in re.findall(r"(\w+)(?:\[\d+\])?[,;]", outer)]
        lines.append(f"SIZE({name})")
    (tmp_path / "list.h").write_text("\n".join(lines))
    includes = [f"-I{folder}" for folder in [ROOT, *TOOLKIT["include"].split(";")]]

    def printed(*flags):
        subprocess.run(["cc", "-w", *flags, *includes, f'-DLAYOUTS="{tmp_path}/list.h"',
                        HERE / "layouts.c", "-o", tmp_path / "layouts"], check=True)
        output = subprocess.check_output([tmp_path / "layouts"], text=True)
        # Of these only the first member is declared.
        return re.sub(r"(?m)(Event \d+) \d+$", r"\1", output).splitlines()

    assert len(lines) > 100 and printed() == printed("-DREAL")
