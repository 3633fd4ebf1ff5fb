import numpy as np
import pytest
import shapely

from partsight.core.artwork import Artwork
from partsight.core.settings import Layout
from partsight.engraving._hatch import hatch
from partsight.engraving._lines import Lines
from partsight.engraving._placement import Placed
from partsight.engraving._route import in_short_order
from partsight.engraving._strokes import outlines_of, strokes_of

SQUARE = shapely.box(0, 0, 4, 4)


def strokes(lines, areas=None, period_mm=None, **layout):
    artwork = Artwork(areas or shapely.MultiPolygon(), shapely.MultiLineString(lines))
    return strokes_of(Placed(Layout(**layout), artwork, 1, (1, 1), period_mm))


def burned_mm(*arguments, **options):
    return sum(np.abs(np.diff(line)).sum() for line in strokes(*arguments, **options))


def arc(start, end, count):
    angles = np.linspace(start, end, count)
    return 5 * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize(
    ("lines", "length_mm"),
    [
        ([[(0, 0), (3, 4)]] * 500, 5),
        ([[(0, 0), (6, 8)], [(9, 12), (3, 4)]], 15),
        ([[(0, 0), (9, 0), (2, 0)]], 9),
        ([[(0, 0), (9, 0)], [(2, 0.002), (5, -0.002)]], 9),
        ([[(0, 0), (9, 0)], [(0, 0.02), (9, 0.02)]], 18),
        ([arc(0, 2 * np.pi, 400), arc(4, 1, 131), arc(3, 7, 977)], 10 * np.pi),
        ([SQUARE.exterior.coords, shapely.box(4, 1, 6, 3).exterior.coords], 22),
    ],
    ids=["stack", "overlap", "there and back", "rounded", "side by side", "arcs", "shared side"],
)
def test_each_line_is_burned_once(lines, length_mm):
    assert burned_mm(lines) == pytest.approx(length_mm, abs=0.01)


def test_lines_that_cross_or_meet_in_a_tip_stay_whole():
    assert len(strokes([[(0, 0), (9, 0), (0, 0.2)], [(4, -1), (5, 1)]])) == 2
    assert burned_mm([[(0, 0), (9, 0), (0, 0.2)]]) == pytest.approx(9 + np.hypot(9, 0.2))


def test_dense_lines_still_cover_their_band():
    heights = np.sort([line[0].imag for line in strokes([[(0, y), (1, y)] for y in np.arange(0, 0.3, 0.003)])])
    assert np.diff([0, *heights, 0.3]).max() < 0.007


def test_line_on_an_edge_and_line_in_a_hatched_area():
    lines = [[(-1, 0), (3, 0)], [(1, 1), (1, 6)]]
    assert burned_mm(lines, SQUARE) == pytest.approx(16 + 1 + 5)
    assert burned_mm(lines, SQUARE, hatch_mm=0.5) == pytest.approx(16 + 1 + 2 + 8 * 4)


def test_hatching_does_not_run_along_an_edge():
    assert burned_mm([], shapely.box(0, 0.5, 4, 2.5), hatch_mm=1) == pytest.approx(12 + 4)


def test_line_on_the_seam_is_burned_once():
    assert burned_mm([SQUARE.exterior.coords], period_mm=4) == pytest.approx(12)


@pytest.mark.parametrize("seed", range(10))
def test_random_stretches_of_lines_burn_their_union(seed):
    rng = np.random.default_rng(seed)
    lines, length_mm = [], 0
    for _ in range(4):
        origin, heading = rng.uniform(0, 9, 2), rng.uniform(0, np.pi)
        spans = [rng.choice(12, 2, replace=False) for _ in range(5)]
        lines += [(origin + np.outer(span, [np.cos(heading), np.sin(heading)])).round(3) for span in spans]
        length_mm += len({unit for span in spans for unit in range(*sorted(span))})
    assert burned_mm(lines) == pytest.approx(length_mm, abs=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_hatching_fills_random_areas_once_in_any_order(seed):
    rng = np.random.default_rng(seed)
    blobs = shapely.union_all(
        shapely.buffer(shapely.points(rng.uniform(0, 12, (20 * 4 ** (seed % 3), 2))), 1 / (1 + 2 * (seed % 3)))
    )
    pairs = hatch(outlines_of(Artwork(blobs)), 0.02, rng.uniform(0, 180), here=0, most=10**6)
    assert np.abs(np.diff(pairs)).sum() * 0.02 == pytest.approx(blobs.area, rel=0.005)
    assert shapely.contains_xy(blobs, pairs.mean(axis=1).real, pairs.mean(axis=1).imag).all()
    assert len(np.unique(pairs.mean(axis=1))) == len(pairs)
    assert Lines.of_pairs(pairs).travel_mm < 0.5 * np.abs(np.diff(pairs)).sum()


@pytest.mark.parametrize("count", [30, 900])
def test_short_order_keeps_every_line_and_nears_the_shortest_tour(count):
    rng = np.random.default_rng(count)
    places = rng.uniform(0, 100, (count, 2)) @ [1, 1j]
    lines = [place + 0.01 * np.array([0, 1, 1j, 0] if index % 2 else [0, 1]) for index, place in enumerate(places)]
    ordered = Lines.of(in_short_order(lines, 0))
    assert np.sort(sum(ordered.sides())) == pytest.approx(np.sort(sum(Lines.of(lines).sides())))
    assert ordered.travel_mm < 1.5 * 0.7124 * 100 * count**0.5  # Beardwood, Halton and Hammersley
