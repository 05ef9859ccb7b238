"""A file is quoted only with good evidence that it is the one that was recorded."""
import pytest

from edits import stores

LINE = "out[0] = 1;"


def text_for(folder, recorded, saved_as, content=LINE, hashed=False, options=()):
    project = folder.path / "project"
    (project / saved_as).parent.mkdir(parents=True)
    (project / saved_as).write_bytes(f"// first\n{content}\n".encode())
    return folder.text(stores({2: LINE}, [2], recorded, hashed=hashed), *options, cwd=project)


@pytest.mark.parametrize("recorded, saved_as", [
    ("k.cu", "k.cu"), ("/ci/42/src/k.cu", "src/k.cu"), ("/ci/project/k.cu", "k.cu")])
def test_a_path_may_be_evidence_enough(folder, recorded, saved_as):
    text = text_for(folder, recorded, saved_as)
    assert f">    2 | {LINE}" in text and f"\n{saved_as}:2: error" in text


@pytest.mark.parametrize("recorded, saved_as, options", [
    ("/other/k.cu", "k.cu", []), ("/venv/site-packages/engine/config.py", "config.py", []),
    ("/venv/site-packages/engine/config.py", "engine/config.py", ["--source-root", "."])])
def test_a_name_alone_is_not(folder, recorded, saved_as, options):
    text = text_for(folder, recorded, saved_as, "SECRET = 1", options=options)
    assert "SECRET" not in text and f"\n{recorded}:2: error" in text and text.count("the file was not found") == 1


@pytest.mark.parametrize("content", [LINE, f"\t{LINE}  \r"])
def test_the_lines_text_is(folder, content):
    assert LINE in text_for(folder, "/other/k.cu", "k.cu", content, hashed=True)


def test_a_line_that_has_changed_is_not_quoted(folder):
    text = text_for(folder, "k.cu", "k.cu", "int other;", hashed=True)
    assert "int other" not in text and "the file has changed since the trace was recorded" in text
