"""Editing an inspection plan. The page holds it, and sends it with each change."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Request

from partsight.web._bench import Shared
from partsight.web._language import Wording, voice_of
from partsight.workspace import plans
from partsight.workspace.files import StoredFile

router = APIRouter(prefix="/api/plans", include_in_schema=False)


@router.post("/start")
async def start(bench: Shared, worded: Wording, request: plans.Start) -> dict[str, Any]:
    return worded(await bench.edits.run(plans.start, bench.files, request))


@router.post("/edit")
async def edit(bench: Shared, worded: Wording, request: plans.Edit) -> dict[str, Any]:
    return worded(await bench.edits.run(plans.edited, bench.files, request))


@router.post("/save")
async def save(request: Request, bench: Shared, saving: plans.Saving) -> StoredFile:
    return await bench.edits.run(plans.save, bench.files, saving, voice_of(request).language)
