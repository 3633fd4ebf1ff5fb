"""A laser that runs G-code, with kinematics written from the manual and not from the product."""

import re
from dataclasses import dataclass
from itertools import pairwise

import ezdxf
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import partsight


@dataclass
class Burn:
    spots: np.ndarray  # (samples, 3) in the part: the drawing's x and y from the axis, and the height
    beams: np.ndarray  # from the spot towards the laser
    minutes: float
    power: float

    @property
    def speed(self):
        return np.linalg.norm(np.diff(self.spots, axis=0), axis=1).sum() / self.minutes


def replay(program, *, by_hand=None, pivot=(0, 0), to_datums=lambda axes: axes, every_feed=False, feed_mode=93):
    """`by_hand` gives the axes that no motor moves."""
    axes, power, lit, mode, burns = dict.fromkeys("XYZABCU", 0.0) | (by_hand or {}), 0, False, None, []
    for line in re.sub(r"\(.*\)", "", program).splitlines():
        words = [(letter, float(number)) for letter, number in re.findall(r"([A-Z])(-?[\d.]+)", line)]
        start = dict(axes)
        assert len(line) < 80
        axes |= {letter: value for letter, value in words if letter in axes}
        power = dict(words).get("S", power)
        lit = dict(words)["M"] in (3, 4) if "M" in dict(words) else lit
        mode = next((value for letter, value in words if letter == "G" and value in (93, 94)), mode)
        assert not (lit and ("G", 0) in words), "travel with the laser on"
        if ("G", 1) in words and (lit or every_feed):
            assert mode == feed_mode
            distance = 1 if mode == 93 else np.linalg.norm([axes[letter] - start[letter] for letter in "XYZ"])
            ends = [[to_datums(own)[letter] for letter in "XYZAB"] for own in (start, axes)]
            x, y, z, a, b = np.linspace(*ends, 9).T
            untilt, unturn = (
                Rotation.from_euler(axis, -angles[:, None], degrees=True) for axis, angles in (("y", b), ("x", a))
            )
            hinge = np.array([pivot[0], 0, pivot[1]])
            spots = unturn.apply(untilt.apply(np.column_stack([x, y, z]) - hinge) + hinge)
            beams = unturn.apply(untilt.apply([0, 0, 1]))
            burns.append(Burn(spots[:, [1, 2, 0]], beams[:, [1, 2, 0]], distance / dict(words)["F"], power))
    assert not lit
    assert program.split()[-2:] == ["M5", "M2"]
    return burns


class Oval:
    """An elliptic wall, as a person who looks at it with the traced face up would measure it."""

    def __init__(self, a, b, inner=False):
        angles = np.linspace(-np.pi, np.pi, 200_001)
        self.side = -1 if inner else 1
        self.points = np.column_stack([-self.side * a * np.sin(angles), self.side * b * np.cos(angles)])
        self.normals = self.side * self.points / (a**2, b**2)
        self.normals /= np.hypot(*self.normals.T)[:, None]
        along = np.append(0, np.hypot(*np.diff(self.points, axis=0).T).cumsum())
        self.length, self.tree = along[-1], cKDTree(self.points)
        tangent, right = self.points[100_001] - self.points[100_000], np.cross([0, 0, 1], [*self.normals[100_000], 0])
        self.right = (along - along[-1] / 2) * np.sign(tangent @ right[:2])

    def locate(self, spots):
        """Places on the map, distances from the wall, and its normals."""
        distances, nearest = self.tree.query(spots[:, :2])
        return np.column_stack([self.right[nearest], spots[:, 2]]), distances, self.normals[nearest]


def part_dxf(path, outer, inner=None):
    """Each loop is two half axes, or a list of corners."""
    document = ezdxf.new(units=4)
    for loop in filter(None, (outer, inner)):
        if isinstance(loop, list):
            for start, end in pairwise([*loop, loop[0]]):
                document.modelspace().add_line(start, end)
        elif loop[0] == loop[1]:
            document.modelspace().add_circle((50, 20), loop[0])
        else:
            document.modelspace().add_ellipse((50, 20), (loop[0], 0), loop[1] / loop[0])
    document.saveas(path)
    return path


RING = {"ring_size": str(20 * np.pi)[:7], "ring_width_mm": 6, "ring_thickness_mm": 2}  # radii of 10 and 12 mm


def engraved(folder, part=None, profile=None, **options):
    """The report and the program. With no part it is `RING`."""
    if profile:
        options["machine"] = folder / "machine.toml"
        options["machine"].write_text(profile)
    options = {"surface": "outer", "power": 300, "feed": 600} | ({} if part else RING) | options
    result = partsight.engrave(part, folder / "job", partsight.EngraveSettings(**options))
    program = result.folder / "toolpath.nc"
    return result.report, program.read_text() if program.exists() else None


def stroked_svg(folder, path, width, height):
    """A line in mm, with y down."""
    size = f'width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}"'
    (folder / "art.svg").write_text(f'<svg {size}><path d="{path}" fill="none" stroke="red" stroke-width=".01"/></svg>')
    return folder / "art.svg"


def spots_of(burns):
    return np.vstack([burn.spots for burn in burns])


def on_outer_map(spots, radius=12):
    """To the right of the top, and from the chuck."""
    return np.column_stack([np.arctan2(-spots[:, 0], spots[:, 1]) * radius, spots[:, 2]])
