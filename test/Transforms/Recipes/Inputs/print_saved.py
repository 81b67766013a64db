"""Legalizes a layer under every recipe, override and save_original_input, and prints what is saved of its input."""

import itertools
import re
import subprocess

RECIPES = ["delayed", "current", "block", "mxfp8", "nvfp4"]
OVERRIDES = ["none", "high_precision", "dequantized"]
LAYERS = {
    "linear": ("tensor<24x200xf32>", "%x, %w", "!x, !w"),
    "grouped_linear": ("tensor<2x24x200xf32>", "%x, %w groups %sizes", "!x, !w, tensor<2xi64>"),
}
PROGRAM = """
!x = tensor<300x200xbf16>
!w = {weight}
!y = tensor<300x24xf32>
func.func @forward(%x: !x, %w: !w, %sizes: tensor<2xi64>) -> !y {{
  %y = train.autocast to bf16 -> !y {{
    %0 = train.{layer} {operands} recipe <{recipe}> state "layer" {flag} : ({types}) -> !y
    train.yield %0 : !y
  }}
  train.backward @backward of(%y : !y) {{
  ^bb0(%dy: !y):
    %dw = train.gradient of(%y : !y) seeds(%dy : !y) for(%w : !w) -> !w
    train.yield %dw : !w
  }}
  return %y : !y
}}
"""
SAVED = re.compile(r'tensor<([^>]*)> \{train.saved = #train.saved<\w+ \d+, "([^",]*)')


def outcome(program):
    done = subprocess.run(["halfulp-opt", "--train-legalize-precision"], input=program, capture_output=True, text=True)
    if done.returncode:
        return re.search(r"refuses \w+", done.stderr)[0]
    # The integers are the group sizes and the seed.
    saved = [(kind, reason) for kind, reason in SAVED.findall(done.stdout) if not kind.endswith("i64")]
    return f"{saved[0][1].partition(' of ')[0]}: {' '.join(kind for kind, _ in saved)}"


for recipe, layer, override, original in itertools.product(RECIPES, LAYERS, OVERRIDES, [False, True]):
    weight, operands, types = LAYERS[layer]
    program = PROGRAM.format(
        weight=weight,
        layer=layer,
        operands=operands,
        types=types,
        recipe=recipe if override == "none" else f"{recipe}, backward_override = {override}",
        flag="save_original_input" if original else "",
    )
    print(recipe, layer, override, original, "|", outcome(program))
