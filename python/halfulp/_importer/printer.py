"""Writes the text of a module: @forward, with its autocast regions and its request for @backward."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._trace import Location
from .arguments import Argument
from .ir import Autocast, Operation, Value, string_literal, types


def _spell(location: Location) -> str:
    text = f"{string_literal(location.file)}:{location.line}:0"
    if location.op:
        text = f"{string_literal(location.op)}({text})"
    origin, op = location.origin or ("", "")
    notes = {"module": location.module, "origin": origin, "op": op}
    listed = ", ".join(f"{key} = {string_literal(value)}" for key, value in notes.items() if value)
    return f"fused<{{{listed}}}>[{text}]" if listed else text


class _Printer:
    """Prints operations, and gathers each run of them under one autocast into a region."""

    def __init__(self, clauses: Mapping[Value, str]) -> None:
        """`clauses` follow the operands of the ops with those results."""
        self._clauses = clauses
        self._outer_names: dict[Value, str] = {}
        self._locations: dict[str, str] = {}

    def names(self, values: Iterable[Value]) -> list[str]:
        return [self._outer_names.get(value, value.name) for value in values]

    def typed(self, values: Sequence[Value]) -> str:
        return f"{', '.join(self.names(values))} : {types(values)}" if values else ""

    def locate(self, location: Location) -> str:
        return f"loc({self._locations.setdefault(_spell(location), f'#loc{len(self._locations)}')})"

    def location_aliases(self) -> Iterator[str]:
        return (f"{alias} = loc({location})" for location, alias in self._locations.items())

    def body(self, operations: Sequence[Operation], returned: Sequence[Value]) -> Iterator[str]:
        last_use = {operand: place for place, operation in enumerate(operations) for operand in operation.reads()}
        last_use |= dict.fromkeys(returned, len(operations))
        end = 0
        for autocast, group in itertools.groupby(operations, lambda operation: operation.autocast):
            run = list(group)
            end += len(run)
            if autocast is None:
                yield from map(self._line, run)
            else:
                escaping = [value for each in run for value in each.results if last_use.get(value, -1) >= end]
                yield from self._region(autocast, run, escaping)

    def _line(self, operation: Operation) -> str:
        head = operation.head.format(*self.names(operation.operands))
        where = self.locate(operation.location)
        if not operation.results:
            return f"{head} {where}"
        if clause := self._clauses.get(operation.results[0]):
            head += f" {clause}"
        line = f"{', '.join(self.names(operation.results))} = {head}{operation.tail}"
        if region := operation.region:
            arguments = ", ".join(f"{each.name}: {each.type}" for each in region.arguments)
            body = [*self.body(region.operations, region.yielded), f"train.yield {self.typed(region.yielded)} {where}"]
            line = "\n  ".join([f"{line} {{", f"^bb0({arguments}):", *(f"  {each}" for each in body), "}"])
        return f"{line} {where}"

    def _region(self, autocast: Autocast, run: Sequence[Operation], escaping: Sequence[Value]) -> Iterator[str]:
        if not escaping:
            return
        outer = [f"%out{value.name[1:]}" for value in escaping]
        yield f"{', '.join(outer)} = train.autocast {autocast} -> {types(escaping)} {{"
        yield from (f"  {self._line(operation)}" for operation in run)
        yield f"  train.yield {self.typed(escaping)} {self.locate(run[-1].location)}"
        yield f"}} {self.locate(run[0].location)}"
        self._outer_names.update(zip(escaping, outer, strict=True))


def _signature(arguments: Sequence[Argument], results: Sequence[Value]) -> list[str]:
    lines = [
        f"    {each.value.name}: {each.value.type} {{halfulp.name = {string_literal(each.name)}}}" for each in arguments
    ]
    return ["func.func @forward(", ",\n".join(lines), f") -> ({types(results)}) {{"]


def _backward(printer: _Printer, outputs: Sequence[Value], inputs: Sequence[Value], location: Location) -> list[str]:
    seeds = [Value(f"%seed{index}", output.type, output.dtype) for index, output in enumerate(outputs)]
    gradients = [Value(f"%d{each.name[1:]}", each.type, each.dtype) for each in inputs]
    of, where = f"of({printer.typed(outputs)})", printer.locate(location)
    return [
        f"train.backward @backward {of} {{",
        f"^bb0({', '.join(f'{seed.name}: {seed.type}' for seed in seeds)}):",
        f"  {', '.join(printer.names(gradients))} = train.gradient {of} seeds({printer.typed(seeds)})",
        f"      for({printer.typed(inputs)}) -> {types(gradients)} {where}",
        f"  train.yield {printer.typed(gradients)} {where}",
        f"}} {where}",
    ]


def print_module(
    arguments: Sequence[Argument],
    operations: Sequence[Operation],
    results: Sequence[Value],
    seeds: Sequence[int],
    gradients: Sequence[int],
    location: Location,
    clauses: Mapping[Value, str],
) -> str:
    """@backward takes a gradient for the results at `seeds`, and gives those of the arguments at `gradients`."""
    printer = _Printer(clauses)
    body = list(printer.body(operations, results))
    if gradients:
        differentiated = [results[index] for index in seeds]
        body += _backward(printer, differentiated, [arguments[index].value for index in gradients], location)
    where = printer.locate(location)
    body.append(f"return {printer.typed(results)} {where}")
    lines = [*_signature(arguments, results), *(f"  {line}" for line in body), f"}} {where}"]
    return "\n".join([*lines, *printer.location_aliases(), ""])
