"""Runs the benchmarks one after another, and prints the tables of docs/figures.md. Needs a Unix and an idle machine."""

import argparse
import compileall
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

import partsight

NAMES = [
    "start_up", "outline_speed", "edges", "measuring_speed", "plans", "svg_artwork", "engraving", "cleaning_speed",
    "cleaning", "segmenting", "deviations", "surface_speed", "surfaces", "stylus", "architectures", "batches",
    "station", "workbench", "pages", "tenfold",
]  # fmt: skip


def main():
    parser = argparse.ArgumentParser(prog="python benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all of: {', '.join(NAMES)}")
    parser.add_argument("--minutes", type=float, default=1, help="for each model that is trained")
    parser.add_argument("--no-peers", action="store_true", help="leave out the methods that partsight is compared with")
    parser.add_argument("--svg", type=Path, nargs="+", default=[], metavar="DIR", help="folders for svg_artwork")
    parser.add_argument("--svg-each", type=int, default=100, metavar="COUNT", help="files from each of those")
    parser.add_argument("--svg-pictures", type=Path, metavar="DIR", help="for Chromium's picture of each, beside ours")
    for task in ("outline", "scan", "roughness", "defects"):
        parser.add_argument(
            f"--{task}", type=Path, metavar="DIR", help="a dataset with train/ and test/, in place of generated data"
        )
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {unknown.pop()}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
    compileall.compile_dir(partsight.__path__[0], quiet=1)  # as installing it does
    print(f"Python {platform.python_version()} on {platform.platform()}")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for name in options.names or NAMES:
            module = import_module(name)
            print(f"\n## {name}\n\n{module.__doc__}", flush=True)
            module.main(options)


if __name__ == "__main__":
    main()
