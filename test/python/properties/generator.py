"""Draws graphs from a seed: ops of every family, in random types, shapes and autocast regions."""

import dataclasses
import math
import random

import torch
from evaluator import Step, promote
from graphs import Graph, Op, Region, Value
from harness import BF16, F16, F32, F64

TYPES = [BF16, BF16, BF16, F16, F16, F32, F32, F32, F32, F64]
SIZES = [1, 2, 3, 4, 5, 6, 8, 8, 16, 17, 24, 33, 70, 130, 300]
MOST_ELEMENTS = 6000
# Beyond this, a sum of a few would overflow f16.
LARGEST = 2**14
ATTEMPTS = 30


class Generator:
    """A *maker* takes a generator, asks it for operands, and gives an `Op`, or None if they do not suit it.

    With `exact`, all inputs are small integers. With `rows`, each tensor that `pick` gives has that leading size.
    `accepts` may refuse an op, which then has its result.
    """

    def __init__(self, seed, types=TYPES, exact=False, rows=None, accepts=lambda op: True):
        self.random, self.numbers = random.Random(seed), torch.Generator().manual_seed(self.hash(seed))
        self.types, self.exact, self.rows, self.accepts = types, exact, rows, accepts
        self.graph, self.regions = Graph(), ()

    @staticmethod
    def hash(seed):
        return random.Random(seed).getrandbits(63)

    def choose(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def size(self, most=math.inf):
        return self.choose(*(size for size in SIZES if size <= max(most, 1)))

    def axes(self, x):
        return sorted(self.random.sample(range(len(x.shape)), self.random.randint(1, len(x.shape))))

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def draw(self, shape):
        if self.exact:
            bound = self.choose(1, 2, 8, 40, 600)
            return torch.randint(bound + 1, shape, generator=self.numbers) * self.draw_uniform(shape).sub(0.5).sign()
        return torch.randn(shape, dtype=F64, generator=self.numbers) * self.choose(0.25, 1, 1, 2) + self.choose(0, 0, 1)

    def draw_uniform(self, shape):
        return torch.rand(shape, dtype=F64, generator=self.numbers)

    def draw_integers(self, shape, end, start=0):
        return torch.randint(start, end, shape, generator=self.numbers)

    def argument(self, data, dtype=None, **options):
        if data.is_floating_point():
            data = data.to(dtype or self.choose(*self.types))
        self.graph.arguments.append(Value(f"%a{len(self.graph.arguments)}", data, data.dtype, **options))
        return self.graph.arguments[-1]

    def operand(self, shape, **options):
        """A value of this shape, which other ops may read too."""
        known = [each for each in self.graph.values if each.shape == list(shape)]
        if known and not options and self.chance(0.6):
            return self.choose(*known)
        return self.argument(self.draw(list(shape)), **options)

    def parameters(self, *shapes):
        """Some of a weight and a bias of these shapes, by name."""
        pairs = zip(("weight", "bias"), shapes, strict=False)
        return {name: self.operand(shape) for name, shape in pairs if self.chance(0.7)}

    def pick(self, *ranks):
        """Mostly a recent value, of one of these ranks."""
        ranks = ranks or (1, 2, 2, 3, 3, 4)
        known = [each for each in self.graph.values if len(each.shape) in ranks and math.prod(each.shape) > 3]
        known = [each for each in known if self.rows in (None, each.shape[0])]
        if known and self.chance(0.75):
            return self.choose(*known[-4:])
        rank, shape = self.choose(*ranks), [self.rows] if self.rows else []
        while len(shape) < rank:
            # Each size leaves room for a few along the others.
            shape.append(self.size(MOST_ELEMENTS / math.prod(shape) / 4 ** (rank - len(shape) - 1)))
        first = 1 if self.rows else 0
        return self.argument(self.draw(shape[:first] + self.random.sample(shape[first:], rank - first)))

    def cast(self, x, dtype):
        return Op("cast", "$0", [x], lambda x: x, dtype=dtype, converts=True)

    def in_type_of(self, x, model):
        """For an op whose operands must be written in one type."""
        return x if x.written == model.written else self.append(self.cast(x, model.written))

    def append(self, op):
        op = dataclasses.replace(op, regions=self.regions)
        data = Step(op, [each.data for each in op.operands]).result.nearest()
        op.result = Value(f"%v{len(self.graph.ops)}", data, promote(op, [each.written for each in op.operands]))
        self.graph.ops.append(op)
        return op.result

    def add(self, make):
        """Adds an op of `make`, unless none is accepted after many attempts."""
        arguments, ops = self.graph.arguments, self.graph.ops
        marks = len(arguments), len(ops)
        for _ in range(ATTEMPTS):
            op = make(self)
            if op and all(each.data.numel() <= 4 * MOST_ELEMENTS for each in op.operands):
                data = self.append(op).data
                if 0 < data.numel() <= MOST_ELEMENTS and data.abs().max() < LARGEST and self.accepts(ops[-1]):
                    return
            del arguments[marks[0] :], ops[marks[1] :]

    def change_region(self, name):
        """Leaves or enters a region, whose edits may name the op that comes next."""
        self.regions = self.regions[: self.choose(0, 0, 1, 2)]
        if len(self.regions) < 2 and self.chance(0.7):
            edits = {name: self.choose("low", "f32", "promote", "follow")} if self.chance(0.25) else {}
            dtype = self.choose(BF16, BF16, F16, None if self.regions else BF16)
            self.regions += (Region(dtype, self.choose("cpu", "cuda"), edits, self.chance(0.4)),)

    def repeat(self):
        """An earlier op again, so that its operands, and autocast's copies of them, have several uses."""
        op = self.choose(*self.graph.ops) if self.graph.ops else None
        if op and op.name != "cast":
            self.add(lambda _: op)

    def build(self, makers, glue):
        """A graph of each of `makers`, named after their ops, with some of `glue` between them."""
        for make in makers:
            self.change_region(make.__name__)
            self.add(make)
            if self.chance(0.25):
                self.repeat()
            while glue and self.chance(0.5):
                self.add(self.choose(*glue))
        read = {operand for op in self.graph.ops for operand in op.operands}
        for output in (op.result for op in self.graph.ops):
            if output not in read or self.chance(0.2):
                data = self.draw(output.shape).clamp(-8, 8).to(output.data.dtype)
                self.graph.seeds[output] = Value(f"%seed{output.name[2:]}", data, data.dtype)
        return self.graph
