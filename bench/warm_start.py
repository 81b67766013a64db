"""Prints the seconds that a new process spends importing Halfulp and in its backend. The cache is to be warm."""

import argparse
import importlib
import time
from collections.abc import Callable
from typing import Any

import torch
from workloads import gpt2, in_bf16, llama

MODELS: dict[str, Callable[..., Any]] = {"gpt2": gpt2, "llama": llama}


def backend(graph: torch.fx.GraphModule, inputs: list[Any]) -> Any:
    start = time.perf_counter()
    compiled = importlib.import_module("halfulp.backend").compile_graph(graph, inputs, options={"strict": True})
    print(time.perf_counter() - start)
    return compiled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    in_bf16(MODELS[args.model](4, 128, args.quick).compiled(backend=backend))()


if __name__ == "__main__":
    main()
