"""Programs for the simulator that multiply quantized copies or groups, and operands for them."""

import math

import torch
from halfulp import _native
from halfulp._simulator import counting
from harness import F32, assert_identical, normal
from programs import DTYPES, Program

E4M3, E5M2, E8M0 = torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e8m0fnu
NAMES = {E4M3: "f8E4M3FN", E5M2: "f8E5M2", E8M0: "f8E8M0FNU"} | {dtype: name for name, dtype in DTYPES.items()}
# The terms that a line is padded to, the type of the blocks' scales, and the lines of a weight's block.
BLOCKS = {"current": (16, None, 1), "block": (128, F32, 128), "mxfp8": (32, E8M0, 1), "nvfp4": (16, E4M3, 16)}


def integers(low, high, *shape, seed=0):
    return torch.randint(low, high, shape, generator=torch.Generator().manual_seed(seed))


def spell(tensor, dynamic=True):
    return "tensor<" + "".join("?x" if dynamic else f"{size}x" for size in tensor.shape) + NAMES[tensor.dtype] + ">"


def compile_for(target, executor, arguments, result, body, dynamic=True):
    """A function of `%0`, `%1`, …, which are like `arguments`, that returns `%y`."""
    parameters = ", ".join(f"%{number}: {spell(each, dynamic)}" for number, each in enumerate(arguments))
    source = f"func.func @main({parameters}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    return _native.compile(source, "test", {"target": target, "executor": executor}, torch.Tensor)["main"]


def launch(function, arguments):
    with counting() as counts:
        (result,) = function(list(arguments), 1)
    assert counts.total["main_loop_bank_conflicts"] == 0
    return result, counts


class Copies:
    """`train.quantized_matmul` on random copies. With `sizes` it has groups."""

    def __init__(self, recipe, role, target, *example, dynamic=False):
        self.recipe, self.role = recipe, role
        lhs, rhs, sizes, shape = self.make(*(example or (1, 1, 1)))
        arguments = [*lhs, *rhs, *sizes]
        names = [f"%{number}" for number in range(len(arguments))]
        result = spell(torch.empty(shape), dynamic)
        body = f"""%y = train.quantized_matmul {role} ({", ".join(names[: len(lhs)])}),
            ({", ".join(names[len(lhs) : len(lhs) + len(rhs)])}) {f"groups {names[-1]}" if sizes else ""}
            recipe <{recipe}> : ({", ".join(spell(each, dynamic) for each in arguments)}) -> {result}"""
        self.simulator, self.reference = (
            compile_for(target, each, arguments, result, body, dynamic) for each in ("simulator", "reference")
        )

    def make_copy(self, batch, lines, terms, each, is_left):
        block, scale, weight_lines = BLOCKS[self.recipe]
        seed, is_weight = int(is_left), not is_left and self.role != "weight_gradient"
        if self.recipe == "nvfp4":
            parts = [integers(-128, 128, *batch, lines, terms // 2, seed=seed).to(torch.int8)]
        else:
            is_gradient = is_left and self.role != "forward" and self.recipe == "current"
            parts = [
                (normal(*batch, lines, terms, seed=seed) * 4).pow(3).clamp(-448, 448).to(E5M2 if is_gradient else E4M3)
            ]
        if scale:
            blocks = *batch, math.ceil(lines / (weight_lines if is_weight else 1)), terms // block
            parts.append(normal(*blocks, seed=seed + 2).exp().to(scale))
        if scale in (None, E4M3):
            parts.append(normal(*each, seed=seed + 4).exp())
        return parts

    def make(self, m, n, k, sizes=None):
        """With `sizes`, they take the place of `m` or `k`."""
        block = BLOCKS[self.recipe][0]
        groups = [] if sizes is None else [len(sizes)]
        cuts_terms = self.role == "weight_gradient"
        terms = math.ceil(k / block) * block
        if groups and cuts_terms:
            terms = (sum(sizes) + len(sizes) * (block - 1)) // block * block
        elif groups:
            m = sum(sizes)
        lhs = self.make_copy([], m, terms, groups, is_left=True)
        rhs = self.make_copy([] if cuts_terms else groups, n, terms, groups, is_left=False)
        return lhs, rhs, [torch.tensor(sizes, dtype=torch.int64)] if groups else [], [*(groups * cuts_terms), m, n]

    def run(self, *arguments):
        result, counts = launch(self.simulator, arguments)
        assert_identical([result], self.reference(list(arguments), 1))
        return counts

    def check(self, *sizes):
        lhs, rhs, groups, _ = self.make(*sizes)
        return self.run(*lhs, *rhs, *groups)


def grouped_linear(element, rows="?", inputs="?", outputs="?", **options):
    x, w, y = f"{rows}x{inputs}x{element}", f"?x{outputs}x{inputs}x{element}", f"{rows}x{outputs}x{element}"
    return Program(
        f"%x: {x}, %w: {w}, %b: ?x{outputs}x{element}, %dy: {y}, %sizes: ?xi64",
        f"%z: {y} = train.grouped_linear %x, %w groups %sizes, %b",
        f"%y: {y} = train.add %z, %dy",
        f"%ydx: {x}, %ydw: {w} = train.grouped_linear_backward %dy, %x, %w groups %sizes",
        **options,
    )


def make_groups(dtype, inputs, outputs, sizes, rows=None):
    rows = sum(sizes) if rows is None else rows
    shapes = (rows, inputs), (len(sizes), outputs, inputs), (len(sizes), outputs), (rows, outputs)
    return *(normal(*each, dtype=dtype, seed=seed) for seed, each in enumerate(shapes)), torch.tensor(sizes).long()


def transposed(name, tensor, result):
    return f"""%{result}_init = tensor.empty() : {spell(tensor.mT, False)}
        %{result} = linalg.transpose ins(%{name} : {spell(tensor, False)})
            outs(%{result}_init : {spell(tensor.mT, False)}) permutation = [1, 0]"""


def contract(target, a, b, layout="nt", order="segment 1024", scales=(), sizes=None, sums=F32):
    """An `ordered` op as no lowering writes it. A `t` in `layout` is a factor that lies transposed."""
    stored = [
        each.mT.contiguous() if way == "t" else each.contiguous() for way, each in zip(layout, (a, b), strict=True)
    ]
    arguments, op, shape = [*stored, *scales], "contract", [len(a), b.shape[1]]
    lines = [transposed(number, stored[number], f"t{number}") for number in (0, 1) if layout[number] == "t"]
    factors = ", ".join(f"%t{number}" if way == "t" else f"%{number}" for number, way in enumerate(layout))
    if sizes:
        op, shape = f"grouped_contract terms(%{len(arguments)} : tensor<{len(sizes)}xi64>)", [len(sizes), *shape]
        arguments.append(torch.tensor(sizes))
    result = spell(torch.empty(shape, dtype=sums), False)
    lines.append(f"""%init = tensor.empty() : {result}
        %y = ordered.{op} {order} ins({factors} : {spell(a, False)}, {spell(b, False)})
        {f"scales(%2, %3 : {', '.join(spell(each, False) for each in scales)})" if scales else ""}
        outs(%init : {result})""")
    return launch(compile_for(target, "simulator", arguments, result, "\n".join(lines), False), arguments)[0]


def exact_factors(m, n, k, lhs, rhs):
    """No order rounds their sums."""
    return integers(-2, 3, m, k).to(lhs), integers(-2, 3, k, n, seed=1).to(rhs)
