"""Text from a trace stays text, and a path in it reaches no file outside the source root."""
import os
import re

import pytest

from helpers.command import run
from hostile import CONTROLS, MARKUP, save_hostile
from reports import racy, report_of

UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_json_keeps_the_text_and_is_valid_utf8(folder):
    path = save_hostile(folder.path)
    kernel = report_of("analyze", path)["findings"][0]["kernel"]
    assert re.fullmatch(re.escape(MARKUP + CONTROLS) + "\ufffd+é", kernel)
    assert run("analyze", "--format", "sarif", path).json["runs"][0]["results"]
    assert run("info", "--format", "json", path).json["launches"][0]["kernel"] == kernel


def test_terminals_and_html_get_no_control_characters(folder):
    path = save_hostile(folder.path)
    report = folder.analyze(path)
    for arguments in [("analyze", "--format", "text", path), ("analyze", "--format", "html", path), ("info", path),
                      ("explain", path, report["findings"][0]["fingerprint"]),
                      ("explain", path, report["kept"][0]["fingerprint"]),
                      ("diff", "--format", "text", folder.saved(racy()), folder.saved(path))]:
        outcome = run(*arguments, cwd=folder.path)
        assert "\\x1b[2J\\x0d\\x0a" in outcome.stdout and not UNSAFE.search(outcome.stdout + outcome.stderr)
        assert ("quoted" in outcome.stdout) == (arguments[0] != "info")
        assert ("<img" in outcome.stdout) == ("html" not in arguments)
    assert not UNSAFE.search(run("analyze", "\x1b[2J", status=2).stderr)


def test_a_symbol_that_expands_without_bound_is_left_mangled(folder):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    bomb = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    for symbol in (bomb, "_Z1f" + "P" * 8000 + "i", "_Z1f" + "1AI" * 2600):
        assert run("analyze", folder.trace(racy(symbol)), timeout=60).json["findings"][0]["kernel"] == symbol
    assert folder.analyze(racy("_Z1f" + "4Tile" * 400))["findings"][0]["kernel"].startswith("f(Tile, Tile")


@pytest.fixture
def root(folder):
    root = folder.path / "root"
    for directory in (root / "src", folder.path / "root-twin"):
        directory.mkdir(parents=True)
    for secret in (folder.path / "secret.cu", folder.path / "root-twin/secret.cu", root / "id_rsa"):
        secret.write_text("SECRET\n" * 30)
    (root / "src/ours.cu").write_bytes(b"\xef\xbb\xbf" + b"\tOURS\r\n" * 30)
    (root / "link.cu").symlink_to(folder.path / "secret.cu")
    (root / "up").symlink_to(folder.path)
    os.mkfifo(root / "pipe.cu")
    return root


@pytest.mark.parametrize("file", ["../secret.cu", "{}/secret.cu", "src/../../secret.cu", "link.cu", "up/secret.cu",
                                  "{}/root-twin/secret.cu", "{}/root/../secret.cu", "pipe.cu", "src", "/dev/zero"])
def test_nothing_outside_the_root_is_quoted(folder, root, file):
    path = folder.trace(racy(file=file.format(folder.path)))
    for format in ("text", "html"):
        for options in (["--source-root", root], []):
            assert "SECRET" not in run("analyze", "--format", format, path, *options, cwd=root, status=1).stdout


@pytest.mark.parametrize("file", ["src/ours.cu", "{}/root/src/ours.cu", "/elsewhere/checkout/src/ours.cu"])
def test_files_inside_it_are(folder, root, file):
    trace = racy(file=file.format(folder.path), write=1)
    assert ">    1 |     OURS\n" in folder.text(trace, "--source-root", root)
    assert ">   20 |     OURS\n" in folder.text(trace, cwd=root)


def test_by_default_only_source_code_is_quoted(folder, root):
    assert "SECRET" not in folder.text(racy(file="id_rsa"), cwd=root)
    assert "SECRET" in folder.text(racy(file="id_rsa"), "--source-root", root)
