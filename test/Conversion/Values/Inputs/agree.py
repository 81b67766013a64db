"""Checks that lowered code gives the reference interpreter's bits.

The test holds a function `main` whose tensor types may have capital letters for sizes. Each case
gives those letters values, and is run on random inputs by the CPU back end, with the sizes static
and with them dynamic. With dynamic sizes, the GPU back end's code is run on the simulator, and the
output of --train-to-linalg by stock MLIR.

A case may also have `groups=3+0+130`. Those are the elements of each `tensor<Gxi64>`, and give the
letters G and R their number and their sum.
"""

import argparse
import json
import math
import random
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FP8 = {"f8E4M3FN": "F8_E4M3", "f8E5M2": "F8_E5M2", "f8E8M0FNU": "F8_E8M0"}
DTYPES = {"i1": "BOOL"} | FP8
BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "bf16": 2, "f16": 2, "f32": 4, "f64": 8}
BYTES |= dict.fromkeys(FP8, 1)
INFINITY = {"bf16": 0x7F80, "f16": 0x7C00, "f32": 0x7F800000, "f64": 0x7FF << 52}
TENSOR = re.compile(r"tensor<((?:[A-Z0-9?]+x)*)(\w+)>")
# Random integers are below this, so that they index any table of as many rows.
INTEGER_LIMIT = 4

TO_LOOPS = [
    "--convert-tensor-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
]
TO_LLVM = [
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


@dataclass
class Tensor:
    shape: list[int]
    element: str
    bits: list[int]

    def __post_init__(self) -> None:
        # A NaN's sign and payload are no part of the contract (N1).
        if self.element in INFINITY:
            magnitude = (1 << (8 * BYTES[self.element] - 1)) - 1
            limit = INFINITY[self.element]
            self.bits = [magnitude if bits & magnitude > limit else bits for bits in self.bits]

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"

    @property
    def data(self) -> bytes:
        return b"".join(bits.to_bytes(BYTES[self.element], "little") for bits in self.bits)


def run(*command: object, text: str = "") -> str:
    arguments = [str(part) for part in command]
    done = subprocess.run(arguments, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stdout[-500:]}{done.stderr}")
    return done.stdout


def specialize(source: str, sizes: dict[str, str]) -> str:
    return TENSOR.sub(lambda type: f"tensor<{type[1].translate(str.maketrans(sizes))}{type[2]}>", source)


def parse_case(case: str) -> tuple[dict[str, str], list[int]]:
    """The value of each letter, and the group sizes."""
    letters = dict(size.split("=") for size in case.split(","))
    if "groups" not in letters:
        return letters, []
    groups = [int(size) for size in letters.pop("groups").split("+") if size]
    return letters | {"G": str(len(groups)), "R": str(sum(groups))}, groups


def read_signature(source: str) -> tuple[list[str], list[str]]:
    """The argument and result types of `main`."""
    for alias, type in re.findall(r"^(!\w+) = (.*)$", source, re.MULTILINE):
        source = re.sub(rf"{alias}\b", type, source)
    arguments, results = source.split("@main")[1].split("{")[0].split("->")
    return [t[0] for t in TENSOR.finditer(arguments)], [t[0] for t in TENSOR.finditer(results)]


def parse_type(type: str) -> tuple[list[str], str]:
    *sizes, element = type.removeprefix("tensor<").removesuffix(">").split("x")
    return sizes, element


def make_random(type: str, generator: random.Random) -> Tensor:
    sizes, element = parse_type(type)

    def draw() -> int:
        if element not in INFINITY:
            return generator.randrange(2 if element == "i1" else INTEGER_LIMIT)
        packed = struct.pack({"f16": "<e", "f64": "<d"}.get(element, "<f"), generator.gauss(0, 1))
        return int.from_bytes(packed[-BYTES[element] :], "little")

    shape = [int(size) for size in sizes]
    return Tensor(shape, element, [draw() for _ in range(math.prod(shape))])


def make_inputs(template: str, case: str, generator: random.Random) -> list[Tensor]:
    letters, groups = parse_case(case)
    return [
        Tensor([len(groups)], "i64", groups)
        if type == "tensor<Gxi64>" and "groups=" in case
        else make_random(specialize(type, letters), generator)
        for type in read_signature(template)[0]
    ]


def write_safetensors(path: Path, tensors: list[Tensor]) -> None:
    header, data = {}, b""
    for index, tensor in enumerate(tensors):
        start, data = len(data), data + tensor.data
        header[f"arg{index}"] = {
            "dtype": DTYPES.get(tensor.element, tensor.element.upper()),
            "shape": tensor.shape,
            "data_offsets": [start, len(data)],
        }
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def read_safetensors(path: Path) -> list[Tensor]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    tensors = []
    while entry := header.get(f"result{len(tensors)}"):
        element = next(name for name in BYTES if DTYPES.get(name, name.upper()) == entry["dtype"])
        first, end = (start + offset for offset in entry["data_offsets"])
        width = BYTES[element]
        bits = [int.from_bytes(data[at : at + width], "little") for at in range(first, end, width)]
        tensors.append(Tensor(entry["shape"], element, bits))
    return tensors


def run_halfulp(source: str, inputs: list[Tensor], folder: Path, executor: str, *flags: str) -> list[Tensor]:
    program, given, taken = (folder / n for n in ("main.mlir", "in.safetensors", "out.safetensors"))
    program.write_text(source)
    write_safetensors(given, inputs)
    run(
        "halfulp-run",
        program,
        *flags,
        f"--executor={executor}",
        f"--inputs={given}",
        f"--outputs={taken}",
    )
    return read_safetensors(taken)


def format_elements(shape: list[int], bits: list[int]) -> str:
    if not shape:
        return hex(bits[0])
    stride = len(bits) // shape[0]
    rows = (format_elements(shape[1:], bits[at : at + stride]) for at in range(0, len(bits), stride))
    return f"[{', '.join(rows)}]"


def build_call(case: int, source: str, inputs: list[Tensor]) -> list[str]:
    """Calls `main`, and prints the bits of each result."""
    arguments, results = read_signature(source)
    lines = []
    for index, (tensor, type) in enumerate(zip(inputs, arguments, strict=True)):
        value = f"%in{case}_{index}"
        elements = format_elements(tensor.shape, tensor.bits) if tensor.bits else ""
        lines.append(f"{value}_static = arith.constant dense<{elements}> : {tensor.type}")
        lines.append(f"{value} = tensor.cast {value}_static : {tensor.type} to {type}")
    values = ", ".join(f"%in{case}_{index}" for index in range(len(inputs)))
    signature = f"({', '.join(arguments)}) -> ({', '.join(results)})"
    lines.append(f"%out{case}:{len(results)} = call @main({values}) : {signature}")
    for index, type in enumerate(results):
        lines.append(f"call @print{index}(%out{case}#{index}) : ({type}) -> ()")
    return lines


def build_printer(index: int, type: str) -> str:
    sizes, element = parse_type(type)
    integer = f"i{8 * BYTES[element]}" if element in INFINITY or element in FP8 else element
    identity = ", ".join(f"d{dimension}" for dimension in range(len(sizes)))
    iterators = ", ".join(['"parallel"'] * len(sizes))
    return f"""
    func.func @print{index}(%tensor: {type}) {{
      %unused = linalg.generic {{indexing_maps = [affine_map<({identity}) -> ({identity})>],
          iterator_types = [{iterators}]}} outs(%tensor : {type}) {{
      ^bb0(%element: {element}):
        %bits = arith.bitcast %element : {element} to {integer}
        vector.print %bits : {integer}
        linalg.yield %element : {element}
      }} -> {type}
      vector.print str "end\\n"
      return
    }}"""


def run_stock(source: str, cases: list[list[Tensor]], libraries: Path) -> list[list[int]]:
    """The elements of each result of each case, in turn, as integers."""
    lowered = run("halfulp-opt", "--train-legalize-precision", "--train-to-linalg", text=source)
    calls = [line for case, inputs in enumerate(cases) for line in build_call(case, source, inputs)]
    harness = "\n".join(
        [
            *(build_printer(index, type) for index, type in enumerate(read_signature(source)[1])),
            "func.func @run() {",
            *calls,
            "return }",
        ]
    )
    body, _, _ = lowered.rpartition("}")
    loops = run("mlir-opt", *TO_LOOPS, text=f"{body}{harness}}}")
    expanded = run("halfulp-opt", "--train-expand-arithmetic", text=loops)
    printed = run(
        "mlir-runner",
        "-e=run",
        "--entry-point-result=void",
        f"--shared-libs={libraries / 'libmlir_c_runner_utils.so'}",
        text=run("mlir-opt", "--convert-vector-to-llvm", *TO_LLVM, text=expanded),
    )
    return [[int(number) for number in part.split()] for part in printed.split("end")[:-1]]


def compare(what: str, expected: list[Tensor], actual: list[Tensor]) -> bool:
    """Prints each result that differs."""
    for index, (wanted, found) in enumerate(zip(expected, actual, strict=True)):
        if wanted.type != found.type or len(wanted.bits) != len(found.bits):
            print(f"{what}: result {index} is {found.type}, not {wanted.type}")
        elif wrong := [at for at, bits in enumerate(found.bits) if bits != wanted.bits[at]]:
            at = wrong[0]
            print(
                f"{what}: result {index} differs in {len(wrong)} of {len(found.bits)} elements; "
                f"element {at} is {found.bits[at]:#x}, not {wanted.bits[at]:#x}"
            )
    return expected == actual


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("folder", type=Path, help="for temporary files")
    parser.add_argument("libraries", type=Path, help="the folder of MLIR's runner utilities")
    parser.add_argument("cases", nargs="+", metavar="N=4,K=300")
    parser.add_argument("--cpu-only", action="store_true", help="for what a GPU target refuses")
    parser.add_argument("--gpu", default="sm_80", help="the chip to simulate")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    template, generator = options.test.read_text(), random.Random(0)

    cases = {case: parse_case(case)[0] for case in options.cases}
    dynamic = specialize(template, dict.fromkeys(cases[options.cases[0]], "?"))
    static = {case: specialize(template, sizes) for case, sizes in cases.items()}
    inputs = {case: make_inputs(template, case, generator) for case in cases}
    printed = iter(run_stock(dynamic, list(inputs.values()), options.libraries))

    agree = True
    for case in cases:
        expected = run_halfulp(static[case], inputs[case], options.folder, "reference")
        results = {
            "static": run_halfulp(static[case], inputs[case], options.folder, "native"),
            "dynamic": run_halfulp(dynamic, inputs[case], options.folder, "native"),
            "stock": [
                Tensor(like.shape, like.element, [number % 256 ** BYTES[like.element] for number in next(printed)])
                for like in expected
            ],
        }
        for how, actual in results.items():
            agree &= compare(f"{case}, {how}", expected, actual)
        if not options.cpu_only:
            flag = f"--target={options.gpu}"
            runs = (run_halfulp(dynamic, inputs[case], options.folder, how, flag) for how in ("reference", "simulator"))
            agree &= compare(f"{case}, {options.gpu}", *runs)
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
