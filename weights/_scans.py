"""What the scripts of the scan models share: training on virtual scans while other processes make them.

Each script takes about an hour of one core.
"""

import os
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch

from partsight.core.errors import InputError
from partsight.formats.dataset import LabelledScan
from partsight.models import save_model, shipped_model
from partsight.scan import CHANNELS, STAGE, shipped_with
from partsight.synthetic.scan import CLASSES, virtual_scans
from partsight.training._checkpoint import Checkpoint
from partsight.training._export import load_weights
from partsight.training._loop import Stage, device, fit
from partsight.training._losses import class_loss
from partsight.training.scan._batches import Example, random_crop
from partsight.training.scan._networks import LightUNet
from partsight.training.scan._train import blank_manifest
from partsight.training.scan._trials import exported
from weights._script import show_progress

_KEPT_BYTES = 5e9
_RATE = 5e-3


@dataclass(frozen=True)
class Recipe:
    labels: str
    scan_px: int
    crop_px: int
    crops_a_scan: int
    unlit_share: float  # of the crops; 1 for a model that ignores the intensity
    crops_a_step: int
    steps_a_scan: int
    steps: int

    @property
    def manifest(self):
        return blank_manifest("light", CLASSES[self.labels], intensity=self.unlit_share < 1)


def virtual_example(recipe, rng):
    """Now and then a scan is empty, or so spoiled that it is refused. It is made anew."""
    manifest = recipe.manifest
    while True:
        made = next(virtual_scans(rng, recipe.scan_px, recipe.labels))
        try:
            item = LabelledScan(Path("virtual"), Path("virtual"), "")
            example = Example.of(item, made.scan, made.labels, manifest.preprocessing, len(manifest.classes))
        except InputError:
            continue
        if example.counts.any():
            return example


def _crops(recipe, rng):
    example = virtual_example(recipe, rng)
    cut = partial(random_crop, example, recipe.crop_px, recipe.manifest.preprocessing, unlit_share=recipe.unlit_share)
    planes, labels = zip(*(cut(rng) for _ in range(recipe.crops_a_scan)), strict=True)
    return np.stack([cv2.merge(list(crop)) for crop in planes]), np.stack(labels)


def in_parallel(make, seed):
    """Endless results of `make`, each from its own random numbers, in an order that does not depend on the cores."""
    workers = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(workers, get_context("spawn"), initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        futures = (pool.submit(make, np.random.default_rng([seed, index])) for index in count())
        waiting = deque(islice(futures, 4 * workers))
        for future in futures:
            waiting.append(future)
            yield waiting.popleft().result()


class _Crops:
    """The latest crops, where the network is."""

    def __init__(self, recipe, steps, seed):
        self._recipe = recipe
        self._source = in_parallel(partial(_crops, recipe), seed)
        first = next(self._source)
        shape = (recipe.crop_px, recipe.crop_px, CHANNELS["grain"])
        room = int(min(_KEPT_BYTES / 2 / np.prod(shape), (steps + 1) * recipe.crops_a_scan))
        self._planes = torch.empty((room, *shape), dtype=torch.half, device=device())
        self._labels = torch.empty((room, *shape[:2]), dtype=torch.uint8, device=device())
        self._draws = 0
        self.scans = 0
        self._add(*first)

    def _add(self, planes, labels):
        places = (torch.arange(len(planes)) + self.scans * len(planes)) % len(self._planes)
        self._planes[places] = torch.from_numpy(planes).to(device()).half()
        self._labels[places] = torch.from_numpy(labels).to(device())
        self.scans += 1

    def draw(self, done):
        self._draws += 1
        if self._draws % self._recipe.steps_a_scan == 0:
            self._add(*next(self._source))
        filled = min(self.scans * self._recipe.crops_a_scan, len(self._planes))
        chosen = torch.randint(filled, (min(filled, self._recipe.crops_a_step),))
        return self._planes[chosen].float(), self._labels[chosen].long() - 1

    def close(self):
        self._source.close()


class _InHalfPrecision(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, planes):
        is_faster = planes.device.type != "cpu" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
        with torch.autocast(planes.device.type, torch.bfloat16, enabled=is_faster):
            return [logits.float() for logits in self.network(planes)]


def trained(options, recipe):
    steps = options.steps(recipe.steps)
    torch.manual_seed(1)
    network = LightUNet(len(recipe.manifest.classes))
    before = {"scans": 0, "steps": {STAGE: 0}, "seed": 0}
    if options.go_on:
        start = shipped_model(shipped_with(recipe.manifest.classes))
        load_weights(network, start.weights[STAGE])
        before = start.manifest.training
    seed = before["seed"] + 1
    crops = _Crops(recipe, steps, seed)
    checkpoint = Checkpoint(options.folder / f"{recipe.labels}.checkpoint", str(recipe))
    stage = Stage(STAGE, _InHalfPrecision(network), crops.draw, class_loss, _RATE, 0.05)
    done = fit([stage], checkpoint, show_progress, steps=steps)
    crops.close()
    checkpoint.path.unlink()
    model = exported(recipe.manifest, network)
    record = {
        "scans": before["scans"] + crops.scans,
        "steps": {STAGE: before["steps"][STAGE] + done[STAGE]},
        "seed": seed,
    }
    return replace(model, manifest=model.manifest.model_copy(update={"training": record}))


def saved(options, name, model):
    path = options.folder / f"{name}.model"
    save_model(model, path)
    return path
