"""A layer of any rank, layout or batch has the bits of the plain linear layers that it stands for."""

import itertools

import pytest
import torch
from halfulp import _native
from harness import assert_identical

MODES = ["current", "block", "mxfp8, backward_override = dequantized", "nvfp4, backward_override = high_precision"]


def compile_step(op, x, w, y, recipe, executor="reference", dynamic=False):
    def spell(shape):
        return "tensor<" + "".join("?x" if dynamic and size != 1 else f"{size}x" for size in shape) + "f32>"

    text = f"""
      !x = {spell(x)}
      !w = {spell(w)}
      !y = {spell(y)}
      func.func @main(%x: !x, %w: !w, %dy: !y) -> (!y, !x, !w) {{
        %y = train.{op} %x, %w recipe <{recipe}> : (!x, !w) -> !y
        %d:2 = train.gradient of(%y : !y) seeds(%dy : !y) for(%x, %w : !x, !w) -> !x, !w
        return %y, %d#0, %d#1 : !y, !x, !w
      }}"""
    main = _native.compile(text, "step", {"executor": executor}, torch.Tensor)["main"]
    return lambda *operands: main([each.contiguous() for each in operands], 1)


def draw(*shapes):
    random = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=random) * torch.randn(shape, generator=random).exp() for shape in shapes]


@pytest.mark.parametrize("recipe", MODES)
@pytest.mark.parametrize("leading", [(), (1,), (2, 1, 3)])
@pytest.mark.parametrize("dynamic", [False, True])
def test_leading_dimensions_are_rows(recipe, leading, dynamic):
    x, w, dy = draw((*leading, 35), (5, 35), (*leading, 5))
    rows, gradient = x.reshape(-1, 35), dy.reshape(-1, 5)
    y, dx, dw = compile_step("linear", rows.shape, w.shape, gradient.shape, recipe)(rows, w, gradient)
    expected = [y.view_as(dy), dx.view_as(x), dw]
    assert_identical(compile_step("linear", x.shape, w.shape, dy.shape, recipe, dynamic=dynamic)(x, w, dy), expected)
    if leading:
        matmul = compile_step("matmul", x.shape, w.T.shape, dy.shape, recipe, dynamic=dynamic)
        assert_identical(matmul(x, w.T, dy), [*expected[:2], dw.T])


@pytest.mark.parametrize("recipe", MODES)
@pytest.mark.parametrize(("left", "right"), [((2,), (2,)), ((), (2,)), ((2,), (1,)), ((2, 1), (2,)), ((0,), (1,))])
@pytest.mark.parametrize("dynamic", [False, True])
def test_each_matrix_of_a_batch_is_a_layer(recipe, left, right, dynamic):
    """No factor repeats more than twice, so the order of the sum of its gradients does not matter."""
    batch = torch.broadcast_shapes(left, right)
    a, b, dy = draw((*left, 18, 35), (*right, 35, 5), (*batch, 18, 5))
    linear = compile_step("linear", (18, 35), (5, 35), (18, 5), recipe)
    y, da, db = torch.zeros_like(dy), torch.zeros(*batch, 18, 35), torch.zeros(*batch, 35, 5)
    for at in itertools.product(*map(range, batch)):
        y[at], da[at], db[at].mT[:] = linear(a.expand_as(da)[at], b.expand_as(db)[at].T, dy[at])
    executor = "native" if dynamic and len(batch) == 2 else "reference"
    step = compile_step("matmul", a.shape, b.shape, dy.shape, recipe, executor, dynamic)
    assert_identical(step(a, b, dy), [y, da.sum_to_size(a.shape), db.sum_to_size(b.shape)])


@pytest.mark.parametrize("executor", ["reference", "native"])
def test_padding_hides_no_mismatch(executor):
    step = compile_step("linear", (2, 30), (3, 30), (2, 3), "mxfp8", executor, dynamic=True)
    with pytest.raises(Exception, match="needs equal last sizes of the input and the weight"):
        step(*draw((2, 30), (3, 31), (2, 3)))
