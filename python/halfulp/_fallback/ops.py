"""Dynamo's graph as a list of ops, any run of which can be made a graph of its own."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

from .._capture.locations import locate, name_of
from .._symbols import expression
from .._trace import Location, Symbolic, UnsupportedError
from .examples import example_of, is_dense
from .modes import Modes, ModeWriter, after, are_closed, changes_modes


@dataclass(eq=False)
class Op:
    """A call, and the nodes that unpack its results. So no tuple of tensors crosses a cut."""

    nodes: list[fx.Node]
    modes: Modes
    location: Location

    @property
    def call(self) -> fx.Node:
        return self.nodes[0]

    @property
    def name(self) -> str:
        return name_of(self.call)

    @property
    def operands(self) -> list[fx.Node]:
        return self.call.all_input_nodes


@dataclass(frozen=True)
class Excerpt:
    """Some ops as a graph, and the nodes that its inputs and outputs stand for."""

    graph: fx.GraphModule
    examples: list[Any]
    inputs: list[fx.Node]
    outputs: list[fx.Node]


def _unpacks(node: fx.Node) -> bool:
    if node.target is not operator.getitem or not isinstance(node.args[0], fx.Node):
        return False
    whole = example_of(node.args[0])
    return node.args[0].op != "placeholder" and isinstance(whole, tuple | list) and not isinstance(whole, torch.Size)


class Ops:
    def __init__(self, graph: fx.GraphModule, examples: Sequence[Any], start: Location) -> None:
        self.graph = graph
        self.inputs: list[fx.Node] = graph.graph.find_nodes(op="placeholder")
        self.all: list[Op] = []
        self.final_modes: Modes = ()
        self._examples: Mapping[fx.Node, Any] = dict(zip(self.inputs, examples, strict=True))
        # The first node that has each symbol as its value.
        self._symbols: dict[sympy.Expr, fx.Node] = {}
        self._places = {node: place for place, node in enumerate(graph.graph.nodes)}
        owners: dict[fx.Node, Op] = {}
        for node in graph.graph.nodes:
            start = locate(node) or start
            if isinstance(value := example_of(node), Symbolic):
                self._symbols.setdefault(expression(value), node)
            if not node.op.startswith("call"):
                continue
            if name_of(node).startswith("set_autocast_"):
                raise UnsupportedError("it is not supported").at(name_of(node), start)
            if changes_modes(node):
                self.final_modes = after(self.final_modes, node)
            elif _unpacks(node):
                owners[node] = owners[node.args[0]]
                owners[node].nodes.append(node)
            else:
                owners[node] = Op([node], self.final_modes, start)
                self.all.append(owners[node])
        if not are_closed(self.final_modes):
            raise UnsupportedError("it is entered and never left").at("torch.autocast", start)

    def example(self, node: fx.Node) -> Any:
        """The real one for an input, if there is one, since a fake tensor does not always show its class."""
        return self._examples.get(node, example_of(node))

    def attribute(self, node: fx.Node) -> Any:
        return operator.attrgetter(str(node.target))(self.graph)

    def bodies(self, op: Op) -> list[fx.GraphModule]:
        attributes = (self.attribute(node) for node in op.operands if node.op == "get_attr")
        return [each for each in attributes if isinstance(each, fx.GraphModule)]

    def excerpt(self, ops: Sequence[Op], with_modes: bool = True) -> Excerpt:
        """Like the whole graph, it starts in the modes that this is called in."""
        inside = {node for op in ops for node in op.nodes}
        operands = dict.fromkeys(node for op in ops for node in op.operands if node not in inside)
        inputs = [node for node in operands if node.op != "get_attr"]
        inputs += [node for node in self._sources_of_symbols(ops) if node not in operands]
        graph = fx.Graph()
        copies = {node: _placeholder(graph, node) for node in inputs}
        copies |= {node: graph.node_copy(node) for node in operands if node.op == "get_attr"}
        modes = ModeWriter(graph)
        for op in ops:
            modes.change_to(op.modes if with_modes else ())
            for node in op.nodes:
                copies[node] = graph.node_copy(node, copies.__getitem__)
        modes.leave()
        outputs = [node for op in ops for node in op.nodes if not inside.issuperset(node.users)]
        graph.output(tuple(copies[node] for node in outputs))
        return Excerpt(fx.GraphModule(self.graph, graph), list(map(self.example, inputs)), inputs, outputs)

    def _sources_of_symbols(self, ops: Sequence[Op]) -> Iterator[fx.Node]:
        """Any symbol of the graph's inputs may be needed, since a later guard can replace another by it."""
        nodes = [node for op in ops for node in (*op.operands, *op.nodes)]
        values = (leaf for node in nodes for leaf in tree_leaves(example_of(node)))
        sizes = (each for value in values for each in (value.shape if is_dense(value) else [value]))
        of_data = free_unbacked_symbols([each for each in sizes if isinstance(each, Symbolic)])
        for symbol, node in self._symbols.items():
            is_wanted = symbol in of_data if free_unbacked_symbols(symbol) else symbol.is_Symbol
            if (is_wanted or node.op == "placeholder") and self._places[node] < self._places[ops[0].call]:
                yield node


def _placeholder(graph: fx.Graph, node: fx.Node) -> fx.Node:
    placeholder = graph.placeholder(node.name)
    placeholder.meta = {key: value for key, value in node.meta.items() if key != "grapharg"}
    # Two nodes can have one example, and capture tells tensors apart by identity. Nor may it reshape Dynamo's.
    if node.op != "placeholder" and is_dense(example := example_of(node)):
        placeholder.meta["example_value"] = example.detach()
    return placeholder
