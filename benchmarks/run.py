"""Time every feature beside its peer or its floor, with default threads, and print a Markdown table."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np

import paths
import simulation
import tables
import theory
import threads
import training
from timing import HEADER


def main():
    groups = {
        group.__name__: group
        for module in (theory, training, paths, threads, tables, simulation)
        for group in module.GROUPS
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--seed", type=int, default=0, help="seed of the random inputs")
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), help="folder with wheat.npz")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"no group named {unknown.pop()}")
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in options.groups or groups:
            for row in groups[name](np.random.default_rng(options.seed), options):
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
