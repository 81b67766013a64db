"""Dynamo makes attributes of the tensors whose address is static, as an optimizer's are. Here they become inputs."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import fx

Backend: TypeAlias = Callable[[fx.GraphModule, Sequence[Any]], Callable[..., Any]]


def with_attributes_as_inputs(
    backend: Backend, graph: fx.GraphModule, example_inputs: Sequence[Any]
) -> Callable[..., Any]:
    """Compiles a copy of `graph` that takes its tensor attributes after its inputs."""
    getters = {node.target: operator.attrgetter(node.target) for node in graph.graph.find_nodes(op="get_attr")}
    getters = {name: get for name, get in getters.items() if isinstance(get(graph), torch.Tensor)}
    if not getters:
        return backend(graph, example_inputs)

    lifted = fx.Graph()
    copies = {node: lifted.node_copy(node) for node in graph.graph.find_nodes(op="placeholder")}
    added = {name: lifted.placeholder(name.replace(".", "_")) for name in getters}
    for node in graph.graph.find_nodes(op="get_attr"):
        if node.target in added:
            copies[node] = added[node.target]
            copies[node].meta = dict(node.meta)
    lifted.output(lifted.graph_copy(graph.graph, copies))

    # They are looked up at each call, since Dynamo takes them off the graph to free them with their optimizer.
    def attributes() -> list[torch.Tensor]:
        return [get(graph) for get in getters.values()]

    run = backend(fx.GraphModule(graph, lifted), [*example_inputs, *attributes()])
    return lambda *inputs: run(*inputs, *attributes())
