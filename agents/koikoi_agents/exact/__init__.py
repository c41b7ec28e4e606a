"""Ground truth on small decks: the whole tree of a round, best responses in it, and its solution.

Read `tree`, then `sequence_form` and `cfr`.
"""
