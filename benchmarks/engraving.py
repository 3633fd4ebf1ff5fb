"""Generated reliefs of about a million moves beside formatting their lines alone, and the travel between strokes."""

import re
from functools import partial
from itertools import count

import cv2
import numpy as np
import shapely
from _measure import PARTSIGHT, header, median_seconds, peak_megabytes, row, timed

import partsight
from partsight.engraving import lay_out
from partsight.engraving._lines import Lines
from partsight.formats.photo import encode_png
from partsight.synthetic.noise import fractal_noise

LASER = {"power": 300, "feed": 600}
RING = {"ring_size": "60", "ring_width_mm": 8, "ring_thickness_mm": 2}
RELIEFS = {
    "A ring's wall": {"hatch_mm": 0.02, "layer_mm": 0.005},
    "A domed wall": {"hatch_mm": 0.02, "layer_mm": 0.02, "crown_mm": 0.6},
}


def landscape(path, size=(360, 3300), cell_px=60):
    field = fractal_noise(np.random.default_rng(0), size, cell_px, 0.4)
    path.write_bytes(encode_png(cv2.normalize(field, None, 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)))
    return path


def formatting_seconds(program):
    """Of the same lines from ready numbers, by one `%` each, which is the fastest way that plain Python has."""
    number = re.compile(r"(?<=[XYZAF])-?[\d.]+")
    lines = [(number.sub("%.4f", line), tuple(map(float, number.findall(line)))) for line in program.splitlines()]
    lines = [line for line in lines if not line[0].startswith("(")]
    return median_seconds([lambda: "\n".join([form % numbers for form, numbers in lines]).encode()] * 3)


def reliefs(scratch):
    header("Relief", "Moves", "Formatting alone", "`engrave`, warm, all files", "Whole process")
    picture = landscape(scratch / "relief.png")
    folders = (scratch / f"relief-{number}" for number in count())
    for name, layers in RELIEFS.items():
        options = {"surface": "outer", "relief": picture, "width_mm": 66, "depth_mm": 0.6} | layers | RING | LASER
        settings = partsight.EngraveSettings(**options)
        program = (partsight.engrave(None, next(folders), settings).folder / "toolpath.nc").read_text()
        ours = median_seconds(partial(partsight.engrave, None, next(folders), settings) for _ in range(3))
        alone = formatting_seconds(program)
        words = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
        megabytes, whole = timed(partial(peak_megabytes, *PARTSIGHT, "engrave", *words, "-o", next(folders)))
        moves = program.count("\nG0") + program.count("\nG1")
        times = f"{alone:.2f} s", f"{ours:.2f} s, {ours / alone:.1f} times", f"{whole:.1f} s, {megabytes:.0f} MB"
        row(name, f"{moves:,}", *times)


def in_rows(lines, angle_deg):
    """As plain software orders them: hatching row by row across the whole artwork, and other lines from the left."""
    turn = np.exp(-1j * np.radians(angle_deg))
    strokes = np.array([line for line in lines if len(line) == 2]).reshape(-1, 2)
    turned = strokes * turn
    strokes = np.where((turned[:, 0].real > turned[:, 1].real)[:, None], strokes[:, ::-1], strokes)
    rows = np.unique(turned[:, 0].imag.round(6), return_inverse=True)[1]
    order = np.lexsort((turned.real.min(axis=1) * (-1.0) ** rows, rows))
    hatching = [strokes[index][:: -1 if rows[index] % 2 else 1] for index in order]
    return Lines.of(hatching + sorted((line for line in lines if len(line) > 2), key=lambda line: line.real.min()))


def scattered_dots(path):
    centres = np.random.default_rng(1).uniform((0, 0), (60, 7), (600, 2))
    dots = shapely.union_all(shapely.buffer(shapely.points(centres), 0.12))
    path.write_text(f'<svg width="61mm" height="7.4mm" viewBox="-0.5 -0.2 61 7.4">{dots.svg(0, "black", 1)}</svg>')
    return path


def travel(scratch):
    header("Artwork", "Travel in rows", "Travel", "Saved")
    cases = {
        "A hatched name": {"text": "Anna e Luca 2026", "size_mm": 3, "hatch_mm": 0.05},
        "600 outlined dots": {"art": scattered_dots(scratch / "dots.svg")},
        "A relief of 12 layers": {"relief": landscape(scratch / "hills.png", cell_px=120), "width_mm": 66}
        | {"depth_mm": 0.6, "layer_mm": 0.05, "hatch_mm": 0.03},
    }
    for number, (name, options) in enumerate(cases.items()):
        settings = partsight.EngraveSettings(surface="outer", **options, **RING, **LASER)
        project = partsight.read_project(
            partsight.engrave(None, scratch / f"travel-{number}", settings).folder / "project.json"
        )
        passes = lay_out(project.placements[0], project.part.blank()).passes
        ours = sum(one.lines.travel_mm for one in passes)
        plain = sum(
            in_rows(one.lines.each(), settings.layer_turn_deg * layer).travel_mm for layer, one in enumerate(passes)
        )
        row(name, f"{plain:,.0f} mm", f"{ours:,.0f} mm", f"{1 - ours / plain:.0%}")


def main(options):
    reliefs(options.scratch)
    travel(options.scratch)
