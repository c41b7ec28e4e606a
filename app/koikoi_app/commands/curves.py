"""Draw the learning curves of runs, or sets of runs, against decisions and against time."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="DIR", help="a run, or a folder of runs")
    parser.add_argument("--out", default="curves.png", metavar="FILE", help="new (%(default)s)")


def run(args: argparse.Namespace) -> int:
    from koikoi_training import plot_curves  # after parsing, so that --help works without torch

    plot_curves(args.runs, args.out)
    print(f"Saved in {args.out}")
    return 0
