"""Machine operations that Numba has no word for. All are portable LLVM.

Each stands beside the same in plain Python, which runs under NUMBA_DISABLE_JIT.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

_LANES = 16


def _in_place_of(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    return lambda definition: plain if config.DISABLE_JIT else intrinsic(definition)


def _count_ones(bits: int) -> int:
    return (int(bits) % 2**64).bit_count()


@_in_place_of(_count_ones)
def population_count(_typing: Any, _bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@_in_place_of(lambda bits: _count_ones(~bits & bits - 1))
def trailing_zeros(_typing: Any, _bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _spreader(size: int) -> Any:
    """`for i in range(size): out[start + i] = bits >> i & 1`, in vector stores.

    LLVM unrolls that loop into scalar stores, which makes an observation three times as slow.
    """

    def plainly(bits: int, out: Any, start: int) -> None:
        out[start : start + size] = bits >> np.arange(size) & 1

    def spread_bits(_typing: Any, _bits: Any, out: Any, _start: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            width, index = out.dtype.bitwidth, ir.IntType(32)
            lanes = ir.VectorType(ir.IntType(width), _LANES)
            values = ir.VectorType(context.get_data_type(out.dtype), _LANES)
            data = builder.gep(context.make_array(out)(context, builder, args[1]).data, [args[2]])
            words = builder.bitcast(args[0], ir.VectorType(lanes.element, 64 // width))
            for first in range(0, size, _LANES):
                # Each lane takes the word that holds its bit, and tests that bit.
                word, bit = zip(*(divmod(first + i, width) for i in range(_LANES)), strict=True)
                held = builder.shuffle_vector(words, words, ir.VectorType(index, _LANES)(word))
                own = lanes([1 << place for place in bit])
                is_set = builder.icmp_unsigned("==", builder.and_(held, own), own)
                target = builder.bitcast(builder.gep(data, [index(first)]), values.as_pointer())
                builder.store(builder.select(is_set, values([1] * _LANES), values(None)), target, 1)

        return (types.none(types.int64, out, types.int64), generate) if out.layout == "C" else None

    return _in_place_of(plainly)(spread_bits)


spread_16_bits, spread_48_bits = _spreader(16), _spreader(48)


@_in_place_of(lambda array, index: None)
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start fetching the memory of `array[index]` into the second-level cache."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        pointer, option = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, option, option, option])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        address = builder.bitcast(builder.gep(data, [args[1]]), pointer)
        builder.call(function, [address, option(0), option(2), option(1)])

    return types.none(array, types.int64), generate


def _copy_line(source: Any, target: Any, start: int) -> None:
    target[start : start + _LANES] = source[start : start + _LANES]


@_in_place_of(_copy_line)
def stream_line(_typing: Any, source: Any, target: Any, _start: Any) -> Any:
    """Copy 16 floats to a whole cache line of `target`, without reading that line first."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        line = ir.VectorType(ir.FloatType(), _LANES).as_pointer()
        arrays = map(context.make_array, (source, target))
        read, written = (
            builder.bitcast(builder.gep(array(context, builder, given).data, [args[2]]), line)
            for array, given in zip(arrays, args, strict=False)
        )
        store = builder.store(builder.load(read, align=4), written, align=4 * _LANES)
        store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    return types.none(source, target, types.int64), generate


@_in_place_of(lambda: None)
def finish_streaming(_typing: Any) -> Any:
    """Wait until other threads can see what `stream_line` wrote."""

    def generate(_context: Any, builder: Any, _signature: Any, _args: Any) -> None:
        builder.fence("seq_cst")

    return types.none(), generate
