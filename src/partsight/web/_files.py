"""Uploads, samples, and photos as tiles."""

from __future__ import annotations

from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from partsight.formats.names import safe_name
from partsight.web._bench import Shared
from partsight.web._results import Naming, download
from partsight.workspace import library, runs, samples
from partsight.workspace.files import Kind, StoredFile
from partsight.workspace.pyramid import TILE_PX

router = APIRouter(prefix="/api", tags=["files"])
_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}


@router.put("/files/{kind}", openapi_extra=_BODY)
async def upload(request: Request, bench: Shared, kind: Kind, name: str) -> StoredFile:
    """Store the request's body. Its id can then stand for it in any form."""
    with bench.files.scratch() as folder:
        path = folder / safe_name(name)
        with path.open("xb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return await run_in_threadpool(bench.files.adopt, kind, path, partial(runs.check_file, kind))


@router.get("/files/{kind}")
def stored(bench: Shared, kind: Kind) -> list[library.ListedFile]:
    """Newest first."""
    return library.listed(bench.files, kind)


@router.get("/files", include_in_schema=False)
def all_stored(bench: Shared) -> list[library.ListedFile]:
    return library.library(bench.files)


@router.put("/files/{kind}/{key}/title", status_code=204)
def rename(bench: Shared, kind: Kind, key: str, naming: Naming) -> None:
    """Give it a name of your own, which lists show beside the file's."""
    bench.files.note(bench.files.find(kind, key), "title", naming.title)


@router.get("/files/{kind}/{key}")
def content(bench: Shared, kind: Kind, key: str) -> FileResponse:
    file = bench.files.find(kind, key)
    return download(bench.files.path(file), file.name, is_shown=False)


@router.delete("/files/{kind}/{key}", status_code=204)
def remove(bench: Shared, kind: Kind, key: str) -> None:
    """Results that were made with it stay."""
    bench.files.remove(bench.files.find(kind, key))


@router.post("/samples/{name}", include_in_schema=False)
async def sample(bench: Shared, name: samples.Name, plain: bool = False) -> samples.Sample:
    return await bench.jobs.run(samples.sample, bench.files, name, plain=plain)


@router.get("/photos/{key}", include_in_schema=False)
def photo(bench: Shared, key: str) -> dict[str, int]:
    levels = bench.pyramids.levels(bench.files.path(bench.files.find("input", key)))
    return {"width": levels[0].shape[1], "height": len(levels[0]), "levels": len(levels), "tile": TILE_PX}


@router.get("/photos/{key}/{level}/{column}/{row}", include_in_schema=False)
def tile(bench: Shared, key: str, level: int, column: int, row: int) -> Response:
    picture, media = bench.pyramids.tile(bench.files.path(bench.files.find("input", key)), level, column, row)
    return Response(picture, media_type=media, headers={"Cache-Control": "private, max-age=86400"})
