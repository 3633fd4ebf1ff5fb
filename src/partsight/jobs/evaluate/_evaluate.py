"""From a model's task to its scores, and the folder that holds them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from partsight._arrays import Array
from partsight._progress import Progress, silent
from partsight.errors import InputError, OutputError
from partsight.formats.files import entry_named, write_whole
from partsight.formats.photo import encode_png
from partsight.jobs._batch import Failure
from partsight.jobs._results import output_folder, printable, sha256
from partsight.jobs.evaluate._outline import OutlineMetrics, evaluate_outline
from partsight.jobs.evaluate._scan import ScanMetrics, evaluate_scan
from partsight.jobs.evaluate._scoring import WORST_SHOWN, Metrics
from partsight.models import Model, load_model, shipped_model

AnyMetrics = OutlineMetrics | ScanMetrics
_TASKS: dict[str, Callable[[Model, Path, Progress], tuple[AnyMetrics, list[Array], list[Failure]]]] = {
    "outline": evaluate_outline,
    "scan": evaluate_scan,
}


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    metrics: AnyMetrics  # the content of `metrics.json`
    failures: list[Failure]


def _earlier_pictures(folder: Path, dataset: str) -> list[Path]:
    """The pictures of an earlier evaluation on this dataset. Any other file in the way stops this one."""
    earlier, path = Metrics(), folder / "metrics.json"
    if path.exists():
        with suppress(ValidationError):
            earlier = Metrics.model_validate_json(path.read_bytes())
        if not earlier.model_sha256:
            raise OutputError(f"{path} is not an evaluation by partsight; choose another folder")
        if earlier.dataset != dataset:
            raise OutputError(f"{folder} holds the scores for {earlier.dataset}; choose another folder")
    pictures = [path for rank in range(1, WORST_SHOWN + 1) if (path := folder / f"worst-{rank}.png").exists()]
    for path in pictures:
        if sha256(path.read_bytes()) != earlier.files.get(path.name):
            raise OutputError(f"{path} is in the way, and partsight did not write it; choose another folder")
    return pictures


def evaluate(
    model: str | Path | None, dataset: str | Path, output: str | Path, *, progress: Progress = silent
) -> Evaluation:
    """Score a model file, or with None the shipped model for the dataset's kind, into `output/metrics.json`."""
    if not Path(dataset).is_dir():
        raise InputError(f"{dataset} is not a folder")
    loaded = load_model(model) if model else shipped_model("scan" if entry_named(Path(dataset), "scans") else "outline")
    if (task := loaded.manifest.task) not in _TASKS:
        raise InputError(f"{model} is a model for '{task}', which this partsight does not know; upgrade")
    folder, dataset_name = output_folder(output), printable(Path(dataset).resolve())
    earlier = _earlier_pictures(folder, dataset_name)
    scores, worst, failures = _TASKS[task](loaded, Path(dataset), progress)
    pictures = {f"worst-{rank}.png": encode_png(picture) for rank, picture in enumerate(worst, 1)}
    record = Metrics(
        task=task,
        model_sha256=loaded.sha256,
        dataset=dataset_name,
        unreadable={printable(failure.source.name): printable(failure.reason) for failure in failures},
        files={name: sha256(content) for name, content in pictures.items()},
    )
    metrics = scores.model_copy(update=dict(record))
    for path in earlier:
        path.unlink()
    for name, content in {"metrics.json": metrics.model_dump_json(indent=2).encode(), **pictures}.items():
        write_whole(folder / name, content)
    return Evaluation(folder, metrics, failures)
