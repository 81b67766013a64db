"""A graph of the train dialect's ops, and its text."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from harness import BF16, F16, F32, F64

NAMES = {BF16: "bf16", F16: "f16", F32: "f32", F64: "f64", torch.int64: "i64", torch.bool: "i1"}


@dataclass(eq=False)
class Value:
    name: str
    # An argument's elements, or those that the evaluator expects of a result.
    data: torch.Tensor
    # The type in the text, which takes no account of autocast.
    written: torch.dtype
    is_static: bool = False
    # An operand such as a running mean has no gradient.
    is_constant: bool = False

    @property
    def shape(self):
        return list(self.data.shape)

    @property
    def is_floating(self):
        return self.data.is_floating_point()


@dataclass(eq=False)
class Region:
    dtype: torch.dtype | None
    policy: str = "cpu"
    edits: dict = field(default_factory=dict)
    recasts: bool = False

    def __str__(self):
        edits = ", ".join(f'{name} = "{kind}"' for name, kind in self.edits.items())
        clauses = [f"to {NAMES[self.dtype]}" if self.dtype else "off", f"policy {self.policy}"]
        return " ".join(clauses + [f"edits {{{edits}}}"] * bool(edits) + ["recast_outputs"] * self.recasts)


@dataclass(eq=False)
class Op:
    name: str
    # What follows the name. `$0` is the first operand, and `$sizes` the result's dynamic sizes.
    syntax: str
    operands: list[Value]
    # From a `Ball` for each floating operand, and a tensor for each other.
    function: Callable
    # The autocast classes under the policies `cpu` and `cuda`.
    classes: tuple[str, str] = ("follow", "follow")
    # How many leading operands decide the result's type, if not all.
    deciding: int | None = None
    # How many trailing operands are running statistics, which autocast never converts (N5).
    state: int = 0
    # The type of a cast.
    dtype: torch.dtype | None = None
    # The shapes of the results after the first, and their type if it is not the working type.
    statistics: list = field(default_factory=list)
    statistics_type: torch.dtype | None = None
    # The operands' gradients from `dy`, the rounded result and the operands, if the op's description reads that result.
    backward: Callable | None = None
    # Whether `function` and `backward` take the result's `dtype` too, to round inside (N3).
    rounds_inside: bool = False
    # Whether its types read `a to b`.
    converts: bool = False
    # Whether the result, and each operand's gradient, is a sum or a quotient of one, and so never -0 (N10).
    gives_sum: bool = False
    gives_gradient_sums: bool = False
    regions: tuple[Region, ...] = ()
    result: Value | None = None


@dataclass
class Graph:
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    # Each output, and the argument that is its gradient.
    seeds: dict[Value, Value] = field(default_factory=dict)
    accumulator: str = "default"

    @property
    def values(self):
        """Those that have a gradient."""
        given = [each for each in self.arguments if each.is_floating and not each.is_constant]
        return given + [op.result for op in self.ops]

    @property
    def inputs(self):
        return self.arguments + list(self.seeds.values())


class Text:
    """`@main` takes the graph's inputs and then `sizes`, and gives the values `shown` and the gradients `wanted`.

    With `dynamic`, no size but 1 is known before it runs. With `apart`, the gradients come from `@backward`.
    """

    def __init__(self, graph, shown, wanted, dynamic=False, apart=False):
        self.dynamic, self.sizes = dynamic, set()
        body = self._block(graph.ops, 0)
        self.sizes = sorted(self.sizes)
        seeds = list(graph.seeds.values())
        gradients = [Value(f"%d{each.name[1:]}", each.data, each.written, each.is_static) for each in wanted]
        if apart:
            seeds = [Value(seed.name, seed.data, output.written) for output, seed in graph.seeds.items()]
        request = (
            f"{self._names(gradients)} = train.gradient of({self._list(graph.seeds)}) seeds({self._list(seeds)})"
            f" for({self._list(wanted)}) -> {self._types(gradients)}"
        )
        if apart:
            body += [f"train.backward @backward of({self._list(graph.seeds)}) {{", f"^bb0({self._declare(seeds)}):"]
            body += [f"  {request}", f"  train.yield {self._list(gradients)}", "}"]
        else:
            body.append(request)
        results = shown if apart else shown + gradients
        parameters = self._declare(graph.arguments if apart else graph.inputs)
        parameters += "".join(f", %size{size}: index" for size in self.sizes)
        lines = "\n  ".join([*body, f"return {self._list(results)}"])
        self.source = f"func.func @main({parameters}) -> ({self._types(results)}) {{\n  {lines}\n}}\n"

    def _type(self, shape, dtype, is_static=False):
        sizes = ["?" if self.dynamic and size != 1 and not is_static else str(size) for size in shape]
        return f"tensor<{'x'.join([*sizes, NAMES[dtype]])}>"

    def _types(self, values):
        return ", ".join(self._type(each.shape, each.written, each.is_static) for each in values)

    def _names(self, values):
        return ", ".join(each.name for each in values)

    def _list(self, values):
        return f"{self._names(values)} : {self._types(values)}"

    def _declare(self, values):
        return ", ".join(f"{each.name}: {self._types([each])}" for each in values)

    def _block(self, ops, depth):
        lines = []
        for region, group in itertools.groupby(ops, lambda op: op.regions[depth] if depth < len(op.regions) else None):
            inner = list(group)
            if not region:
                lines += map(self._line, inner)
                continue
            results = [op.result for op in inner]
            lines.append(f"{self._names(results)} = train.autocast {region} -> {self._types(results)} {{")
            lines += [f"  {line}" for line in [*self._block(inner, depth + 1), f"train.yield {self._list(results)}"]]
            lines.append("}")
        return lines

    def _line(self, op):
        syntax, result = op.syntax, op.result
        for position, operand in enumerate(op.operands):
            syntax = syntax.replace(f"${position}", operand.name)
        if "$sizes" in syntax:
            sizes = [size for size in result.shape if self.dynamic and size != 1]
            self.sizes.update(sizes)
            syntax = syntax.replace("$sizes", f"sizes({', '.join(f'%size{size}' for size in sizes)})" if sizes else "")
        wide = op.statistics_type or (F64 if any(each.written == F64 for each in op.operands) else F32)
        given = self._types(op.operands)
        gives = ", ".join([self._types([result]), *(self._type(shape, wide) for shape in op.statistics)])
        names = result.name + (f", {result.name}s:{len(op.statistics)}" if op.statistics else "")
        return f"{names} = train.{op.name} {syntax} : " + (
            f"{given} to {gives}" if op.converts else f"({given}) -> ({gives})"
        )
