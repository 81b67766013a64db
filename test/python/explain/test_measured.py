"""The report's figures, against values known by hand or from NumPy."""

import numpy as np
import pytest
import torch
from explained import data_of, line_of, listed, only
from harness import F16, autocast, normal
from torch.nn import functional


def relative(found, exact):
    return np.linalg.norm(found.astype(np.float64) - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize(
    "options",
    [{}, {"executor": "native"}, {"executor": "simulator", "target": "sm_80"}],
    ids=["reference", "cpu", "gpu"],
)
def test_a_cast_by_hand(options):
    # 1 + 2**-11 is a tie and becomes 1. 2**17 overflows, and 2**-26 is a quarter of the least subnormal.
    x = torch.tensor([1 + 2**-11, 2.0**17, 2.0**-26, 2.0**-20, 0.0, -1.0, float("inf"), -(2.0**-30)])
    (row,) = data_of(lambda x: x.half(), x, options=options)["measurements"]
    assert (row["name"], row["format"], row["why"]) == ("rounding", "f16", "a cast that the user wrote")
    counts = [row[name] for name in ("count", "overflowed", "flushed", "subnormal", "zeros", "non_finite")]
    assert counts == [8, 1, 2, 1, 1, 1]
    assert row["error"] == pytest.approx(2**-11 / np.hypot(1 + 2**-11, 1), rel=1e-8)
    assert (row["ulps"], row["largest"]) == (0.5, 2**17)
    assert row["histogram"] == [[-30, 1], [-26, 1], [-20, 1], [0, 2], [17, 1]]


def test_each_step_of_a_layer_against_numpy():
    def layer(x, w):
        with autocast(F16):
            y = functional.linear(x, w)
        return (y.float() * 1e-3).sin().sum()

    x, w = normal(8, 32), normal(16, 32, seed=1).requires_grad_()
    rows = data_of(layer, x, w)["measurements"]
    x, w = x.numpy(), w.detach().numpy()
    x16, w16 = x.astype(np.float16), w.astype(np.float16)
    for original, rounded in (x, x16), (w, w16):
        cast = only(rows, name="rounding", phase="forward", count=original.size)
        assert cast["error"] == pytest.approx(relative(rounded, original.astype(np.float64)), rel=1e-9)
    # The product's own error: its operands' is not counted again.
    y = x16.astype(np.float64) @ w16.astype(np.float64).T
    linear = only(rows, name="linear")
    assert linear["error"] == pytest.approx(relative(y.astype(np.float16), y), rel=1e-2)
    assert (linear["line"], linear["file"]) == (line_of(layer, "functional.linear"), __file__)
    assert 0 < only(rows, name="sin")["error"] < 2**-23
    dy = np.cos(y.astype(np.float16).astype(np.float64) * 1e-3) * 1e-3
    gradient = only(rows, phase="backward", format="f16")
    assert gradient["error"] == pytest.approx(relative(dy.astype(np.float16), dy), rel=1e-2)
    assert [row["error"] for row in rows] == sorted((row["error"] for row in rows), reverse=True)


def test_overflow_comes_first_and_is_charged_to_its_own_op():
    def step(x, small):
        tiny = small * small
        large = x * x
        return (large + 1).float().sum() + tiny.float().sum()

    x, small = torch.tensor([300.0, 1, 2, 3], dtype=F16), torch.tensor([2.0**-14, 2.0**-14, 1, 1], dtype=F16)
    first, second, *rest = data_of(step, x, small, options={"check_finite": True})["measurements"]
    assert (first["line"], first["overflowed"], first["largest"]) == (line_of(step, "large = "), 1, 90000)
    assert (second["line"], second["flushed"], second["count"]) == (line_of(step, "tiny = "), 2, 4)
    assert not any(row["overflowed"] or row["flushed"] for row in rest)


def test_a_gradient_that_flushes():
    data = data_of(lambda x: (x.float() * 1e-9).sum(), torch.ones(5, dtype=F16, requires_grad=True))
    worst = data["measurements"][0]
    assert (worst["phase"], worst["format"], worst["flushed"], worst["error"]) == ("backward", "f16", 5, 1)
    assert data["backward_from"] == "loss"


def test_a_quantized_copy():
    def layer(x, w):
        with autocast():
            return functional.linear(x, w)

    # The scale is 1. 17 lies between 16 and 18, and 2**-11 is a quarter of the least subnormal.
    x, w = torch.tensor([[448.0, 17, 2**-11, 0] * 4]), torch.ones(2, 16)
    data = data_of(layer, x, w, options={"recipe": "current"})
    copy = only(data["measurements"], name="quantize", count=16)
    assert (copy["format"], copy["flushed"], copy["overflowed"]) == ("e4m3", 4, 0)
    assert copy["error"] == pytest.approx(1 / np.hypot(448, 17), rel=1e-6)
    assert only(listed(data, "ops"), name="quantized_matmul")["emulated_in"] == "f32"


def test_empty_tensors_have_nothing_to_measure():
    rows = data_of(lambda x: (x * x).sum(), torch.ones(0, 3, dtype=F16, requires_grad=True))["measurements"]
    assert only(rows, name="mul", phase="forward")["count"] == 0
    assert {row["error"] for row in rows} == {0}
