"""A station on generated frames: from trigger to verdict, memory over 10,000 triggers, and 100 kills."""

import json
import os
import signal
import statistics
import subprocess
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import psutil
from _measure import PARTSIGHT, header, row, timed
from _parts import link, photograph

from partsight import Station, StationSettings
from partsight.devices.cameras import Camera
from partsight.running.recipe import read_recipe

FIVE_MP_SIDE = 2236
TIMED, TRIGGERS, KILLS = 200, 10_000, 100
PAUSE_SECONDS = 0.6  # in which a line brings the next part


class Replay(Camera):
    """With no exposure and no transfer, which are the camera's time and not the station's."""

    def __init__(self, frames):
        self._frames = cycle(frames)

    def grab(self):
        return next(self._frames)

    def set_exposure(self, exposure_ms):
        return exposure_ms

    def close(self):
        pass


def frames_of(side, count=8):
    rng = np.random.default_rng(0)
    return [photograph(link, side, rng, backlit=True)[0] for _ in range(count)]


def latency(recipe, scratch):
    frames = frames_of(FIVE_MP_SIDE)
    job, _ = read_recipe(recipe, "en")

    def analyse(frame):
        return job.command.analyse(job.command.from_frame(frame, job.setup), job.setup)

    analyse(frames[0])
    alone, whole = [], []
    with Station(recipe, lambda: Replay(frames), scratch / "timed") as station:
        for number in range(TIMED):
            time.sleep(PAUSE_SECONDS)
            alone.append(timed(lambda: analyse(frames[number % len(frames)]))[1])  # noqa: B023
            time.sleep(PAUSE_SECONDS / 6)
            answer, seconds = timed(station.inspect)
            assert answer.verdict == "done", answer
            whole.append(seconds)
    header("5 MP", "The analysis alone", "Trigger to verdict on disk")
    for name, percent in (("Median", 50), ("99th percentile", 99)):
        ours, least = (np.percentile(times, percent) for times in (whole, alone))
        row(name, f"{least * 1e3:.0f} ms", f"{ours * 1e3:.0f} ms, {ours / least:.2f} times")


def megabytes():
    process = psutil.Process()
    return sum(member.memory_info().rss for member in (process, *process.children())) / 1e6


def memory(recipe, scratch):
    frames = frames_of(320)
    samples = []
    with Station(recipe, lambda: Replay(frames), scratch / "many", StationSettings(keep_gb=0.05)) as station:
        for number in range(TRIGGERS):
            assert station.inspect(str(number)).verdict == "done"
            if not number % 50:
                samples.append(megabytes())
    tenth = len(samples) // 10
    early, late = (statistics.median(part) for part in (samples[tenth : 2 * tenth], samples[-tenth:]))
    print(f"\n{TRIGGERS:,} triggers: {early:.0f} MB in the second tenth, and {late:.0f} MB in the last.")


def given_before_a_kill(command, seconds):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes, start_new_session=True) as station:
        station.stdin.write(b"the same serial\n" * 200)
        station.stdin.flush()
        first = station.stdout.readline()
        time.sleep(seconds)
        os.killpg(station.pid, signal.SIGKILL)
        return [json.loads(line) for line in [first, *station.stdout] if line.endswith(b"\n")]


def kills(recipe, scratch):
    (scratch / "frames").mkdir()
    for number, frame in enumerate(frames_of(320, 200)):
        cv2.imwrite(scratch / f"frames/{number}.png", frame)
    output = scratch / "killed"
    command = [*PARTSIGHT, "station", "--recipe", recipe, "--camera", scratch / "frames", "-o", output, "--json"]
    rng = np.random.default_rng(0)
    given = [line for _ in range(KILLS) for line in given_before_a_kill(command, rng.uniform(0, 0.5))]
    stored = {path.parent for path in output.glob("[!.]*/result.json") if json.loads(path.read_bytes())["station"]}
    lost = len(given) - len({Path(line["folder"]) for line in given} & stored)
    print(f"\n{KILLS} kills: {len(given):,} verdicts were given, and {lost} of them are not on disk.")


def main(options):
    recipe = options.scratch / "size.toml"
    recipe.write_text('job = "outline"\npx_per_mm = 40')
    for benchmark in (latency, memory, kills):
        benchmark(recipe, options.scratch)
