"""Small changes to valid functions, many of which leave them valid, so that they reach the back ends."""

import re
from pathlib import Path

TESTS = Path(__file__).parents[1]
SEEDS = [
    "Counting/*.mlir",
    "Dialect/*/round-trip*.mlir",
    "Codegen/*/*.mlir",
    "Conversion/*/*.mlir",
    "Transforms/**/*.mlir",
]
NUMBERS = ["0", "1", "2", "3", "7", "17", "64", "129", "-1", "65536", "4294967296", "9223372036854775807"]
ELEMENTS = ["f16", "bf16", "f32", "f64", "i1", "i8", "i32", "i64", "index", "f8E4M3FN", "i4", "ui8", "complex<f32>"]
# What each kind of token looks like, and what may stand for it beside the others of its kind.
KINDS = [
    (r"(?<=[<x])\d+(?=x)", [*NUMBERS, "?", "?", "?"]),
    (r"(?<![\w%#@.])-?\d+(?![\w.])", NUMBERS),
    (r"(?<=[<x ])(?:bf16|f16|f32|f64|i1|i8|i32|i64)\b", ELEMENTS),
    (r"-?\d+\.\d+(?:e-?\d+)?", ["0.0", "-0.0", "1.0", "-1.5", "1.0e38", "0x7FC00000"]),
    (r"%\w+", []),
    (r"\b(?:train|ordered|arith|math)\.\w+", []),
    (r"tensor<[^<>]*>", ["tensor<f32>", "tensor<*xf32>", "tensor<0xf32>", "f32", "memref<2xf32>", "vector<2xf32>"]),
    (r"(?<=[<x])\d+x", ["", "1x1x", "2x3x"]),
    (r"(?m)^ +.*\n", [""]),
]


def read_seeds():
    """Each function of the tests, after the aliases that it may need."""
    seeds = []
    for path in sorted(path for pattern in SEEDS for path in TESTS.glob(pattern)):
        for part in path.read_text().split("// -----"):
            text = re.sub(r"(?m)^\s*//.*\n", "", part)
            aliases = "".join(re.findall(r"(?m)^[!#].*\n", text))
            seeds += [aliases + each for each in re.findall(r"(?ms)^func\.func @.*?^}\n", text)]
    return seeds


def mutate(text, random):
    """Replaces a token, here or everywhere, once or twice."""
    for _ in range(random.choice([1, 1, 2])):
        pattern, others = random.choice(KINDS)
        if not (matches := list(re.finditer(pattern, text))):
            continue
        chosen, everywhere = random.choice(matches), random.random() < 0.7
        new = random.choice(others) if others and random.random() < 0.8 else random.choice(matches)[0]
        for match in reversed(matches):
            if match is chosen or (everywhere and others and match[0] == chosen[0]):
                text = text[: match.start()] + new + text[match.end() :]
    return text
