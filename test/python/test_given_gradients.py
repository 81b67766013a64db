"""Checking the dynamic sizes of a seed, or of a custom rule's gradient, adds no rounding (N8, N10)."""

import pytest
import torch
from halfulp import _native
from harness import BF16, assert_identical, normal

BODIES = {
    "a seed that is differentiated": """
        %y = train.mul %x, %x : (!t, !t) -> !t
        %dx = train.gradient of(%y : !t) seeds(%s : !t) for(%x : !t) -> !t
        %sum = train.add %dx, %s : (!t, !t) -> !t
        %square = train.mul %sum, %sum : (!t, !t) -> !t
        %result = train.gradient of(%square : !t) for(%s : !t) -> !t""",
    "a seed that stays wide": """
        %w = train.slice %x along 0 [0, 8, 1] : !t to !w
        %dx, %dw = train.matmul_backward %s, %x, %w : (!t, !t, !w) -> (!t, !w)
        %result = train.gradient of(%x, %x : !t, !t) seeds(%dx, %s : !t, !t) for(%x : !t) -> !t""",
    "a rule's gradient that stays wide": """
        %w = train.slice %s along 0 [0, 8, 1] : !t to !w
        %y = train.custom_gradient of(%x : !t) for(%x : !t) -> !t {
        ^bb0(%dy: !t):
          %dx, %dw = train.matmul_backward %dy, %x, %w : (!t, !t, !w) -> (!t, !w)
          train.yield %dx : !t
        }
        %result = train.gradient of(%y, %x : !t, !t) seeds(%s, %s : !t, !t) for(%x : !t) -> !t""",
}


@pytest.mark.parametrize("case", BODIES)
def test_dynamic_sizes_give_the_bits_of_static_ones(case):
    arguments = list(normal(2, 64, 8).to(BF16))

    def run(rows):
        text = f"""!t = tensor<{rows}x8xbf16>
                   !w = tensor<8x8xbf16>
                   func.func @main(%x: !t, %s: !t) -> !t {{ {BODIES[case]}
                     return %result : !t
                   }}"""
        return _native.compile(text, "given.mlir", {"executor": "reference"}, torch.Tensor)["main"](arguments, 1)

    assert_identical(run("?"), run(64))
