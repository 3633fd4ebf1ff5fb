"""Each way to find artefacts, on virtual scans that no model has seen. Any arguments are more model files to score."""

import sys

import numpy as np

from partsight.models import load_model
from partsight.scan import Scan, clean, confusion_matrix, label_views, point_scores
from partsight.synthetic.scan import CLASSES, virtual_scans

SEED, SCENES, OBJECTS, VIEWS = 1000, 100, 10, 8


def row(name, found, made):
    matrix = sum(confusion_matrix(mask, one.labels.clip(max=2), 2) for mask, one in zip(found, made, strict=True))
    geometry, artefact = point_scores(matrix, CLASSES["artefacts"]).positive.values()
    figures = [artefact.f1, artefact.recall, 100 * (1 - geometry.recall), geometry.false_omission_rate]
    print(f"| {name} |", " | ".join(f"{figure:.2f}" for figure in figures), "|")


def without_grid(scan):
    mask = np.zeros(scan.valid.shape, np.uint8)
    mask[scan.valid] = clean(Scan.of(scan.points[scan.valid])).mask
    return mask


def main():
    made = [next(virtual_scans(np.random.default_rng([SEED, index]), 352, "kinds")) for index in range(SCENES)]
    print("| Method | Artefact F1 | Artefacts found | Geometry lost, % | False omission rate |\n|---|---|---|---|---|")
    row("`clean`", masks := [clean(one.scan).mask for one in made], made)
    row("`clean --repeat 2`", [clean(one.scan, repeat=2).mask for one in made], made)
    row("`clean`, with no grid", [without_grid(one.scan) for one in made], made)
    for path in sys.argv[1:]:
        model = load_model(path)
        row(path, [clean(one.scan, model=model).mask for one in made], made)

    views, labels = [], []
    for index in range(OBJECTS):
        own = list(virtual_scans(np.random.default_rng([SEED + 1, index]), 352, views=VIEWS))
        views, labels = views + own, labels + label_views([v.scan for v in own], [v.rig.camera for v in own]).labels
    row(f"`multiview`, {VIEWS} views", labels, views)
    for name, number in (("geometry", 1), ("artefacts", 2)):
        share = np.mean(
            np.concatenate([own[view.labels == number] > 0 for own, view in zip(labels, views, strict=True)])
        )
        print(f"`multiview` labels {share:.0%} of the {name}")

    kinds = sum(
        confusion_matrix(mask, one.labels, len(CLASSES["kinds"])) for mask, one in zip(masks, made, strict=True)
    )
    for name, (kept, removed, *_) in zip(CLASSES["kinds"], kinds, strict=True):
        count = kept + removed
        print(f"{name}: {count / kinds.sum():.2%} of the points, and `clean` removes {removed / count:.0%}")


if __name__ == "__main__":
    main()
