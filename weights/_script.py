"""The command line that the scripts share."""

import argparse
from dataclasses import dataclass
from math import ceil
from pathlib import Path

_LEAST_EXAMPLES = 20  # with fewer, too few parts can be held out


@dataclass(frozen=True)
class Options:
    folder: Path
    share: float = 1
    go_on: bool = False

    def count(self, examples):
        return max(_LEAST_EXAMPLES, ceil(examples * self.share))

    def steps(self, steps):
        return ceil(steps * self.share)


def read_options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="for the model and for what it learns from")
    parser.add_argument("--share", type=float, default=1, help="of the examples and the steps, to try the script")
    parser.add_argument("--go-on", action="store_true", help="start a scan model from the shipped one, on new scans")
    options = Options(**vars(parser.parse_args()))
    options.folder.mkdir(parents=True, exist_ok=True)
    return options


def show_progress(activity, done, remark):
    print(f"{activity} {done:.0%} {remark}".ljust(79), end="\r", flush=True)
