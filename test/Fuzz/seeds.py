"""The valid files from which each reader's fuzzing starts."""

import json
import re
import struct
from pathlib import Path

TESTS = Path(__file__).parents[1]
STORED = TESTS / "Stored" / "Inputs"


def npy_seeds():
    empty = (1, "<f2", True, (3037000499, 1, 3037000499, 0))
    for version, descr, order, shape in [
        empty,
        (1, "<f4", False, (2, 3)),
        (2, ">i8", True, (3, 1)),
        (3, "|b1", False, (24,)),
    ]:
        header = repr({"descr": descr, "fortran_order": order, "shape": shape}).encode()
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        yield b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(range(24 * all(shape)))


def safetensors_seeds():
    entries = {
        "__metadata__": {"format": "pt"},
        "a": {"dtype": "BF16", "shape": [2, 3], "data_offsets": [0, 12]},
        "b": {"dtype": "F8_E4M3", "shape": [], "data_offsets": [12, 13]},
        "c": {"dtype": "I64", "shape": [0, 2**59], "data_offsets": [13, 13]},
    }
    header = json.dumps(entries).encode()
    yield struct.pack("<Q", len(header)) + header + bytes(range(13))


def library_seeds():
    return (path.read_bytes() for path in sorted(STORED.glob("*.so")))


def each_opcode_once(kernel):
    lines = {}
    for line in kernel.splitlines():
        opcode = re.match(rb"\s+(?:@\S+ )?([a-z]\S*)", line)
        lines.setdefault(opcode[1] if opcode else len(lines), line)
    return b"\n".join(lines.values())


def ptx_seeds():
    """Short modules, since the parser's time grows with the text: the stored kernels, and the unit tests' bodies."""
    for library in library_seeds():
        if ptx := re.search(rb"\.version [^\0]*", library):
            start, *kernels = ptx[0].split(b".visible .entry")
            yield from (start + b".visible .entry" + each_opcode_once(kernel) for kernel in kernels)
    tests = b"".join(path.read_bytes() for path in sorted((TESTS / "unit" / "Simulator").glob("*.cpp")))
    start, *bodies = re.findall(rb'(?s)R"\((.*?)\)"', tests)
    instructions = re.findall(rb'"([a-z]\w*\.[\w.:]+ [^"]*?);?"', tests)
    bodies += [b";\n".join(instructions[first : first + 8]) + b";" for first in range(0, len(instructions), 8)]
    yield from (start + body + b"\n}" for body in bodies)


READERS = {"npy": npy_seeds, "safetensors": safetensors_seeds, "library": library_seeds, "ptx": ptx_seeds}
