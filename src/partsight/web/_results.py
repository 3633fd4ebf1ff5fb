"""Past results and their files."""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, StringConstraints
from starlette.background import BackgroundTask

from partsight.core.reasons import Reason
from partsight.core.verdict import Verdict
from partsight.formats.photo import read_mask
from partsight.scan import class_colours
from partsight.web._bench import Bench, Shared
from partsight.web._language import Wording, voice_of
from partsight.workspace import batches, cloud
from partsight.workspace.files import MissingError
from partsight.workspace.history import THUMBNAIL, Entry
from partsight.workspace.marks import Mark, as_mark

router = APIRouter(prefix="/api/results", tags=["results"])
_MOST_NAMED_LETTERS = 30
_SHOWN = {".png": "image/png", ".jpg": "image/jpeg", ".html": "text/html", ".json": "application/json"}
# A result's files hold users' text, so none may run a script or act as the workbench's own page.
_SOURCES = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SANDBOX = {"Content-Security-Policy": f"sandbox allow-modals; {_SOURCES}"}
_PRINT = b"onload = () => print()"


class Links(BaseModel, frozen=True):
    id: str
    links: dict[str, str]  # each file's address


class Naming(BaseModel):
    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


def linked(bench: Bench, key: str) -> dict[str, Any]:
    report = bench.history.report(key)
    links = {name: f"/api/results/{key}/files/{quote(name)}" for name in bench.history.hashes(key)}
    return report | {"id": key, "links": links}


def download(path: Path, name: str, *, is_shown: bool = True) -> FileResponse:
    media = _SHOWN.get(path.suffix) if is_shown else None
    return FileResponse(
        path,
        headers=_SANDBOX,
        media_type=media or "application/octet-stream",
        filename=name,
        content_disposition_type="inline" if media else "attachment",
    )


@router.get("")
def history(
    bench: Shared,
    command: Annotated[list[str] | None, Query()] = None,
    search: str = "",
    verdict: Verdict | None = None,
    skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
    most: Annotated[int, Query(ge=1, le=500)] = 60,
) -> list[Entry]:
    """Newest first."""
    entries = (entry for entry in bench.history.entries() if not command or entry.command in command)
    matches = (entry for entry in entries if entry.mentions(search) and verdict in (None, entry.verdict))
    return list(islice(matches, skip, skip + most))


@router.post("", include_in_schema=False)
async def sum_up(request: Request, bench: Shared, worded: Wording, batch: batches.Request) -> dict[str, Any]:
    return worded(
        linked(bench, await bench.jobs.run(batches.summed_up, bench.files, batch, voice_of(request).language))
    )


@router.get("/{key}")
def result(bench: Shared, worded: Wording, key: str) -> dict[str, Any]:
    """What the command answered."""
    return worded(linked(bench, key))


@router.get("/{key}/entry")
def entry(bench: Shared, key: str) -> Entry:
    """The request that it answers."""
    return bench.history.entry(key)


@router.put("/{key}/outline/{outline}", status_code=204, include_in_schema=False)
def pair(bench: Shared, key: str, outline: str) -> None:
    bench.history.pair(key, outline)


@router.put("/{key}/title", status_code=204)
def rename(bench: Shared, key: str, naming: Naming) -> None:
    """Give it a name of your own, by which `search` finds it."""
    bench.history.rename(key, naming.title)


@router.delete("/{key}", status_code=204)
def remove(bench: Shared, key: str) -> None:
    bench.history.remove(key)


@router.get("/{key}/files/{name:path}")
def file(bench: Shared, key: str, name: str) -> FileResponse:
    entry = bench.history.entry(key)
    # Among downloads, the programs for one ring must be told apart by the name that each burns.
    artwork = "_".join(re.findall(r"\w+", " ".join(entry.artwork)))[:_MOST_NAMED_LETTERS]
    words = [Path(entry.name).stem, artwork, bench.history.report(key).get("surface"), *name.split("/")]
    return download(bench.history.file(key, name), "-".join(filter(None, words)))


@router.get("/{key}/printed/{name}", include_in_schema=False)
def printed(bench: Shared, key: str, name: str) -> HTMLResponse:
    """A report that opens the browser's dialog for printing. That is the only script that may run in it."""
    if not name.endswith(".html"):
        raise MissingError(Reason("result-file-missing"))
    digest = b64encode(hashlib.sha256(_PRINT).digest()).decode()
    policy = f"sandbox allow-modals allow-scripts; script-src 'sha256-{digest}'; {_SOURCES}"
    page = bench.history.file(key, name).read_bytes()
    return HTMLResponse(page + b"<script>" + _PRINT + b"</script>", headers={"Content-Security-Policy": policy})


@router.get("/{key}/all.zip")
def archive(bench: Shared, key: str) -> FileResponse:
    """All its files."""
    folder = bench.history.folder(key)
    with ExitStack() as stack:
        path = stack.enter_context(bench.files.scratch()) / "all.zip"
        with ZipFile(path, "x", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
            for name in bench.history.hashes(key):
                if (folder / name).is_file():
                    packed.write(folder / name, name)
        response = download(path, f"{Path(bench.history.entry(key).name).stem}.zip")
        response.background = BackgroundTask(stack.pop_all().close)
    return response


@router.get("/{key}/thumbnail")
def thumbnail(bench: Shared, key: str) -> FileResponse:
    path = bench.history.home(key) / THUMBNAIL
    if not path.is_file():
        raise MissingError(Reason("result-file-missing"))
    return download(path, THUMBNAIL)


@router.get("/{key}/marks/{name}", include_in_schema=False)
def marks(bench: Shared, key: str, name: Literal["mask", "left-out"]) -> Mark:
    return as_mark(read_mask(bench.history.file(key, f"{name}.png")))


@router.get("/{key}/colours", include_in_schema=False)
def colours(bench: Shared, key: str) -> list[tuple[str, tuple[int, int, int]]]:
    classes = bench.history.report(key).get("classes", {})
    return list(zip(classes, class_colours(len(classes)), strict=True))


@router.get("/{key}/cloud", include_in_schema=False)
async def points(bench: Shared, key: str) -> Response:
    return Response(await bench.edits.run(cloud.packed, bench.files, key), media_type="application/octet-stream")
