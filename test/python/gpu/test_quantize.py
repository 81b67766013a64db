"""The GPU kernel of `train.quantize`: the reference's bytes, from one read."""

import re

import pytest
import torch
from harness import GPUS, normal
from programs import DTYPES, Program, kinds

DELAYED, CURRENT = "e4m3, scale = delayed", "e5m2, scale = current"
MXFP8 = "e4m3, scale = e8m0, block = 1x32"
NVFP4 = "e2m1, scale = e4m3, block = 1x16, stochastic"
ELEMENTS = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "e2m1": "i8", "e8m0": "f8E8M0FNU"}


def get_parts(quantizer, batch, each):
    form, rule = re.match(r"(\w+), scale = (\w+)", quantizer).groups()
    yield f"{batch}?x?x{ELEMENTS[form]}"
    if "block" in quantizer:
        yield f"{batch}?x?x{ELEMENTS.get(rule, 'f32')}"
    if "block" not in quantizer or rule == "e4m3":
        yield f"{each}f32"


def quantizing(x, rows, columns, *before, given=None, groups=False, target="sm_89"):
    """`x` is the input's type. The lines `before` may compute `%x` from the arguments `given`."""
    batch = "".join(f"{size}x" for size in x.split("x")[:-3])
    each, both = "?x" if groups else batch, f"{rows} {columns}"
    parts = [part for copy in (rows, columns) if copy for part in get_parts(copy, batch, each)]
    parts += [f"{each}f32"] * (f"{each}f32" in parts)
    operands = [
        (groups, "groups %sizes", "%sizes: ?xi64"),
        (rows, f"rows <{rows}>", ""),
        (columns, f"columns <{columns}>", ""),
        ("delayed" in both, "scale %scale", f"%scale: {each}f32"),
        ("stochastic" in both, "seed %seed", "%seed: i64"),
    ]
    syntax, arguments = (" ".join(operand[at] for operand in operands if operand[0]) for at in (1, 2))
    results = ", ".join(f"%y{number}: {part}" for number, part in enumerate(parts))
    line = f"{results} = train.quantize %x {syntax} {{stream = 6 : i32}}"
    return Program(f"{given or f'%x: {x}'} {arguments}", *before, line, target=target)


def spread(*shape, dtype, odd=False):
    """Blocks of many magnitudes, with subnormal and zero ones. With `odd`, some hold an infinity or a NaN."""
    x = normal(*shape) * 2 ** (normal(*shape[:-1], 1, seed=1) * 4).round() * 2 ** normal(shape[-1], seed=2).round()
    x[..., 3:4, :] *= torch.finfo(dtype).smallest_normal / 16
    x[..., 5:6, :] = -0.0
    x[..., 32:64, :32] *= torch.finfo(dtype).smallest_normal / 4
    if odd:
        x[..., 7:8, 9:10], x[..., -1:, -1:], x[..., 40:41, 70:71] = torch.inf, -torch.inf, -torch.nan
    return x.to(dtype)


def run(program, *inputs, sizes=None):
    """Gives the program its other arguments, and compares its bytes with the reference's."""
    each = inputs[0].shape[:-2] if sizes is None else [len(sizes)]
    others = {
        "%sizes": torch.tensor(sizes or [], dtype=torch.int64),
        "%scale": normal(*each).abs() * 40,
        "%seed": torch.tensor(-0x123456789ABC),
    }
    counts = program.run(*inputs, *(others[name] for name in program.arguments if name in others))
    assert counts.total["bank_conflicts"] == 0
    return counts


@pytest.mark.parametrize(
    ("target", "element", "rows", "columns"),
    [
        *[(target, "bf16", MXFP8, MXFP8) for target in GPUS],
        ("sm_80", "f32", DELAYED, "e5m2, scale = delayed"),
        ("sm_89", "f16", CURRENT, "e4m3, scale = power_of_two, stochastic"),
        ("sm_89", "f32", "e4m3, scale = power_of_two, block = 1x128", "e5m2, scale = current, block = 128x128"),
        ("sm_90a", "bf16", "e5m2, scale = current, block = 128x128", "e4m3, scale = current, block = 1x128, hadamard"),
        ("sm_89", "bf16", NVFP4, f"{NVFP4}, hadamard"),
        ("sm_80", "f16", "e2m1, scale = e4m3, block = 16x16", "e4m3, scale = e8m0, block = 64x64"),
        ("sm_90a", "f64", "e2m1, scale = e8m0, block = 1x64", "e5m2, scale = e4m3, block = 32x32"),
    ],
)
def test_any_size(target, element, rows, columns):
    program = quantizing(f"?x?x{element}", rows, columns, target=target)
    for shape in [(128, 256), (150, 136), (67, 131), (1, 1), (0, 5), (5, 0)]:
        for odd in (False, True):
            run(program, spread(*shape, dtype=DTYPES[element], odd=odd))


@pytest.mark.parametrize(
    ("target", "form"), [("sm_89", "e4m3"), ("sm_89", "e5m2"), ("sm_80", "e4m3"), ("sm_80", "e5m2"), ("sm_80", "e2m1")]
)
def test_every_bf16_is_rounded_as_described(target, form):
    """A delayed scale lets values pass the format's range."""
    nearest = f"{form}, scale = delayed"
    program = quantizing("256x256xbf16", nearest, f"{nearest}, stochastic", target=target)
    x = torch.arange(-(2**15), 2**15).short().view(torch.bfloat16).view(256, 256)
    for scale in (1.0, 1 + 2**-23, 1 - 2**-24, 2.0**120, 0.0):
        program.run(x, torch.tensor(scale), torch.tensor(5))


@pytest.mark.parametrize(
    ("shape", "rows", "columns"),
    [
        ((3, 70, 40), NVFP4, f"{NVFP4}, hadamard"),
        ((2, 64, 130), DELAYED, DELAYED),
        ((1, 200), MXFP8, MXFP8),
        ((200, 1), CURRENT, MXFP8),
        ((0, 16, 16), DELAYED, None),
    ],
    ids=str,
)
def test_static_sizes_and_batches(shape, rows, columns):
    program = quantizing("x".join(map(str, [*shape, "bf16"])), rows, columns)
    run(program, spread(*shape, dtype=torch.bfloat16))


@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_a_transposed_input_is_read_along_its_memory(element):
    transpose = f"%x: 256x128x{element} = train.transpose %w [1, 0]"
    stochastic = f"{MXFP8}, stochastic"
    program = quantizing(f"256x128x{element}", stochastic, stochastic, transpose, given=f"%w: 128x256x{element}")
    w = spread(128, 256, dtype=DTYPES[element])
    counts = run(program, w)
    assert kinds(counts) == ["quantize"] and 32 * counts.total["global_sectors_read"] < 1.05 * w.nbytes


MANY = torch.randint(-2, 5, [300], generator=torch.Generator().manual_seed(0)).clamp(min=0).tolist()


@pytest.mark.parametrize(
    ("target", "rows", "columns"),
    [
        ("sm_80", DELAYED, DELAYED),
        ("sm_89", CURRENT, "e4m3, scale = power_of_two, block = 1x128"),
        ("sm_90a", NVFP4, f"{NVFP4}, hadamard"),
    ],
)
def test_groups(target, rows, columns):
    program = quantizing("?x?xbf16", rows, columns, groups=True, target=target)
    # With 16 and 111, the groups' tiles end before the column copy does.
    for sizes, width in [([70, 0, 1, 129, 0], 72), ([16, 111], 5), (MANY, 8), ([0, 0], 8), ([], 8), ([3, 4], 0)]:
        run(program, spread(sum(sizes), width, dtype=torch.bfloat16, odd=True), sizes=sizes)

    for sizes in [[50, 49], [50, 51], [101, -1], [-1, 101], [2**62] * 4 + [100], [100] * 40, []]:
        for width in (72, 0):
            with pytest.raises(RuntimeError, match="group sizes"):
                run(program, spread(100, width, dtype=torch.bfloat16), sizes=sizes)


def test_both_copies_come_from_one_read():
    x = spread(256, 384, dtype=torch.bfloat16)
    counts = run(quantizing("256x384xbf16", MXFP8, MXFP8), x)
    assert kinds(counts) == ["quantize"]
    assert counts.total["global_bytes_read"] == 32 * counts.total["global_sectors_read"] == x.nbytes
    assert counts.total["global_bytes_written"] == counts.tensor_bytes - x.nbytes


def test_delayed_scaling_measures_in_the_same_read():
    x = spread(256, 384, dtype=torch.float32)
    counts = run(quantizing("256x384xf32", DELAYED, DELAYED), x)
    assert kinds(counts) == ["elementwise", "measure_fold", "quantize"] and counts.total["launches"] == 3
    assert 32 * counts.total["global_sectors_read"] < 1.05 * x.nbytes
    assert 32 * counts.total["global_sectors_written"] < 1.01 * 2 * x.numel()


def test_a_producer_is_fused():
    lines = "%a: 200x136xbf16 = train.gelu %u", "%x: 200x136xbf16 = train.mul %a, %v"
    program = quantizing("200x136xbf16", MXFP8, MXFP8, *lines, given="%u: 200x136xbf16, %v: 200x136xbf16")
    u, v = program.make()
    counts = run(program, u, v)
    assert kinds(counts) == ["quantize"]
    assert counts.total["global_bytes_written"] == counts.tensor_bytes - u.nbytes - v.nbytes
