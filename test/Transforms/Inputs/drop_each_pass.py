"""Takes each precision pass out of the compiler's own pipeline, and prints what becomes of a program that needs it.

Usage: drop_each_pass.py FOLDER, which holds NAME.mlir for the pass train-NAME.
"""

import re
import subprocess
import sys
from pathlib import Path

# Stock MLIR runs what is left, since Halfulp's own tools always legalize.
TO_LLVM = [
    "--convert-tensor-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run(*command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True)


def read_pipeline():
    """The passes after the target is set and before the back end, which has none of the train dialect."""
    dump = run("halfulp-opt", "--halfulp-to-cpu", "--dump-pass-pipeline").stderr
    passes = re.findall(r"^  train-([\w-]+)", dump, re.MULTILINE)
    return passes[passes.index("set-target") + 1 : passes.index("fix-reduction-order") + 1]


def outcome(program, passes):
    """The first error, or what @main gives."""
    flags = [f"--train-{name}" for name in [*passes, "decompose-ordered", "expand-arithmetic"]]
    try:
        linalg = run("halfulp-opt", program, *flags).stdout
    except subprocess.CalledProcessError as failure:
        return re.search(r"error: .*", failure.stderr)[0]
    llvm = run("mlir-opt", *TO_LLVM, text=linalg).stdout
    return f"{float(run('mlir-runner', '--entry-point-result=f32', text=llvm).stdout):g}"


def main():
    passes = read_pipeline()
    for name in passes:
        if name in ("raise-loops", "convert-to-linalg"):  # These only translate.
            continue
        program = Path(sys.argv[1], f"{name}.mlir")
        print(f"with {name}: {outcome(program, passes)}")
        print(f"without {name}: {outcome(program, [each for each in passes if each != name])}")


main()
