"""The default defect model, on smooth painted plates that lie at any angle on a plain ground."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from helpers import save
from surface_helpers import eroded

import partsight
from partsight.formats.surface_dataset import DefectPhoto
from partsight.models import load_model
from partsight.surface import inspect
from partsight.surface.steps.heads import FOLDS, as_if_unseen, heads_without
from partsight.surface.steps.novelty import Look, grain, learn_novelty, sharpness
from partsight.surface.steps.windows import windows
from partsight.training.defects._dino import heads_loss
from partsight.training.defects._folds import deal_folds
from partsight.training.defects._threshold import checked, rate_range

SIDE = 176


def plate(seed, flaw=None, ground=(60, 62, 66)):
    """The photo, and the mask of the flaw."""
    rng = np.random.default_rng(seed)
    face, mark = np.zeros((2, SIDE, SIDE), np.uint8)
    corners = cv2.boxPoints((rng.normal(SIDE / 2, 4, 2), (120, 90), rng.uniform(0, 180)))
    cv2.fillPoly(face, [corners.astype(np.int32)], flaw != "no part")
    picture = np.where(face[..., None], (150.0, 160, 170), ground)
    if flaw == "scratch":
        picture[cv2.line(mark, (65, 70), (112, 100), 1, 2) > 0] = 225
    if flaw == "pit":
        picture[cv2.circle(mark, (95, 80), 4, 1, cv2.FILLED) > 0] = 60
    if flaw == "rust":
        mark = face
        picture[face > 0] = (190, 120, 70)
    picture = cv2.GaussianBlur(picture, (0, 0), 0.7) * rng.uniform(0.9, 1.1) + rng.normal(0, 1, picture.shape)
    return picture.clip(0, 255).astype(np.uint8), mark > 0


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plates")
    for seed in range(24):
        save(folder / f"images/{seed}.png", plate(seed)[0][..., ::-1])
    save(folder / "images/dead lamp.png", plate(0)[0] // 40)
    partsight.train_defects(folder, folder / "a.model", partsight.TrainDefectsSettings(steps=120))
    return load_model(folder / "a.model")


def verdict(photo, model, **options):
    return inspect(photo, defect_model=model, **options).outcome.verdict


def test_new_plates_pass_and_every_part_set_the_threshold(model):
    assert model.manifest.validation["good_photos"] == model.manifest.training["photos"] == 25
    assert sum(verdict(plate(seed)[0], model) == "pass" for seed in range(100, 112)) >= 11


@pytest.mark.parametrize(("seed", "flaw"), [(100, "scratch"), (100, "pit"), (100, "rust"), (101, "rust")])
def test_flaw_stops_a_plate_and_is_marked_whole(model, seed, flaw):
    photo, truth = plate(seed, flaw)
    inspection = inspect(photo, defect_model=model)
    marked = inspection.findings.mask > 0
    assert inspection.outcome.verdict != "pass"
    assert marked[truth].mean() > 0.8
    assert truth[marked].mean() > 0.6


def test_pit_is_measured_and_passes_only_under_its_limit(model):
    photo = plate(100, "pit")[0]  # 9 px across
    allowed, failed = (inspect(photo, defect_model=model, px_per_mm=50, allowed_mm={"any": mm}) for mm in (0.25, 0.15))
    assert (allowed.outcome.reason.code, failed.outcome.verdict) == ("defects-allowed", "fail")
    assert allowed.findings.defects[0].length == pytest.approx(0.18, abs=0.03)


def test_what_is_no_sharp_photo_of_a_plate_is_unknown(model):
    photo = plate(100)[0]
    others = [
        plate(100, "no part")[0],
        eroded(0.5, size=(SIDE, SIDE)).photo,
        cv2.GaussianBlur(photo, (0, 0), 3),
        photo // 40,
    ]
    assert [verdict(other, model) for other in others] == ["unknown"] * 4


def test_blur_in_one_corner_is_noticed():
    sharp = [np.random.default_rng(seed).uniform(0.8, 1.2, (400, 400)).astype(np.float32) for seed in range(5)]
    corner = sharp[0].copy()
    corner[:140, :140] = cv2.GaussianBlur(corner, (0, 0), 2)[:140, :140]
    smeared, new, *known = (Look(np.zeros(3), *sharpness(picture), 0) for picture in (corner, *sharp))
    novelty = learn_novelty([np.eye(3)] * 4, known, np.arange(4), "abcd", np.random.default_rng(0))
    assert novelty.knows(smeared)
    assert [novelty.is_partly_blurred(look) for look in (smeared, new)] == [True, False]


def test_mixed_set_does_not_make_every_surface_familiar():
    *known, foreign = (Look(gist * 0.6, 0, 0, 0) for gist in np.eye(5))
    novelty = learn_novelty([np.eye(3)] * 4, known, np.arange(4), "abcd", np.random.default_rng(0))
    assert [novelty.knows(look) for look in (known[0], foreign)] == [True, False]


def test_part_mask_hides_a_flaw_outside_it_only(model):
    photo, truth = plate(100, "pit")
    left = np.indices(truth.shape)[1] < 70
    assert [verdict(photo, model, part_mask=part) for part in (left, ~left)] == ["pass", "fail"]


def test_part_can_be_judged_as_if_it_were_new(model):
    fold = model.manifest.training["folds"]["images/3"]
    unseen = as_if_unseen(model, "images/3")
    assert unseen.tables["heads.chosen"].tolist() == heads_without(fold)
    assert set(unseen.tables["novelty.patch_folds"]) == set(range(FOLDS)) - {fold}


def test_heads_learn_nothing_from_the_parts_that_they_are_to_score():
    fine, coarse, kinds = (torch.zeros(1, count, 4, 4, requires_grad=True) for count in (4 * FOLDS, FOLDS, 1))
    target = torch.ones(1, 4, 8, 8)
    target[0, 2] = 0
    target[0, 3, 0, heads_without(7)] = 0
    heads_loss([None, fine, coarse, kinds], target).backward()
    for output in (fine, coarse):
        assert output.grad.reshape(FOLDS, -1).any(1).tolist() == [False, *[True] * 6, False]


def photos(labels):
    return [DefectPhoto(Path(f"{number}.png"), None, label, str(number)) for number, label in enumerate(labels)]


def test_folds_share_each_label_evenly_and_keep_their_parts():
    items = photos(["good", "pit"] * 8)
    folds = deal_folds(items, {})
    assert sorted(folds[item.group] for item in items if item.is_good) == list(range(FOLDS))
    assert deal_folds(photos(["good", "pit"] * 9)[::-1], folds).items() >= folds.items()


@pytest.mark.parametrize(("refused", "otherwise", "stopped"), [(0, 0, 10), (4, 0, 10), (0, 0.02, 6)])
def test_asked_rate_of_false_alarms_is_for_the_whole_verdict(refused, otherwise, stopped):
    logits = np.random.default_rng(0).standard_exponential(200) ** 2  # a long tail, as real parts have
    logits[:refused] = np.nan
    _, validation = checked(photos(["good"] * 200 + ["pit"] * 3), np.r_[logits, 0, 9, 99], 5, otherwise)
    assert validation["good_stopped"] == pytest.approx(stopped, abs=1)


def test_marked_good_photos_put_at_most_as_many_again_in_doubt():
    logits = np.random.default_rng(0).standard_exponential(200) ** 2
    assert checked(photos(["good"] * 200), logits, 5)[1]["good_stopped"] == 20


def test_confidence_is_clopper_and_pearsons_and_counts_parts():
    is_wrong = np.arange(20) < 2
    assert rate_range(is_wrong, range(20)) == pytest.approx((0.0181, 0.2826), abs=1e-4)
    assert rate_range(is_wrong, np.arange(20) // 5)[1] > 0.4


@pytest.mark.parametrize("size", [(64, 64), (641, 100), (3648, 5472)])
def test_windows_cover_each_pixel_once(size):
    count = np.zeros(size, np.uint8)
    for tile, window, inner in windows(size, 16):
        count[window][inner] += 1
        assert count[tile].all()
        assert max(count[window].shape) <= 640
    assert (count == 1).all()


def test_defocus_that_noise_hides_from_the_finest_detail_stops_a_pass():
    rng = np.random.default_rng(0)

    def look(blur_px):
        texture = cv2.GaussianBlur(rng.normal(0, 0.1, (256, 256)).astype(np.float32), (0, 0), blur_px)
        picture = 1 + texture + rng.normal(0, 0.01, texture.shape).astype(np.float32)
        return Look(np.zeros(3), *sharpness(picture), grain(picture))

    novelty = learn_novelty([np.zeros((0, 3))] * 8, [look(0.8) for _ in range(8)], np.arange(8), "abcdefgh", rng)
    stored = replace(novelty, grains=np.zeros(0)).without(0)
    assert [novelty.is_partly_blurred(look(blur_px)) for blur_px in (0.8, 3)] == [False, True]
    assert not stored.is_partly_blurred(look(3))
