"""One module a command, each with `add_arguments(parser)` and `run(args) -> exit status`.

`common` and `recorded` hold what several share.
"""
