"""What lies between the matrix products: sparse layers, rectifiers and the moves' scores.

A sparse matrix comes as `spans`, `columns` and `values`: see `Sparse`. `heads` holds, side by side,
every layer that reads a position's context. A kernel is told the `column` at which its own starts,
and the `owners`: the position that each of its rows belongs to.
"""

import numpy as np
from numpy.typing import NDArray

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import kernel
from koikoi_training.cpu_pass.vectors import row_adder

Columns = NDArray[np.uint16]

_ZERO = np.float32(0)
_index = np.uint64  # An unsigned index spares the check for a negative one.
_add_96, _add_64, _add_16, _add_1 = map(row_adder, (96, 64, 16, 1))


@kernel
def compress(dense: Floats, spans: Ints, columns: Columns, values: Floats) -> int:
    """List the nonzero entries, and count them. The lists need room for one entry more."""
    filled = 0
    for i in range(len(dense)):
        spans[i, 0] = filled
        row = dense[i]
        bits = row.view(np.int32)  # quicker to test than floats
        for column in range(_index(len(row))):
            columns[_index(filled)] = column
            filled += bits[column] != 0
        spans[i, 1] = filled
        for entry in range(_index(spans[i, 0]), _index(filled)):
            values[entry] = row[columns[entry]]
    return filled


@kernel
def transpose(
    spans: Ints, columns: Columns, values: Floats, new_spans: Ints, rows: Columns, moved: Floats
) -> None:
    """A counting sort by column. `new_spans` starts as zeros."""
    for i in range(len(spans)):
        for entry in range(_index(spans[i, 0]), _index(spans[i, 1])):
            new_spans[columns[entry], 1] += 1
    filled = 0
    for column in range(len(new_spans)):
        entries = new_spans[column, 1]
        new_spans[column, 0] = new_spans[column, 1] = filled
        filled += entries
    for i in range(len(spans)):
        for entry in range(_index(spans[i, 0]), _index(spans[i, 1])):
            span = new_spans[columns[entry]]
            place = span[1]
            rows[_index(place)], moved[_index(place)], span[1] = i, values[entry], place + 1


@kernel
def _add_rows(columns: Columns, values: Floats, table: Floats, out: Floats) -> None:
    """`out += values @ table[columns]`, in pieces as wide as the registers hold."""
    done, width = 0, len(out)
    if width % 64 == 32 and width > 64:
        _add_96(columns, values, table, done, out)
        done = 96
    while done + 64 <= width:
        _add_64(columns, values, table, done, out)
        done += 64
    while done + 16 <= width:
        _add_16(columns, values, table, done, out)
        done += 16
    for start in range(done, width):
        _add_1(columns, values, table, start, out)


@kernel
def add_product(spans: Ints, columns: Columns, values: Floats, table: Floats, out: Floats) -> None:
    """`out += sparse @ table`."""
    for i in range(len(out)):
        first, end = spans[i, 0], spans[i, 1]
        _add_rows(columns[first:end], values[first:end], table, out[i])


@kernel
def sparse_layer(
    spans: Ints, columns: Columns, values: Floats, table: Floats,
    heads: Floats, column: int, owners: Ints, out: Floats,
) -> None:  # fmt: skip
    """`out = relu(sparse @ table + heads[owners, column:])`."""
    for i in range(len(out)):
        row, head = out[i], heads[owners[i]][column:]
        for k in range(len(row)):
            row[k] = head[k]
        first, end = spans[i, 0], spans[i, 1]
        _add_rows(columns[first:end], values[first:end], table, row)
        for k in range(len(row)):
            row[k] = max(row[k], _ZERO)


@kernel
def rectify(outputs: Floats, bias: Floats) -> None:
    for i in range(len(outputs)):
        row = outputs[i]
        for k in range(len(row)):
            row[k] = max(row[k] + bias[k], _ZERO)


@kernel
def rectify_backward(gradients: Floats, outputs: Floats, bias_gradient: Floats) -> None:
    for i in range(len(outputs)):
        row, output = gradients[i], outputs[i]
        for k in range(len(row)):
            gradient = row[k] * np.float32(output[k] > _ZERO)
            row[k] = gradient
            bias_gradient[k] += gradient


@kernel
def add_to_owners(rows: Floats, owners: Ints, heads: Floats, column: int) -> None:
    for i in range(len(rows)):
        row, head = rows[i], heads[owners[i]][column:]
        for k in range(len(row)):
            head[k] += row[k]


@kernel
def score_moves(
    spans: Ints, columns: Columns, values: Floats, hidden: Floats,
    heads: Floats, plain: int, deep: int, owners: Ints, scores: Floats, products: Floats,
) -> None:  # fmt: skip
    """Each move's score is what this writes in `scores`, plus the sum of its row of `products`."""
    for i in range(len(scores)):
        head, score = heads[owners[i]], _ZERO
        for entry in range(_index(spans[i, 0]), _index(spans[i, 1])):
            score += values[entry] * head[_index(plain + columns[entry])]
        scores[i] = score
        row, product, head = hidden[i], products[i], head[deep:]
        for k in range(len(row)):
            product[k] = row[k] * head[k]


@kernel
def score_moves_backward(
    spans: Ints, columns: Columns, values: Floats, hidden: Floats,
    heads: Floats, plain: int, deep: int, owners: Ints,
    d_scores: Floats, d_hidden: Floats, d_heads: Floats,
) -> None:  # fmt: skip
    for i in range(len(d_scores)):
        d_head, d_score = d_heads[owners[i]], d_scores[i]
        for entry in range(_index(spans[i, 0]), _index(spans[i, 1])):
            d_head[_index(plain + columns[entry])] += d_score * values[entry]
        row, d_row, head, d_head = hidden[i], d_hidden[i], heads[owners[i]][deep:], d_head[deep:]
        for k in range(len(row)):
            d_head[k] += d_score * row[k]
        for k in range(len(row)):
            d_row[k] = d_score * head[k]
