"""A model's scores on a labelled dataset, with pictures of its worst cases."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from partsight._arrays import Array
from partsight._progress import Progress, silent
from partsight.errors import InputError, OutputError
from partsight.formats.dataset import LabelledPhoto, read_dataset
from partsight.formats.files import write_whole
from partsight.formats.photo import encode_png
from partsight.jobs._batch import Failure
from partsight.jobs._results import output_folder, printable, sha256
from partsight.models import Model, load_model, shipped_model
from partsight.outline import MaskScores, error_picture, found_mask, mean_scores, score_mask

_WORST_SHOWN = 8


class Metrics(BaseModel, frozen=True):
    """The content of `metrics.json`."""

    format_version: int = 1
    task: str
    model_sha256: str
    dataset: str
    mean: MaskScores
    photos: dict[str, MaskScores]  # worst first
    unreadable: dict[str, str]
    files: dict[str, str]  # the SHA-256 of each picture


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    metrics: Metrics
    failures: list[Failure]


def _earlier_pictures(folder: Path, dataset: str) -> list[Path]:
    """The pictures of an earlier evaluation on this dataset. Any other file in the way stops this one."""
    ours: dict[str, str] = {}
    try:
        if (folder / "metrics.json").exists():
            earlier = Metrics.model_validate_json((folder / "metrics.json").read_bytes())
            if earlier.dataset != dataset:
                raise OutputError(f"{folder} holds the scores for {earlier.dataset}; choose another folder")
            ours = earlier.files
    except ValidationError:
        raise OutputError(f"{folder / 'metrics.json'} is not an outline evaluation; choose another folder") from None
    pictures = [path for rank in range(1, _WORST_SHOWN + 1) if (path := folder / f"worst-{rank}.png").exists()]
    for path in pictures:
        if sha256(path.read_bytes()) != ours.get(path.name):
            raise OutputError(f"{path} is in the way, and partsight did not write it; choose another folder")
    return pictures


def _masks(item: LabelledPhoto, model: Model) -> tuple[Array, Array, Array]:
    photo, truth = item.read()
    return photo, found_mask(photo, model), truth > 127


def evaluate(
    model: str | Path | None, dataset: str | Path, output: str | Path, *, progress: Progress = silent
) -> Evaluation:
    """Score a model file, or with None the shipped outline model, into `output/metrics.json`."""
    loaded = shipped_model("outline") if model is None else load_model(model, "outline")
    items, folder = read_dataset(Path(dataset)), output_folder(output)
    dataset_name = printable(Path(dataset).resolve())
    earlier = _earlier_pictures(folder, dataset_name)
    scores, failures = {}, []
    for index, item in enumerate(items, 1):
        try:
            scores[item] = score_mask(*_masks(item, loaded)[1:])
        except InputError as error:
            failures.append(Failure(item.photo, str(error).removeprefix(f"{item.photo}: ")))
        progress("Evaluating", index / len(items), f"{index} of {len(items)}")
    if not scores:
        raise InputError(f"none of the photos could be scored; {failures[0].source}: {failures[0].reason}")
    ranked = sorted(scores, key=lambda item: scores[item].iou)
    pictures = {
        f"worst-{rank}.png": encode_png(
            error_picture(*_masks(item, loaded), f"{printable(item.photo.name)}  IoU {scores[item].iou:.3f}")
        )
        for rank, item in enumerate(ranked[:_WORST_SHOWN], 1)
    }
    metrics = Metrics(
        task="outline",
        model_sha256=loaded.sha256,
        dataset=dataset_name,
        mean=mean_scores(list(scores.values())),
        photos={printable(item.photo.name): scores[item] for item in ranked},
        unreadable={printable(failure.source.name): printable(failure.reason) for failure in failures},
        files={name: sha256(content) for name, content in pictures.items()},
    )
    for path in earlier:
        path.unlink()
    for name, content in {"metrics.json": metrics.model_dump_json(indent=2).encode(), **pictures}.items():
        write_whole(folder / name, content)
    return Evaluation(folder, metrics, failures)
