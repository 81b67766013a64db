"""The four bugs of docs/precision-bugs.md: that the page is true, and that none of them gets in from PyTorch."""

import functools
import re
import subprocess
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F32,
    assert_holds,
    assert_identical,
    autocast,
    both_ways,
    executor_for,
    normal,
    through_halfulp,
)

PAGE = Path(__file__).parents[2] / "docs" / "precision-bugs.md"


def in_sequence(terms):
    return functools.reduce(torch.add, terms)


def narrow_convolution_sum():
    return in_sequence(torch.ones(20 * 20, dtype=BF16))


def gradient_of_the_wrong_type():
    return torch.ones(257).sum().to(BF16)


def wide_gradient_of_a_narrow_product():
    x = dy = torch.tensor([[257.0]])
    with autocast():
        _, _, rounded = both_ways(F.linear, x, torch.ones(1, 1), seeds=[dy])
    assert_holds(rounded, 65536, F32)
    return dy.T @ x


def two_orders_of_one_sum():
    dy = torch.tensor([2.0**24, 1, -(2.0**24), 1])
    assert_holds(dy[1] - in_sequence(in_sequence(dy.view(2, 2))) / 4, 0.5, F32)
    return dy[1] - in_sequence(dy) / 4


def assert_excerpt(block, text):
    """Each line of `block` is a line of `text`, in that order."""
    lines = iter(line.strip() for line in text.splitlines())
    for quoted in block.splitlines():
        pattern = ".*".join(map(re.escape, quoted.strip().split("…")))
        assert any(re.fullmatch(pattern, line) for line in lines), f"{quoted!r} is not in\n{text}"


@pytest.mark.parametrize(
    "faulty",
    [narrow_convolution_sum, gradient_of_the_wrong_type, wide_gradient_of_a_narrow_product, two_orders_of_one_sum],
)
def test_the_page_is_true(faulty):
    link = f"../test/Bugs/{faulty.__name__.replace('_', '-')}.mlir"
    (section,) = (each for each in PAGE.read_text().split("\n## ") if link in each)
    program = PAGE.parent / link
    before, after = re.findall(r"```mlir\n(.*?)```", section, re.DOTALL)
    passes = re.search(r"After `(.*?)`", section)[1].split()
    assert_excerpt(before, program.read_text())
    assert_excerpt(after, subprocess.check_output(["halfulp-opt", program, *passes], text=True))

    wrong, right = map(float, re.findall(r"^\| (?:wrong|right) \| (\S+) \|", section, re.MULTILINE))
    assert wrong == faulty().item()
    # In each program, that is the last element of the last result.
    assert right == float(subprocess.check_output(["halfulp-run", program], text=True).split()[-1])


@pytest.fixture(params=["cpu", "sm_80"])
def compiled(request):
    return functools.partial(through_halfulp, target=request.param, executor=executor_for(request.param))


def test_a_grouped_convolutions_gradients_count_past_256(compiled):
    inputs = (torch.ones(shape, dtype=BF16) for shape in [(1, 4, 20, 20), (800, 2, 1, 1), (800,)])
    _, *found = both_ways(compiled(lambda x, w, b: F.conv2d(x, w, b, groups=2)), *inputs, seeds=[1])
    for gradient in found:
        assert_holds(gradient, 400, BF16)


def test_an_embedding_under_narrow_gradients_keeps_its_type(compiled):
    lookup = compiled(lambda tokens, table: F.embedding(tokens, table).bfloat16())
    _, _, dtable = both_ways(lookup, torch.zeros(257, dtype=torch.long), torch.zeros(1, 8), seeds=[1])
    assert_holds(dtable, 257, F32)


def test_a_wide_gradient_meets_a_narrow_product(compiled):
    run = compiled(lambda x, weight: F.linear(x, weight), recast_outputs=True)
    with autocast():
        y, dx, dweight = both_ways(run, torch.tensor([[257.0]]), torch.ones(1, 1), seeds=[257])
    assert_holds(torch.cat([y, dx, dweight]), [[256], [256], [65536]], F32)


def test_a_layer_norms_gradient_ignores_alignment(compiled):
    def shifted(tensor, offset):
        return tensor.new_empty(offset + tensor.numel())[offset:].view_as(tensor).copy_(tensor)

    run = compiled(lambda x, weight: F.layer_norm(x, (256,), weight))
    tensors = normal(9, 256), normal(256, seed=1), normal(9, 256, seed=2)
    results = []
    for offset in range(4):
        x, weight, dy = (shifted(each, offset) for each in tensors)
        assert x.data_ptr() % 16 == 4 * offset
        results.append(both_ways(run, x, weight, seeds=[dy]))
        assert_identical(results[-1], results[0])
