"""Seeded random programs of the train dialect, as tangles of views, reductions and products for the fuser."""

import math
import random
from dataclasses import dataclass

import torch

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
SIZES = [1, 1, 2, 3, 5, 8, 16, 17, 32, 48, 67, 130]
MOST_ELEMENTS = 30000


@dataclass
class Tensor:
    name: str
    shape: list
    dtype: str


class Program:
    """`text` is a function @main for `arguments`. With `dynamic`, no size but 1 is known before it runs."""

    def __init__(self, seed, steps, dynamic):
        self.random, self.generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self.dynamic = dynamic
        self.parameters, self.arguments, self.lines, self.size_names = [], [], [], {}
        self.tensors = [self.argument(self.first_shape())]
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")] + [self.make_binary] * 3
        while len(self.tensors) < steps:
            operand = self.random.choice(self.tensors[-4:])
            mark = len(self.lines)
            result = self.random.choice(makers)(operand) if operand.shape else self.make_binary(operand)
            if math.prod(result.shape) <= MOST_ELEMENTS:
                self.tensors.append(result)
            else:
                del self.lines[mark:]
        results = self.random.sample(self.tensors, 4) + self.tensors[-3:]
        types = ", ".join(map(self.type, results))
        self.lines.append(f"return {', '.join(t.name for t in results)} : {types}")
        body = "\n  ".join(["%half = arith.constant 0.5 : f64", *self.lines])
        self.text = f"func.func @main({', '.join(self.parameters)}) -> ({types}) {{\n  {body}\n}}\n"

    def first_shape(self):
        return self.random.choices(SIZES[:9], k=self.random.randint(2, 3))

    def type(self, tensor):
        sizes = ["?" if self.dynamic and size != 1 else str(size) for size in tensor.shape]
        return f"tensor<{'x'.join([*sizes, tensor.dtype])}>"

    def parameter(self, value, type_of):
        name = f"%arg{len(self.arguments)}"
        self.parameters.append(f"{name}: {type_of}")
        self.arguments.append(value)
        return name

    def argument(self, shape, dtype=None, value=None):
        tensor = Tensor("", list(shape), dtype or self.random.choice(list(DTYPES)))
        if value is None:
            value = torch.randn(shape, generator=self.generator).to(DTYPES[tensor.dtype])
        tensor.name = self.parameter(value, self.type(tensor))
        return tensor

    def size(self, value):
        if not self.dynamic or value == 1:
            return str(value)
        if value not in self.size_names:
            self.size_names[value] = self.parameter(value, "index")
        return self.size_names[value]

    def sizes(self, shape):
        names = [self.size(size) for size in shape if self.dynamic and size != 1]
        return f"sizes({', '.join(names)})" if names else ""

    def emit(self, syntax, operands, shape, dtype=None, layout=False):
        result = Tensor(f"%{len(self.lines)}", list(shape), dtype or self.random.choice(list(DTYPES)))
        types = ", ".join(o if isinstance(o, str) else self.type(o) for o in operands)
        signature = f"{types} to {self.type(result)}" if layout else f"({types}) -> {self.type(result)}"
        self.lines.append(f"{result.name} = train.{syntax} : {signature}")
        return result

    def axis(self, x):
        return self.random.choice([len(x.shape) - 1, self.random.randrange(len(x.shape))])

    def reshape(self, x, shape):
        return self.emit(f"reshape {x.name} {self.sizes(shape)}", [x], shape, x.dtype, layout=True)

    def make_unary(self, x):
        return self.emit(f"{self.random.choice(['tanh', 'neg', 'sigmoid', 'abs'])} {x.name}", [x], x.shape)

    def make_binary(self, x):
        def fits(y):
            return len(y.shape) <= len(x.shape) and all(
                size in (1, own) for size, own in zip(y.shape[::-1], x.shape[::-1], strict=False)
            )

        y = self.random.choice([t for t in self.tensors if fits(t)])
        if self.random.random() < 0.2:
            y = self.argument([self.random.choice([1, size]) for size in x.shape])
        return self.emit(f"{self.random.choice(['add', 'sub', 'maximum'])} {x.name}, {y.name}", [x, y], x.shape)

    def make_reshape(self, x):
        axis = self.axis(x)
        size = x.shape[axis]
        if len(x.shape) < 4 and self.random.random() < 0.5:
            factor = self.random.choice([f for f in range(1, size + 1) if size % f == 0] or [1])
            return self.reshape(x, [*x.shape[:axis], factor, size // factor, *x.shape[axis + 1 :]])
        first = max(axis - 1, 0)
        return self.reshape(x, [*x.shape[:first], math.prod(x.shape[first : axis + 1]), *x.shape[axis + 1 :]])

    def make_transpose(self, x):
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        return self.emit(f"transpose {x.name} {order}", [x], [x.shape[i] for i in order], x.dtype, layout=True)

    def make_broadcast(self, x):
        shape = [self.random.choice(SIZES) if size == 1 else size for size in x.shape]
        return self.emit(f"broadcast {x.name} {self.sizes(shape)}", [x], shape, x.dtype, layout=True)

    def make_slice(self, x):
        axis, step, shape = self.axis(x), self.random.choice([1, 1, 2]), list(x.shape)
        offset = self.random.choice([o for o in (0, 0, 1, 16) if o == 0 or o < shape[axis]])
        most = len(range(offset, shape[axis], step))
        shape[axis] = 0 if self.random.random() < 0.03 else self.random.choice([most, min(most, 16), (most + 1) // 2])
        syntax = f"slice {x.name} along {axis} [{self.size(offset)}, {self.size(shape[axis])}, {step}]"
        return self.emit(syntax, [x], shape, x.dtype, layout=True)

    def make_pad(self, x):
        axis, shape = self.axis(x), list(x.shape)
        before, after = self.random.choices([0, 2, 3, 16], k=2)
        shape[axis] += before + after
        syntax = f"pad {x.name}, %half along {axis} [{self.size(before)}, {self.size(after)}]"
        return self.emit(syntax, [x, "f64"], shape, x.dtype)

    def make_concat(self, x):
        axis, shape = self.axis(x), list(x.shape)
        shape[axis] = self.random.choice(SIZES)
        parts = self.random.sample([x, self.argument(shape, x.dtype), x], 3)
        shape[axis] += 2 * x.shape[axis]
        return self.emit(f"concat {', '.join(t.name for t in parts)} along {axis}", parts, shape, x.dtype)

    def make_reduction(self, x):
        axes = sorted({self.axis(x), self.axis(x)})
        name = "max" if 0 not in x.shape and self.random.random() < 0.3 else "sum"
        kept = [size for axis, size in enumerate(x.shape) if axis not in axes]
        y = self.emit(f"{name} {x.name} over {axes}", [x], kept)
        if self.random.random() < 0.3:
            return y
        y = self.reshape(y, [1 if axis in axes else size for axis, size in enumerate(x.shape)])
        return self.emit(f"sub {x.name}, {y.name}", [x, y], x.shape)

    def make_softmax(self, x):
        return self.emit(f"softmax {x.name} along {self.axis(x)}", [x], x.shape)

    def make_cumsum(self, x):
        return self.emit(f"cumsum {x.name} along {self.axis(x)} {self.random.choice(['', 'reverse'])}", [x], x.shape)

    def make_index(self, x):
        if not x.shape[0]:
            return x
        count = self.random.choice(SIZES)
        rows = torch.randint(-x.shape[0], x.shape[0], (count,), generator=self.generator)
        indices = self.argument([count], "i64", rows)
        y = self.emit(f"index {x.name}[{indices.name}]", [x, indices], [count, *x.shape[1:]], x.dtype)
        if self.random.random() < 0.5:
            return y
        return self.emit(f"index_backward {y.name}, {x.name}[{indices.name}]", [y, x, indices], x.shape, x.dtype)

    def make_matmul(self, x):
        if len(x.shape) < 2:
            return self.reshape(x, [1, *x.shape])
        size = self.random.choice(SIZES)
        if self.random.random() < 0.5:
            lhs, rhs = x, self.argument([x.shape[-1], size])
        else:
            lhs, rhs = self.argument([*x.shape[:-2], size, x.shape[-2]]), x
        y = self.emit(f"matmul {lhs.name}, {rhs.name}", [lhs, rhs], [*lhs.shape[:-1], rhs.shape[-1]])
        return self.make_transpose(y) if self.random.random() < 0.3 else y


class EmptyProgram(Program):
    """It starts from no elements, which a reshape may give any shape that has a 0."""

    def first_shape(self):
        return self.random.sample([0, *super().first_shape()[:2]], 3)

    def make_any_reshape(self, x):
        if 0 not in x.shape:
            return self.make_reshape(x)
        first, end = sorted(self.random.choices(range(len(x.shape) + 1), k=2))
        shape = [*x.shape[:first], *self.random.choices(SIZES[:5], k=self.random.randint(0, 2)), *x.shape[end:]][-4:]
        return self.reshape(x, shape if 0 in shape else [*shape[1:], 0])
