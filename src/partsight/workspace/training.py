"""Training on one of the workspace's datasets: one run at a time, in a process that can be stopped."""

from __future__ import annotations

import itertools
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel

from partsight.commands import records
from partsight.commands._trained import training_warnings
from partsight.commands.results import Record, Result, Source
from partsight.commands.table import COMMANDS
from partsight.core.errors import InputError, PartsightError
from partsight.core.reasons import Reason
from partsight.core.settings import Settings, validated
from partsight.models import load_model, shipped_model
from partsight.running.folders import write_into
from partsight.running.worker import Worker
from partsight.workspace.datasets import Dataset, Task
from partsight.workspace.files import Files, Kind, StoredFile
from partsight.workspace.history import History
from partsight.workspace.runs import new_home, without_blanks
from partsight.workspace.side_by_side import compared
from partsight.workspace.steps import Step, last_step, reporter

_KINDS: dict[Task, Kind] = {"outline": "outline-model", "defects": "defect-model", "roughness": "roughness-model"}


class Request(BaseModel, frozen=True):
    task: Task
    dataset: str
    minutes: str | float = ""
    steps: int | None = None
    px_per_mm: str | float = ""  # for Ra
    old: str = ""  # the id of the model to compare with; by default the shipped one


class State(Step, frozen=True):
    state: Literal["idle", "running", "done", "failed", "cancelled"] = "idle"
    request: Request | None = None
    began: float = 0
    result: str | None = None
    problem: Reason | None = None
    has_checkpoint: bool = False  # of a run that was cancelled


class TrainReport(Record, frozen=True):
    task: Task
    model: StoredFile
    old: str | None  # the name of the model that it is compared with
    scores: dict[str, float | None]  # of "old" and "new": the mean IoU, the share of right verdicts, or the MAPE
    cases: list[dict[str, Any]]
    warnings: list[Reason]
    furthest_off: list[dict[str, Any]]  # for Ra, the photos whose readings should be checked

    picture = "1-new.jpg"


def _command(task: Task) -> records.Task[Settings]:
    return cast(records.Task[Settings], COMMANDS[f"train {task}"].load())


def _settings(request: Request) -> Settings:
    kind = _command(request.task).settings
    return validated(kind, without_blanks(request.model_dump(include=set(kind.model_fields))))


def _output(files: Files, request: Request) -> Path:
    """With the first name that no stored model has."""
    taken = {file.name for file in files.all(_KINDS[request.task])}
    dataset = Dataset(files, request.task, request.dataset)
    names = (f"{dataset.name}-{number}.model" for number in itertools.count(1))
    return files.root / "training" / request.task / next(name for name in names if name not in taken)


def _train(files: Files, request: Request, dataset: Dataset, progress_file: Path) -> str:
    """Returns the id of its entry in the history. A checkpoint lets a run that was cancelled go on."""
    kind = _KINDS[request.task]
    progress = reporter(progress_file)
    settings = _settings(request)
    if not dataset.items():
        raise InputError(Reason("no-lessons-yet"))
    old = files.find(kind, request.old) if request.old else None
    models = {}
    if old or request.task != "roughness":
        models["old"] = load_model(files.path(old)) if old else shipped_model(request.task)
    output = _output(files, request)
    _command(request.task).run(dataset.folder, output, settings, progress=progress)
    stored = files.adopt(kind, output)
    models["new"] = load_model(files.path(stored))
    fields, pictures = compared(dataset, models, progress)
    report = TrainReport(
        command="train",
        input=Source(name=stored.name, sha256=models["new"].sha256),
        models={side: model.sha256 for side, model in models.items()},
        settings={"dataset": dataset.name, **settings.model_dump(include={"minutes", "px_per_mm"})},
        task=request.task,
        model=stored,
        old=old.name if old else None,
        warnings=training_warnings(models["new"].manifest),
        furthest_off=models["new"].manifest.validation.get("worst", []),
        **fields,
    )
    with new_home(files) as home:
        folder = home / "training"
        result = Result(dataset.folder, folder, write_into(folder, report, pictures, []), kept=False)
        return History(files.root).add(home.name, "train", result, None, request.model_dump()).id


class Trainer:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._progress_file = files.root / "scratch" / "training.json"
        self._state = State()
        self._changing = threading.Lock()
        self._worker: Worker | None = None

    def _end(self, ending: dict[str, Any]) -> None:
        self._state = self._state.model_copy(update=ending)
        self._worker = None

    def _run(self, worker: Worker, request: Request, dataset: Dataset, clean_up: ExitStack) -> None:
        with clean_up, closing(worker):
            try:
                result = worker(partial(_train, self._files, request, dataset, self._progress_file))
                ending = {"state": "done", "result": result}
            except PartsightError as error:
                ending = {"state": "failed", "problem": self._files.without_locations(error.reason)}
        with self._changing:
            if self._worker is worker:
                self._end(ending)

    def start(self, request: Request) -> None:
        """The run learns from the dataset as it is now, so photos may be added, corrected and removed meanwhile."""
        with self._changing, ExitStack() as clean_up:
            if self._worker:
                raise InputError(Reason("training-under-way"))
            _settings(request)  # a mistyped option is refused at once
            folder = clean_up.enter_context(self._files.scratch())
            dataset = Dataset(self._files, request.task, request.dataset).snapshot(folder)
            self._progress_file.unlink(missing_ok=True)
            self._state = State(state="running", request=request, began=time.time())
            self._worker = Worker()
            arguments = (self._worker, request, dataset, clean_up.pop_all())
            threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def cancel(self) -> None:
        with self._changing:
            if self._worker and self._state.request:
                self._worker.close()
                output = _output(self._files, self._state.request)
                self._end({"state": "cancelled", "has_checkpoint": Path(f"{output}.checkpoint").exists()})

    def state(self) -> State:
        state = self._state
        return state.model_copy(update=dict(last_step(self._progress_file))) if state.state == "running" else state
