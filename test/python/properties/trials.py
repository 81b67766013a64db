"""Deals the ops out to seeds, and compiles and runs the graphs that they give."""

import contextlib
import dataclasses
import math
import random

import torch
from generator import Generator
from graphs import Text
from halfulp import _native
from harness import assert_identical, chosen_seeds
from makers import GLUE

OPS_IN_A_GRAPH = 5


def first_seeds(makers, rounds=1):
    """Enough to deal out all `makers` so many times."""
    return range(math.ceil(rounds * len(makers) / OPS_IN_A_GRAPH))


def seeds(makers, rounds):
    return chosen_seeds(first_seeds(makers, rounds))


def draw(seed, makers, glue=GLUE, accumulator="default", **options):
    """Consecutive seeds take their ops from one shuffled deck, so a few of them hold every op."""
    hand = []
    for position in range(seed * OPS_IN_A_GRAPH, (seed + 1) * OPS_IN_A_GRAPH):
        deck, card = divmod(position, len(makers))
        hand.append(random.Random(deck).sample(makers, len(makers))[card])
    return dataclasses.replace(Generator(seed, **options).build(hand, glue), accumulator=accumulator)


class Program:
    """A compiled graph. It gives all values and gradients, or with `sparse` only the outputs and the arguments'."""

    def __init__(self, graph, sparse=False, dynamic=False, apart=False, **options):
        results = [op.result for op in graph.ops]
        self.graph = graph
        self.shown = list(graph.seeds) if sparse else results
        self.wanted = [each for each in graph.values if not sparse or each not in results]
        self.text = Text(graph, self.shown, self.wanted, dynamic, apart)
        self.options = {name: str(value) for name, value in options.items()}
        self.options["accumulator"] = graph.accumulator
        with self.explained():
            self.functions = _native.compile(self.text.source, "graph", self.options, torch.Tensor)

    @contextlib.contextmanager
    def explained(self, how=""):
        """A failure inside shows the program. Its test's name has the seed."""
        try:
            yield
        except Exception as error:
            error.add_note(f"{how} with {self.options}:\n{self.text.source}")
            raise

    def run(self, given=lambda value: value.data, threads=1, sizes=None):
        """The tensor of each value, and that of each gradient. `sizes` maps the graph's sizes to others."""
        inputs = {each: given(each) for each in self.graph.inputs}
        numbers = [(sizes or {}).get(size, size) for size in self.text.sizes]
        with self.explained():
            if backward := self.functions.get("backward"):
                arguments = [inputs[each] for each in self.graph.arguments] + numbers
                results = self.functions["main"](arguments, threads)
                saved = [(results if is_result else arguments)[at] for is_result, at, _ in backward.saved_arguments]
                gradients = backward(saved + [inputs[each] for each in self.graph.seeds.values()], threads)
            else:
                results = self.functions["main"]([*inputs.values(), *numbers], threads)
                gradients = results[len(self.shown) :]
        return inputs | dict(zip(self.shown, results, strict=False)), dict(zip(self.wanted, gradients, strict=True))


def assert_same(actual, expected, part=lambda tensor: tensor):
    """Of two runs. `actual` may have fewer values, each of which is `part` of the expected one."""
    for kind, found, wanted in zip(("the value", "the gradient of"), actual, expected, strict=True):
        for value, tensor in found.items():
            try:
                assert_identical([tensor], [part(wanted[value])])
            except AssertionError as error:
                raise AssertionError(f"{kind} {value.name}: {error}") from None
