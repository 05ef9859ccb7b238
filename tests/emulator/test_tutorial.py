"""docs/tutorial.md shows what its commands print. With FENCEPOST_UPDATE_DOCS=1 this writes their output into it."""
import os
import re
import shutil
import subprocess

from helpers.command import BUILD, FENCEPOST, FIXTURES, ROOT

PAGE = ROOT / "docs" / "tutorial.md"


def test_the_output_is_what_the_commands_print(tmp_path):
    shutil.copytree(FIXTURES / "tutorial", tmp_path / "fixtures" / "tutorial")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "sum").symlink_to(BUILD / "sum")

    def session(block):
        shown = "```console\n"
        for command in re.findall(r"(?m)^\$ (.*)", block[1]):
            outcome = subprocess.run(["sh", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                     cwd=tmp_path, env={**os.environ, "PATH": f"{FENCEPOST.parent}:{os.defpath}"})
            shown += f"$ {command}\n{outcome.stdout}"
        return shown + "```"

    current = re.sub(r"(?s)```console\n(.*?)```", session, PAGE.read_text())
    assert re.findall(r"(?m)^exit (\d+)", current) == list("1000110")
    if os.environ.get("FENCEPOST_UPDATE_DOCS"):
        PAGE.write_text(current)
    assert PAGE.read_text() == current, "run this test with FENCEPOST_UPDATE_DOCS=1"


def test_the_code_is_from_the_example():
    sources = [path.read_text() for path in (FIXTURES / "tutorial").glob("*.cu")]
    quoted = re.findall(r"(?s)```cuda\n(.*?)```", PAGE.read_text())
    assert len(quoted) == 3 and all(any(code in source for source in sources) for code in quoted)


def test_the_readme_quotes_the_tutorial():
    readme, page = (ROOT / "README.md").read_text(), PAGE.read_text()
    lines = "".join(re.findall(r"(?s)```(?:cuda|text)\n(.*?)```", readme)).splitlines()
    assert len(lines) == 8 and set(lines) <= set(page.splitlines())
