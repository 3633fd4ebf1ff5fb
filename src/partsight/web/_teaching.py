"""Datasets, proposed masks and training."""

from __future__ import annotations

from typing import Any, Literal

from fastapi import APIRouter

from partsight.core.extras import require
from partsight.web._bench import Shared
from partsight.web._language import Wording
from partsight.workspace import inbox, marks, training
from partsight.workspace.datasets import Dataset, Item, Lesson, SavedLesson, Task, dataset_names
from partsight.workspace.files import StoredFile

router = APIRouter(prefix="/api", include_in_schema=False)


@router.get("/datasets/{task}")
def names(bench: Shared, task: Task) -> list[str]:
    return dataset_names(bench.files, task)


@router.get("/datasets/{task}/{name}")
def items(bench: Shared, task: Task, name: str) -> list[Item]:
    return Dataset(bench.files, task, name).items()


@router.post("/datasets/{task}/{name}")
async def add(bench: Shared, task: Task, name: str, lesson: Lesson) -> str:
    added = await bench.edits.run(Dataset(bench.files, task, name).add, lesson)
    inbox.dismiss(bench.files, task, lesson.file)
    return added


@router.post("/inbox/{task}/{key}")
def take(bench: Shared, task: Literal["outline", "defects"], key: str) -> StoredFile:
    return inbox.as_input(bench.files, task, key)


@router.delete("/inbox/{task}/{key}", status_code=204)
def dismiss(bench: Shared, task: Task, key: str) -> None:
    inbox.dismiss(bench.files, task, key)


@router.post("/datasets/{task}/{name}/{item}")
async def reopen(bench: Shared, task: Task, name: str, item: str) -> StoredFile:
    return await bench.edits.run(Dataset(bench.files, task, name).as_input, item)


@router.get("/datasets/{task}/{name}/lessons/{file}")
async def saved_lesson(bench: Shared, task: Task, name: str, file: str) -> SavedLesson | None:
    return await bench.edits.run(Dataset(bench.files, task, name).lesson_of, file)


@router.delete("/datasets/{task}/{name}/{item}", status_code=204)
async def remove(bench: Shared, task: Task, name: str, item: str) -> None:
    await bench.edits.run(Dataset(bench.files, task, name).remove, item)


@router.post("/photos/{key}/proposal")
async def propose(bench: Shared, key: str, prompt: marks.Prompt) -> marks.Mark:
    path = bench.files.path(bench.files.find("input", key))
    return await bench.proposals.run(marks.proposal, path, prompt, bench.settings.sam, bench.files.root / "downloads")


@router.post("/photos/{key}/coverage")
def coverage(bench: Shared, key: str, painted: marks.Marks) -> marks.Coverage:
    levels = bench.pyramids.levels(bench.files.path(bench.files.find("input", key)))
    return marks.coverage(painted, levels[0].shape)


@router.get("/training")
def state(bench: Shared, worded: Wording) -> dict[str, Any]:
    return worded(bench.trainer.state().model_dump(mode="json"))


@router.post("/training", status_code=204)
def train(bench: Shared, request: training.Request) -> None:
    if request.task != "roughness":
        require("train")
    bench.trainer.start(request)


@router.delete("/training", status_code=204)
def cancel(bench: Shared) -> None:
    bench.trainer.cancel()
