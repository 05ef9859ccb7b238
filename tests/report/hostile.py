"""A trace in which every string is trouble."""
import pathlib

from helpers.traces import DATA, Trace
from reports import add_race

MARKUP = "</script></title><img src=x onerror=\"document.title='hit'\">'&amp;%s%n"
CONTROLS = "\x1b[2J\r\n\x07\x7f\x9b\u202e"
INVALID = b"\xff\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82"


def save_hostile(folder: pathlib.Path) -> pathlib.Path:
    """Also saves the source file that it names."""
    text = f"{MARKUP}{CONTROLS}@é"
    name = "<b>'\"\x1b.cu"
    (folder / name).write_bytes((f"quoted{MARKUP}\x1b[2J\x9b".encode() + INVALID + b"\n") * 30)
    trace = Trace(name, device=text)
    trace.alloc(DATA, name=text)
    trace.launch(text, grid=2)
    add_race(trace, opcode=text)
    trace.fence(11, opcode=text)
    trace.record("unsupported", 12, opcode=text, stack=[{"file": text, "line": 1}])
    trace.store(13, 8, opcode=text, stack=[])
    trace.end_launch(error=text)
    trace.launch(text, untraced=text)
    path = folder / "<i>\x1b.jsonl"
    path.write_bytes(trace.text().encode().replace(b"@", INVALID))
    return path
