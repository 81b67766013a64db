"""Matrix products for the simulator: a program for any layout, and functions whose factors are views."""

from harness import normal
from programs import DTYPES, Program


class Product(Program):
    """`m` by `k` times `k` by `n`. A `t` in `layout` is a factor that lies transposed."""

    def __init__(self, m, n, k, layout="nn", types="bf16 bf16 f32", batch="", **options):
        self.layout, self.dtypes = layout, [DTYPES[each] for each in types.split()]
        lhs, rhs, result = types.split()
        swap = "[0, 2, 1]" if batch else "[1, 0]"
        arguments, lines, factors = [], [], []
        for name, way, (rows, columns), element in zip("ab", layout, [(m, k), (k, n)], [lhs, rhs], strict=True):
            stored = (columns, rows) if way == "t" else (rows, columns)
            arguments.append(f"%{name}: {batch}{stored[0]}x{stored[1]}x{element}")
            if way == "t":
                lines.append(f"%{name}t: {batch}{rows}x{columns}x{element} = train.transpose %{name} {swap}")
            factors.append(f"%{name}t" if way == "t" else f"%{name}")
        lines.append(f"%y: {batch}{m}x{n}x{result} = train.matmul {', '.join(factors)}")
        super().__init__(", ".join(arguments), *lines, **options)

    def multiply(self, m, n, k, *batch):
        a, b = normal(*batch, m, k, dtype=self.dtypes[0]), normal(*batch, k, n, dtype=self.dtypes[1], seed=1)
        return self.run_on(a, b)

    def run_on(self, *factors):
        stored = [each.mT if way == "t" else each for way, each in zip(self.layout, factors, strict=True)]
        counts = self.run(*(each.contiguous() for each in stored))
        assert sum(kernel.total["main_loop_bank_conflicts"] for kernel in products(counts)) == 0
        return counts


def products(counts):
    return [kernel for kernel in counts.kernels if kernel.name.startswith("contract")]


def heads(x, count):
    return x.unflatten(-1, (count, -1)).transpose(1, 2)


VIEWS = {
    "slices of one projection": (
        lambda x, w: (heads(x @ w, 6)[:, :2] @ heads(x @ w, 6)[:, 2:4].mT).transpose(1, 2).flatten(2) @ w[:22],
        [(2, 11, 24), (24, 48)],
    ),
    "odd offsets and steps": (lambda x, w: x[:, 1:20, 3::2] @ w[5:24, 1:], [(2, 21, 40), (24, 32)]),
    "a tied odd vocabulary": (lambda x, w: (x @ w.T).log_softmax(-1) @ w, [(2, 9, 16), (37, 16)]),
    "broadcast batches": (lambda x, w: x[:, None] @ w.mT, [(2, 5, 7), (3, 6, 7)]),
    "broadcast rows": (lambda x, w: x.expand(9, 12) @ w.expand(12, 10), [(1, 12), (12, 1)]),
    "single elements": (lambda x, w: (x @ w) @ w, [(5, 1, 1), (5, 1, 1)]),
    "row statistics": (lambda x, w: x.sum(-1) @ w, [(6, 11, 8), (11, 5)]),
    "joined heads": (lambda x, w: (x @ x.mT).transpose(1, 2).flatten(2) @ w, [(2, 3, 8, 5), (24, 4)]),
}
