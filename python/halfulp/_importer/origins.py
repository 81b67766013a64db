"""Says why each of the importer's casts is there, for the precision report. docs/report.md lists the reasons."""

from collections.abc import Sequence
from dataclasses import replace

from .._trace import Call
from .ir import Operation, Value

_USERS_CASTS = ("aten.to", "aten._to_copy", "aten.type_as", "aten.copy", "aten.copy_")


def with_origins(operations: Sequence[Operation], call: Call, results: Sequence[Value | None]) -> list[Operation]:
    """`operations` are those of `call`. A cast that is given no origin is one that the user wrote."""

    def explain(cast: Operation) -> Operation:
        reason = "result" if cast.results[0] in results else "composite"
        return replace(cast, location=replace(cast.location, origin=(reason, call.name)))

    if call.name in _USERS_CASTS:
        return list(operations)
    return [explain(each) if each.head.startswith("train.cast") else each for each in operations]
