"""Editing a project. The page holds it, and sends it with each change."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from partsight.core.machine import Machine
from partsight.engraving import Project
from partsight.web._bench import Shared
from partsight.web._language import Wording
from partsight.workspace import projects, runs

router = APIRouter(prefix="/api/projects", include_in_schema=False)


class Start(BaseModel):
    part: str | None = None  # for a ring of the size that the options give
    options: dict[str, Any] = {}
    machine: Machine | None = None  # for a part that is not yet in a project


@router.post("/start")
async def start(bench: Shared, worded: Wording, request: Start) -> dict[str, Any]:
    part = runs.part_named(bench.files, request.part) if request.part else None
    return worded(await bench.edits.run(projects.start, bench.files, part, request.options, request.machine))


@router.post("/edit")
async def edit(bench: Shared, worded: Wording, request: projects.Edit) -> dict[str, Any]:
    return worded(await bench.edits.run(projects.edited, bench.files, request))


@router.post("/solid")
async def solid(bench: Shared, project: Project) -> Response:
    return Response(await bench.edits.run(projects.solid, project), media_type="model/gltf-binary")
