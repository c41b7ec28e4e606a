"""The rules of the game, once, as Numba kernels over 48-bit card sets and a flat integer state.

Nothing here checks its arguments: `Game`, `GameBatch` and the environments do that first.
Read `state`, then `turns`, `yaku` and `match`.
"""
