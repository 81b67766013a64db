"""Convolutions on the simulator: the reference's bits, on the tensor cores, with no unfolded image in memory."""

import math
import os
import subprocess
from dataclasses import dataclass

import pytest
from harness import normal
from programs import DTYPES, Program, kinds


@dataclass
class Form:
    """`channels` and `filters` are those of one group. A transposed form's input has the filters."""

    batch: int
    channels: int
    filters: int
    image: tuple[int, ...]
    kernel: tuple[int, ...]
    stride: int = 1
    padding: int = 0
    dilation: int = 1
    groups: int = 1
    transposed: bool = False

    @property
    def shapes(self):
        reach = [(taps - 1) * self.dilation + 1 for taps in self.kernel]
        if self.transposed:
            other = [
                (size - 1) * self.stride + each - 2 * self.padding for size, each in zip(self.image, reach, strict=True)
            ]
        else:
            other = [
                (size + 2 * self.padding - each) // self.stride + 1
                for size, each in zip(self.image, reach, strict=True)
            ]
        inputs, outputs = (self.filters, self.channels) if self.transposed else (self.channels, self.filters)
        return {
            "x": (self.batch, self.groups * inputs, *self.image),
            "w": (self.groups * self.filters, self.channels, *self.kernel),
            "b": (self.groups * outputs,),
            "dy": (self.batch, self.groups * outputs, *other),
        }

    @property
    def geometry(self):
        strides, padding, dilations = ([each] * len(self.image) for each in (self.stride, self.padding, self.dilation))
        kind = "transposed " if self.transposed else ""
        return f"{kind}strides {strides} padding {padding} dilations {dilations} groups {self.groups}"


class Convolution(Program):
    """Gives `results`, among y, dx and dw. `dynamic` holds n for the batch, c for channels and i for the image."""

    def __init__(self, form, element="bf16", results="y dx dw", dynamic="", **options):
        self.dtype = DTYPES[element]
        letters = {"x": "nciii", "w": "cc...", "b": "c", "dy": "nciii"}
        types = {
            name: "x".join("?" if letter in dynamic else str(size) for letter, size in zip(letters[name], shape))  # noqa: B905
            + f"x{element}"
            for name, shape in form.shapes.items()
        }
        y, dx, dw = (f"%{'y' if each in results.split() else 'unused'}_{each}" for each in ("y", "dx", "dw"))
        gradients = f"{dx}: {types['x']}, {dw}: {types['w']}, %db: {types['b']}"
        super().__init__(
            ", ".join(f"%{name}: {each}" for name, each in types.items()),
            f"{y}: {types['dy']} = train.conv %x, %w, %b {form.geometry}",
            f"{gradients} = train.conv_backward %dy, %x, %w {form.geometry}",
            **options,
        )

    def convolve(self, form):
        return self.run(*(normal(*each, dtype=self.dtype, seed=seed) for seed, each in enumerate(form.shapes.values())))


def launched(counts, *prefixes):
    return [kernel for kernel in counts.kernels if kernel.name.startswith(prefixes)]


def products(counts):
    return [kernel for kernel in launched(counts, "contract") if not kernel.name.startswith("contract_sum")]


def divides_in_main_loop(kernel):
    lines = kernel.ptx.splitlines()
    loop = [lines[number - 1] for number, each in kernel.lines.items() if each["main_loop_warp_instructions"]]
    return any(each in line for line in loop for each in ("div.", "rem.", "mul.hi.u64"))


def assert_implicit(counts):
    """The products are on the tensor cores, and their main loops neither divide nor meet in a bank."""
    assert products(counts)
    for kernel in products(counts):
        assert kernel.total["tensor_core_instructions"] > 0
        assert kernel.total["main_loop_bank_conflicts"] == 0
        assert not divides_in_main_loop(kernel)


FORMS = {
    "1-D": Form(2, 16, 24, (50,), (5,), padding=2),
    "1-D, strided and dilated": Form(3, 32, 16, (61,), (4,), stride=3, dilation=2),
    "2-D": Form(2, 32, 40, (9, 8), (3, 3), padding=1),
    "2-D, no padding": Form(2, 16, 16, (10, 11), (3, 4)),
    "2-D, strided": Form(2, 16, 32, (13, 12), (3, 3), stride=2, padding=1),
    "2-D, dilated": Form(1, 16, 16, (12, 12), (3, 3), padding=2, dilation=2),
    "2-D, odd channels": Form(2, 13, 11, (7, 9), (4, 3), padding=1),
    "2-D, grouped": Form(2, 12, 16, (8, 6), (3, 3), padding=1, groups=3),
    "2-D, transposed": Form(2, 16, 16, (5, 6), (4, 4), stride=2, padding=1, transposed=True),
    "3-D": Form(2, 16, 16, (4, 5, 6), (3, 2, 3), padding=1),
    "3-D, transposed and grouped": Form(1, 16, 16, (3, 4, 3), (2, 3, 2), groups=2, transposed=True),
}


@pytest.mark.parametrize(("element", "target"), [("bf16", "sm_80"), ("f16", "sm_90a")])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_an_implicit_product(name, element, target):
    form = FORMS[name]
    counts = Convolution(form, element, target=target).convolve(form)
    assert_implicit(counts)
    assert sum(kernel.total["launches"] for kernel in products(counts)) >= 3
    assert not launched(counts, "dot")
    flags = [f"-arch={target}", "--warn-on-spills", "--warn-on-local-memory-usage", "--warning-as-error"]
    subprocess.run(["ptxas", *flags, "-o", os.devnull, "-"], input=counts.kernels[0].ptx, text=True, check=True)


@pytest.mark.parametrize("result", ["y", "dx", "dw"])
@pytest.mark.parametrize("form", [Form(2, 16, 16, (24, 24), (5, 5), padding=2), Form(2, 16, 16, (200,), (25,))])
def test_no_unfolded_image_is_written(form, result):
    counts = Convolution(form, results=result).convolve(form)
    # Each image would take 25 times its bytes.
    image = 2 * math.prod(form.shapes["x"])
    assert_implicit(counts)
    assert counts.total["global_bytes_written"] < 8 * image


@pytest.mark.parametrize(("element", "target"), [("f16", "sm_80"), ("bf16", "sm_90a")])
def test_any_sizes(element, target):
    def make(*sizes):
        return Form(*sizes, (3, 3), padding=1)

    convolution = Convolution(make(1, 1, 1, (1, 1)), element, dynamic="nci", target=target)
    for sizes in [(1, 1, 1, (1, 1)), (3, 5, 70, (7, 1)), (2, 24, 8, (1, 16)), (5, 9, 3, (23, 19))]:
        assert_implicit(convolution.convolve(make(*sizes)))
    convolution.convolve(make(0, 4, 4, (5, 5)))


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_wide_factors(element):
    form = Form(2, 5, 6, (9, 8), (3, 3), padding=1, groups=2)
    assert Convolution(form, element).convolve(form).total["tensor_core_instructions"] == 0


def test_without_fusion():
    form = FORMS["2-D"]
    assert_implicit(Convolution(form, fuse="false").convolve(form))


def test_a_product_writes_its_channels_first():
    """With enough pixels, 64 filters take tiles of 64 by 256."""
    form = Form(14, 8, 64, (64, 64), (2, 1))
    (product,) = products(Convolution(form, results="y").convolve(form))
    # Each of 221 tiles reads the weight and its windows, and each vector of 8 results a bias.
    pixels = 14 * 63 * 64
    assert product.total["global_bytes_read"] == 2 * (16 * (221 * 64 + pixels) + 64 * pixels // 8)
    assert product.total["global_bytes_written"] == 2 * math.prod(form.shapes["dy"])
    assert product.total["global_bytes_written"] == 32 * product.total["global_sectors_written"]


def test_a_pointwise_convolution_reads_its_images_in_place():
    form = Form(3, 32, 48, (6, 4), (1, 1))
    counts = Convolution(form).convolve(form)
    assert_implicit(counts)
    assert set(kinds(counts)) == {"contract"}


def test_the_weights_gradient_is_split():
    form = Form(3, 8, 16, (30, 28), (3, 3), padding=1)
    counts = Convolution(form, results="dw").convolve(form)
    assert_implicit(counts)
    assert "contract_sum" in kinds(counts)


def test_offsets_beyond_32_bits_take_a_kernel_that_divides():
    """A stride that no second window fits stands in for 64 GiB of images."""
    form = Form(3, 24, 8, (5, 4), (3, 3), stride=2**31 - 1)
    (product,) = products(Convolution(form, results="y", dynamic="nci").convolve(form))
    assert divides_in_main_loop(product)


@pytest.mark.parametrize(
    "form",
    [Form(2, 64, 64, (14, 14), (3, 3), padding=1), Form(2, 32, 32, (28, 28), (3, 3), stride=2, padding=1)],
)
def test_the_kernels_around_the_products_are_coalesced(form):
    counts = Convolution(form).convolve(form)
    # Only the few taps of a small weight's phases are gathered.
    gathered = sum(kernel.total["global_bytes_written"] for kernel in launched(counts, "elementwise"))
    assert gathered <= (2 * math.prod(form.shapes["w"]) if form.stride > 1 else 0)
    for kernel in launched(counts, "transpose"):
        total = kernel.total
        assert total["bank_conflicts"] == 0, kernel.name
        assert 32 * total["global_sectors_read"] <= 2 * total["global_bytes_read"], kernel.name
        assert 32 * total["global_sectors_written"] <= 2 * total["global_bytes_written"], kernel.name


@pytest.mark.parametrize(
    ("form", "element", "target"),
    [
        (Form(2, 1, 1, (14, 12), (3, 3), padding=1, groups=32), "bf16", "sm_80"),
        (Form(2, 1, 2, (9, 11), (3, 2), stride=2, padding=1, groups=7), "f16", "sm_90a"),
        (Form(3, 1, 1, (40,), (31,), padding=15, groups=12, transposed=True), "f32", "sm_89"),
        (Form(1, 1, 1, (2, 2, 3), (2, 1, 2), groups=2), "f64", "sm_80"),
    ],
)
def test_depthwise(form, element, target):
    counts = Convolution(form, element, target=target).convolve(form)
    assert "dot" in kinds(counts)
    assert not products(counts)


def test_a_depthwise_split_has_the_bits_of_the_whole():
    def make(*sizes):
        return Form(sizes[0], 1, 1, sizes[1:], (3, 3), padding=1, groups=8)

    convolution = Convolution(make(1, 1, 1), dynamic="ni")
    assert "dot_sum" in kinds(convolution.convolve(make(3, 27, 29)))
    assert "dot_sum" not in kinds(convolution.convolve(make(2, 8, 16)))
    convolution.convolve(make(0, 3, 3))
