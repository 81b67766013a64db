"""Ops that look up the rows of a table."""

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, rule
from .index import look_up, name_errors, not_negative
from .ir import Value, keyword_slots

_NO_RENORMALIZING = "max_norm is not supported, since it changes the table in place"


def _options(padding: Size | None, by_frequency: bool, sparse: bool) -> dict[str, int | str]:
    if sparse:
        raise UnsupportedError("sparse gradients are not supported; pass sparse=False")
    options: dict[str, int | str] = {} if padding is None else {"padding_index": int(padding)}
    return options | ({"scale_by_frequency": "unit"} if by_frequency else {})


@rule("embedding")
def embedding(b: Builder, weight: Value, indices: Value, padding: Size, by_frequency: bool, sparse: bool) -> Value:
    options = _options(padding if padding >= 0 else None, by_frequency, sparse)
    if not weight.dtype.is_floating_point:
        name_errors(b)
        return look_up(b, weight, [not_negative(b, indices, weight.shape[0])])
    return b.emit("train.embedding {}, {}", [indices, weight], [(b.dtype, b.shape)], options)[0]


@rule("embedding_renorm")
def embedding_renorm(b: Builder, *_: object) -> Value:
    raise UnsupportedError(_NO_RENORMALIZING)


@rule("embedding_bag.functional")
def embedding_bag(
    b: Builder,
    indices: Value,
    weight: Value,
    offsets: Value | None,
    max_norm: Number | None,
    _norm_type: Number,
    by_frequency: bool,
    mode: str,
    sparse: bool,
    scales: Value | None,
    include_last_offset: bool,
    padding: Size | None,
) -> Value:
    if max_norm is not None:
        raise UnsupportedError(_NO_RENORMALIZING)
    if indices.dtype.is_floating_point:  # PyTorch still takes its old order of these.
        indices, weight = weight, indices
    options = _options(padding if padding is None or padding >= 0 else weight.shape[0] + padding, by_frequency, sparse)
    if include_last_offset and offsets is not None:
        options["include_last_offset"] = "unit"
    given = {name: each for name, each in (("offsets", offsets), ("scales", scales)) if each is not None}
    head = f"train.embedding_bag {mode} {{}}, {{}}{keyword_slots(given)}"
    return b.emit(head, [indices, weight, *given.values()], [(b.dtype, b.shape)], options)[0]
