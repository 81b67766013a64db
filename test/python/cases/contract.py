"""Matrix products and attention."""

import halfulp
import torch
import torch.nn.functional as F

attend = F.scaled_dot_product_attention

FAMILIES = {
    "product": {
        "linear": lambda cube, weight, bias: F.linear(cube, weight, bias),
        "linear of a vector": lambda row, weight: F.linear(row, weight),
        "grouped linear": lambda x, experts, sizes, biases: halfulp.grouped_linear(x, experts, sizes, biases),
        "mm": lambda x, matrix: x.mm(matrix),
        "addmm": lambda bias, x, matrix: torch.addmm(bias, x, matrix),
        "bmm": lambda cube, matrices: cube.bmm(matrices),
        "baddbmm": lambda column, cube, matrices: torch.baddbmm(column, cube, matrices),
        "batch by matrix": lambda cube, matrix: cube @ matrix,
        "matrix by batch": lambda x, matrices: x @ matrices,
        "broadcast batches": lambda cube, deep: cube @ deep,
        "vector by batch": lambda row, matrices: row @ matrices,
        "batch by vector": lambda cube, row: cube @ row,
        "einsum": lambda cube, matrices: torch.einsum("bnm, bmk -> kbn", cube, matrices),
        "einsum over two": lambda cube, other_cube: torch.einsum("anm,bnm->ab", cube, other_cube),
        "mv": lambda x, row: x.mv(row),
        "dot": lambda row, shift: row.dot(shift),
    },
    "attention": {
        "plain": lambda query, key, value: attend(query, key, value),
        "causal": lambda query, key, value: attend(query, key, value, is_causal=True, scale=0.2),
        "masked": lambda query, key, value, key_mask: attend(query, key, value, key_mask),
        "biased": lambda query, key, value, vector: attend(query, key, value, vector.detach()[None]),
        "grouped": lambda query, few_heads: attend(query, few_heads, few_heads, enable_gqa=True),
        "without heads": lambda query, key, value: attend(query[0], key[0], value[0, ..., :5]) * 2,
    },
}
