"""Prints a function of many layers, each of which saves a rounded and flattened input.

Usage: write_layers.py COUNT
"""

import sys


def write_layers(count: int) -> None:
    print("!wide = tensor<2x2x32xf32>\n!x = tensor<2x2x32xbf16>\n!w = tensor<32x32xbf16>")
    print("func.func @forward(%y0: !wide, %w: !w) -> !wide {")
    for layer in range(count):
        print(f"  %x{layer} = train.cast %y{layer} : !wide to !x")
        print(f"  %y{layer + 1} = train.linear %x{layer}, %w recipe <mxfp8> save_original_input : (!x, !w) -> !wide")
    print(f"""  train.backward @backward of(%y{count} : !wide) {{
  ^bb0(%dy: !wide):
    %dw = train.gradient of(%y{count} : !wide) seeds(%dy : !wide) for(%w : !w) -> !w
    train.yield %dw : !w
  }}
  return %y{count} : !wide
}}""")


write_layers(int(sys.argv[1]))
