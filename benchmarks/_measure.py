"""Time and memory. Needs a Unix."""

import statistics
import subprocess
import sys
import time

PARTSIGHT = [sys.executable, "-m", "partsight"]
# A child starts with its parent's peak, so a small process in between does the measuring.
_PEAK = (
    "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"
)


def median_seconds(actions):
    times = []
    for action in actions:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(*command):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def peak_megabytes(*command):
    return int(run(sys.executable, "-c", _PEAK, *command).split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3)
