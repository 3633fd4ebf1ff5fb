"""Start-up time, a 4 MP photo in a warm process, and a 100 MP photo against decoding alone. Needs a Unix."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from _measure import PARTSIGHT, median_seconds, peak_megabytes, run
from _parts import bangle, link, photograph

from partsight.outline import trace


def main():
    rng = np.random.default_rng(0)
    print("| Case | Result |\n|---|---|")
    print(f"| `partsight --help` | {median_seconds([partial(run, *PARTSIGHT, '--help')] * 5):.2f} s |")
    photo, _ = photograph(link, 2000, rng, backlit=False)
    for name, rough_only in (("", False), (", rough only", True)):
        seconds = median_seconds([partial(trace, photo, rough_only=rough_only)] * 5)
        print(f"| 4 MP array to drawing, warm{name} | {seconds:.2f} s |")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "bangle.png"
        cv2.imwrite(str(path), photograph(bangle, 10_000, rng, backlit=False)[0])
        decode = median_seconds(
            [partial(run, sys.executable, "-c", "import cv2, sys; cv2.imread(sys.argv[1], 0)", path)] * 3
        )
        command = [*PARTSIGHT, "outline", path, "--px-per-mm", 80, "--height", 5, "-o"]
        whole = median_seconds([partial(run, *command, Path(scratch) / str(index)) for index in range(3)])
        megabytes = peak_megabytes(*command, Path(scratch) / "peak")
    result = f"{whole:.1f} s, {whole / decode:.1f} times decoding, {megabytes:.0f} MB"
    print(f"| 100 MP PNG to all files, whole process | {result} |")


if __name__ == "__main__":
    main()
