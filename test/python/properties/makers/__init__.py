"""How to draw each op, and what it means. A maker is named after its op, and follows the op's description."""

from . import (
    attention,
    class_loss,
    contract,
    conv,
    embedding,
    glue,
    index,
    norm,
    pointwise_loss,
    pool,
    product,
    reduce,
    softmax,
    statistic,
)


def _of(*families):
    return [make for family in families for make in family.MAKERS]


GLUE = glue.MAKERS
# Their results and gradients are sums of products, so small integers make them exact.
LINEAR = [*_of(contract, conv, embedding, index, pool, reduce), contract.grouped_linear, *glue.BROADCASTING]
ALL = [*LINEAR, *_of(attention, class_loss, norm, pointwise_loss, product, softmax, statistic), glue.pow]
# Each can be drawn so that it does not mix the rows of its first operand.
BY_ROW = [*_of(attention, class_loss, contract, conv, norm, pool, reduce, softmax, statistic)]
# Each can be drawn so that zeros at the end of its operands are zero terms at the end of its sum.
PLAIN_SUMS = [reduce.sum, *contract.MAKERS, statistic.vector_norm, pointwise_loss.mse_loss]
