"""The inner loop of a sparse product, in portable LLVM: Numba cannot keep a row in registers."""

import math
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def row_adder(lanes: int) -> Callable[..., None]:
    """The function below, for a fixed number of lanes."""

    def add_rows(columns: Any, values: Any, table: Any, start: int, out: Any) -> None:
        out[start : start + lanes] += values @ table[columns, start : start + lanes]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        columns, values, table, out = (
            context.make_array(signature.args[n])(context, builder, args[n]) for n in (0, 1, 2, 4)
        )
        start, width = args[3], builder.extract_value(table.shape, 1)
        size = math.gcd(lanes, 16)
        vector, lane = ir.VectorType(ir.FloatType(), size), ir.IntType(32)

        def vectors_at(array: Any, offset: Any) -> list[Any]:
            first = builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())
            return [builder.gep(first, [lane(n)]) for n in range(lanes // size)]

        places = vectors_at(out, start)
        totals = [cgutils.alloca_once_value(builder, builder.load(p, align=4)) for p in places]
        with cgutils.for_range(builder, columns.nitems) as loop:
            column = builder.zext(builder.load(builder.gep(columns.data, [loop.index])), start.type)
            row = vectors_at(table, builder.add(builder.mul(column, width), start))
            value = builder.load(builder.gep(values.data, [loop.index]))
            value = builder.insert_element(vector(None), value, lane(0))
            value = builder.shuffle_vector(value, value, ir.VectorType(lane, size)(None))
            for part, total in zip(row, totals, strict=True):
                product = builder.fmul(value, builder.load(part, align=4), flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for total, place in zip(totals, places, strict=True):
            builder.store(builder.load(total), place, 4)

    def define(_typing: Any, columns: Any, values: Any, table: Any, _start: Any, out: Any) -> Any:
        floats = all(array.dtype == numba.float32 for array in (values, table, out))
        packed = all(array.layout == "C" for array in (columns, values, table, out))
        signature = numba.none(columns, values, table, numba.int64, out)
        return (signature, generate) if floats and packed else None

    return add_rows if numba.config.DISABLE_JIT else intrinsic(define)
