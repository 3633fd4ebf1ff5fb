"""How far the drawing lies from the true outline, for each way of enlarging the mask. Generated 4 MP photos."""

import numpy as np
import shapely
from _parts import angle, bangle, cam, link, photograph

from partsight.drawing import Circle
from partsight.outline import trace

SIDE = 2000
MODES = {
    "default": {},
    "--rough-only": {"rough_only": True},
    "--enlarge dal-bello": {"enlarge": "dal-bello"},
    "--enlarge bilinear": {"enlarge": "bilinear"},
}


def error_and_segments(photo, region, options):
    loops = [loop for part in trace(photo, **options).drawing().parts for loop in part.loops]
    points = shapely.get_coordinates([shapely.LinearRing(loop.flattened(0.002)).segmentize(8) for loop in loops])
    misses = shapely.distance(shapely.points(points * (1, -1) + (0, SIDE)), region.boundary)
    return np.sqrt(np.mean(misses**2)), sum(1 if isinstance(loop, Circle) else len(loop.bulges) for loop in loops)


def main():
    shapes, rng = (bangle, link, angle, cam), np.random.default_rng(0)
    photos = [[photograph(shape, SIDE, rng, backlit=backlit) for backlit in (False, True)] for shape in shapes]
    print("RMS error in px, and segments; the worse of front light and backlight\n")
    print("| Mode |", " | ".join(shape.__name__ for shape in shapes), "|\n|---" + "|---" * len(shapes) + "|")
    for name, options in MODES.items():
        worst = [np.max([error_and_segments(*pair, options) for pair in pairs], axis=0) for pairs in photos]
        print(f"| {name} |", " | ".join(f"{error:.3f} ({count:.0f})" for error, count in worst), "|")


if __name__ == "__main__":
    main()
