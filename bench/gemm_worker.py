"""Times matrix products in the one library that the argument names. Reads a request and prints an answer, as JSON."""

import functools
import importlib.metadata
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

# A library that emulates bf16 needs most of a minute for one product, and gets no second try at it.
PATIENCE_SECONDS = 15
# Repeated to fill the factors, which is much faster than drawing them. Its length is prime, so that no rows are equal.
NOISES = np.random.default_rng(0).random((2, 1_000_003), np.float32) - 0.5
Product = Callable[[Any, Any], Any]


@dataclass
class Library:
    version: str
    from_numpy: Callable[[Any], Any]
    to_numpy: Callable[[Any], Any]
    compile: Callable[[Product], Product]
    dtypes: tuple[str, ...] = ("bf16", "f32")


def load_torch(threads: int, halfulp: bool) -> Library:
    import torch

    def from_numpy(array: Any) -> torch.Tensor:
        tensor = torch.from_numpy(array.astype(np.float32))
        return tensor.to(torch.float32 if array.dtype == np.float32 else torch.bfloat16, copy=True)

    def through_halfulp(product: Product) -> Product:
        torch.compiler.reset()
        return torch.compile(product, backend="halfulp", dynamic=False, options={"strict": True})

    torch.set_num_threads(threads)
    version = f"Halfulp {importlib.metadata.version('halfulp')}" if halfulp else f"PyTorch {torch.__version__}"
    return Library(version, from_numpy, lambda y: y.float().numpy(), through_halfulp if halfulp else lambda f: f)


def load_onednn(threads: int) -> Library:
    """PyTorch's own f32 products go to MKL. A linear layer on oneDNN's tensors has the three layouts."""
    import torch

    aten = torch.ops.aten
    # One of them wants its weight as a plain tensor. The first call converts it, and that call is never the best.
    plain = functools.lru_cache(1)(torch.Tensor.to_dense)
    products: dict[Product, Product] = {
        PRODUCTS["NT"]: aten.mkldnn_linear,
        PRODUCTS["NN"]: lambda dy, w: aten.mkldnn_linear_backward_input([len(dy), w.size(1)], dy, plain(w)),
        PRODUCTS["TN"]: lambda dy, x: aten.mkldnn_linear_backward_weights(dy, x, torch.empty(0), False)[0],
    }
    torch.set_num_threads(threads)

    def compile(product: Product) -> Product:
        return products[product]

    return Library(
        "its oneDNN", lambda a: torch.from_numpy(a).to_mkldnn(), lambda y: y.to_dense().numpy(), compile, ("f32",)
    )


def load_openblas(threads: int) -> Library:
    import threadpoolctl

    threadpoolctl.threadpool_limits(threads)
    (blas,) = (pool for pool in threadpoolctl.threadpool_info() if pool["internal_api"] == "openblas")
    version = f"OpenBLAS {blas['version']} with its {blas['architecture']} kernel"
    return Library(version, np.asarray, np.asarray, lambda product: product, ("f32",))


def load_xla(threads: int) -> Library:
    import jax

    def through_xla(product: Product) -> Product:
        jitted = jax.jit(product)
        return lambda a, b: jitted(a, b).block_until_ready()

    device = jax.devices("cpu")[0]
    return Library(f"XLA of jax {jax.__version__}", lambda a: jax.device_put(a, device), np.asarray, through_xla)


LOADERS: dict[str, Callable[[int], Library]] = {
    "Halfulp": lambda threads: load_torch(threads, halfulp=True),
    "PyTorch": lambda threads: load_torch(threads, halfulp=False),
    "oneDNN": load_onednn,
    "OpenBLAS": load_openblas,
    "XLA": load_xla,
}
PRODUCTS: dict[str, Product] = {"NN": lambda a, b: a @ b, "NT": lambda a, b: a @ b.T, "TN": lambda a, b: a.T @ b}


def measure(library: Library, layout: str, dtype: str, sizes: tuple[int, int, int], seconds: float) -> float:
    """GFLOP/s of the fastest call, if its result is right."""
    m, n, k = sizes
    a, b = (
        np.resize(noise, shape[::-1] if stored == "T" else shape)
        for noise, shape, stored in zip(NOISES, ((m, k), (k, n)), layout, strict=True)
    )
    operands = [
        library.from_numpy(each.astype(ml_dtypes.bfloat16 if dtype == "bf16" else np.float32)) for each in (a, b)
    ]
    run = library.compile(PRODUCTS[layout])
    times: list[float] = []
    while sum(times) < PATIENCE_SECONDS and (len(times) < 4 or sum(times[1:]) < seconds):
        start = time.perf_counter()
        result = run(*operands)
        times.append(time.perf_counter() - start)
    # By einsum, which wakes no BLAS threads.
    row = np.einsum("k,kn->n", a[:, -1] if layout[0] == "T" else a[-1], b.T if layout[1] == "T" else b)
    error = np.linalg.norm(library.to_numpy(result)[-1].astype(np.float32) - row) / np.linalg.norm(row)
    if not error < 0.02:
        raise SystemExit(f"{library.version} is off by {error:.1%} on {layout} {dtype} {sizes}")
    return 2 * m * n * k / min(times) / 1e9


def main() -> None:
    request = json.load(sys.stdin)
    library = LOADERS[sys.argv[1]](request["threads"])
    rates = [
        measure(library, case["layout"], case["dtype"], case["sizes"], request["seconds"])
        if case["dtype"] in library.dtypes
        else 0
        for case in request["cases"]
    ]
    json.dump({"version": library.version, "rates": rates}, sys.stdout)


if __name__ == "__main__":
    main()
