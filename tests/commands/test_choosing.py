import cv2
import numpy as np
import pytest
import shapely
from helpers import cover, disc, photograph

from partsight import InputError, OutlineSettings
from partsight.commands.outline import analyse, prepare
from partsight.core.settings import validated
from partsight.outline import find_silhouettes, selection

WASHER = disc(250, 300, 150) - disc(250, 300, 80)
SCENE = photograph(WASHER | disc(250, 300, 40) | shapely.box(500, 200, 700, 330))


def report_of(photo, **options):
    return analyse(photo, prepare(OutlineSettings(no_sam=True, **options))).report


def codes(report):
    return {warning.code for warning in report["warnings"]} - {"no-scale"}


@pytest.mark.parametrize(
    ("options", "centre", "length"),
    [
        ({"pick": (600, 250)}, (600, 335), 200),
        ({"pick": (250, 300)}, (250, 300), 80),
        ({"pick": (250, 240)}, (250, 300), 300),
        ({"box": (720, 350, 480, 180)}, (600, 335), 200),
        ({"box": (-20, 130, 520, 470)}, (250, 300), 300),
    ],
)
def test_one_part_keeps_its_place_in_the_photo(options, centre, length):
    report = report_of(SCENE, **options)
    (part,) = report["parts"]
    assert (*part.outer.centre, part.size[0]) == pytest.approx((*centre, length), abs=0.3)
    assert report["photo_size_px"] == (800, 600)


def test_box_finds_a_part_that_is_too_small_for_the_whole_photo():
    photo = cv2.resize(SCENE, (3200, 2400))
    photo[2000:2100, 2800:2900] = photograph(disc(50, 50, 20) - disc(50, 50, 8), (100, 100))
    (part,) = report_of(photo, box=(2820, 2020, 2880, 2080))["parts"]
    assert (part.outer.diameter, part.holes[0].diameter) == pytest.approx((40, 16), abs=0.4)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"pick": (700, 520)}, "no-part-at-point"),
        ({"pick": (900, 100)}, "choice-outside-photo"),
        ({"box": (500, 450, 700, 580)}, "no-part-in-box"),
        ({"box": (500, 200, 560, 330)}, "no-part-in-box"),
        ({"box": (500, 200, 503, 330)}, "box-too-small"),
        ({"box": (1, 2, 30, 40), "pick": (1, 2)}, "options-exclude"),
        ({"offset_mm": 1}, "offset-needs-scale"),
    ],
)
def test_refusals(options, code):
    with pytest.raises(InputError) as refusal:
        report_of(SCENE, **options)
    assert refusal.value.reason.code == code


def test_point_as_forms_and_recipes_give_it():
    for typed in ("12 30,5", ["12, 30.5"], "12,30.5", ["12", "30,5"], [12, 30.5], "12; 30,5"):
        assert validated(OutlineSettings, {"pick": typed}).pick == (12, 30.5)
    assert validated(OutlineSettings, {"pick": [""]}).pick is None
    with pytest.raises(InputError, match="give 4 numbers"):
        validated(OutlineSettings, {"box": "1 2 3"})


def test_proposal_is_asked_only_in_doubt_and_its_edge_is_measured():
    bar = shapely.box(200, 250, 600, 350)
    asked = []

    def propose(picture, box):
        asked.append(box)
        return cover(shapely.box(*box).buffer(-9, join_style="mitre"), picture.shape) > 0.5

    def finding_nothing(window, rough=None):
        return find_silhouettes(np.zeros_like(window)) if rough is None else find_silhouettes(window, rough=rough)

    box = (190, 240, 610, 360)
    assert not selection.in_box(photograph(bar), box, find_silhouettes, propose).is_proposed
    assert not asked
    choice = selection.in_box(photograph(bar), box, finding_nothing, propose)
    assert choice.is_proposed
    assert selection.bounds_of([choice.found.edges[0][0].points]) == pytest.approx(bar.bounds, abs=0.3)


def spoiled(tone, ground):
    """A plate, one end of which fades into this tone."""
    plate = shapely.box(200, 200, 600, 400)
    face = np.interp(np.arange(800), (470, 560), (70, tone)).astype(np.float32)
    return photograph(plate, part=face, ground=ground)


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: SCENE, set()),
        (lambda: photograph(WASHER, part=255, ground=30), set()),
        (lambda: photograph(WASHER, blur=5), {"advice-blur"}),
        (lambda: photograph(WASHER, part=4, ground=28, noise=0.5), {"advice-dark"}),
        (lambda: spoiled(255, 253), {"advice-glare"}),
        (lambda: spoiled(170, 170), {"advice-contrast"}),
    ],
)
def test_advice_names_the_trouble_and_only_that(make, advice):
    assert {code for code in codes(report_of(make())) if code.startswith("advice")} == advice


@pytest.mark.parametrize("fill", [[(250, 240)], "250 240", ["250,5 240; 255 360"]])
def test_closed_hole_goes_with_the_part_that_lay_in_it(fill):
    report = report_of(SCENE, fill=fill)
    assert [(part.area, part.holes) for part in report["parts"]] == [
        (pytest.approx(np.pi * 150**2, rel=0.002), []),
        (pytest.approx(200 * 130, rel=0.002), []),
    ]
    assert codes(report) == {"holes-filled"}


def test_point_in_no_hole_is_refused():
    with pytest.raises(InputError, match=r"no hole was traced at \(600, 250\)"):
        report_of(SCENE, fill=[(250, 240), (600, 250)])
