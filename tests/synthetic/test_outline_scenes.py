import cv2
import numpy as np
import pytest
from helpers import cover, disc, save

from partsight import InputError, OutputError, SynthOutlineSettings, synth_outline
from partsight.formats.dataset import read_dataset
from partsight.synthetic.outline import _layout, random_size, scene


def test_scenes_are_repeatable_and_varied():
    scenes = [scene(rng := np.random.default_rng(seed), random_size(rng, 160)) for seed in range(120)]
    again = scene(rng := np.random.default_rng(7), random_size(rng, 160))
    assert all((a == b).all() for a, b in zip(scenes[7], again, strict=True))
    assert all(photo.shape == (*mask.shape, 3) for photo, mask in scenes)
    counts = [cv2.connectedComponents((mask > 127).astype(np.uint8))[0] - 1 for _, mask in scenes]
    assert {0, 1, 2, 3} <= set(counts)
    brighter = [photo[mask > 127].mean() > photo[mask < 128].mean() for photo, mask in scenes if mask.max() > 127]
    assert 0.25 < np.mean(brighter) < 0.75


@pytest.mark.parametrize("family", _layout._FAMILIES)
def test_every_family_gives_sound_shapes(family):
    assert all(_layout.silhouette(family(np.random.default_rng(seed))).area > 0.01 for seed in range(30))


def test_coverage_has_the_regions_size_and_place():
    share = _layout.coverage(disc(50.3, 40.6, 30), (90, 100))
    assert np.sqrt(share.sum() / np.pi) == pytest.approx(30 + _layout.COVERAGE_GROWTH_PX, abs=0.02)
    assert (share.sum(axis=0) @ (np.arange(100) + 0.5)) / share.sum() == pytest.approx(50.3, abs=0.05)


def test_own_cutouts_land_on_own_backgrounds_where_the_mask_says(tmp_path):
    alpha = (cover(disc(50, 50, 45).difference(disc(50, 50, 20)), (100, 100)) * 255).astype(np.uint8)
    save(tmp_path / "parts/ring.png", np.dstack([np.full((100, 100, 3), 230, np.uint8), alpha]))
    save(tmp_path / "tables/dark.jpg", np.full((300, 400), 30, np.uint8))
    settings = SynthOutlineSettings(count=6, size=200, cutouts=tmp_path / "parts", backgrounds=tmp_path / "tables")
    pairs = [item.read() for item in read_dataset(synth_outline(tmp_path / "set", settings))]
    filled = [(photo, mask) for photo, mask in pairs if mask.any()]
    assert len(filled) >= 4
    assert all(photo[mask == 255].mean() > 2 * photo[mask == 0].mean() for photo, mask in filled)


def test_cutout_without_transparency_is_refused(tmp_path):
    save(tmp_path / "parts/flat.png", np.zeros((50, 50, 3), np.uint8))
    with pytest.raises(InputError, match=r"flat\.png.*transparent"):
        synth_outline(tmp_path / "set", SynthOutlineSettings(cutouts=tmp_path / "parts"))


def test_nothing_in_a_dataset_is_overwritten(tmp_path):
    settings = SynthOutlineSettings(count=2, size=128)
    synth_outline(synth_outline(tmp_path, settings), settings)
    edited = read_dataset(tmp_path)[0].mask
    edited.write_bytes(b"corrected")
    with pytest.raises(OutputError, match="left alone"):
        synth_outline(tmp_path, settings)
    assert edited.read_bytes() == b"corrected"
