"""Assertions on the values of tensors, which Dynamo makes of Python's `assert`."""

import torch

from .builder import Builder, rule
from .ir import Operation, Value, string_literal


@rule("_assert_async")
def assert_async(b: Builder, condition: Value, message: str = "an assertion failed") -> list[Value]:
    fault = b.cast(b.compare("eq", b.reshape(condition, []), 0), torch.int32)
    # An op's head is a format string.
    text = string_literal(message).replace("{", "{{").replace("}", "}}")
    b.operations.append(Operation([], f"train.raise {{}} [{text}] : {fault.type}", [fault], "", b.arguments.location))
    return []
