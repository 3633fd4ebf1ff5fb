"""The routes together, as an app for each kind of visitor."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, JSONResponse

from partsight.core.extras import NEEDS, missing
from partsight.core.reasons import LANGUAGES, Reason
from partsight.core.version import __version__
from partsight.web import _acquiring, _commands, _engraving, _files, _planning, _results, _teaching
from partsight.web._bench import QUEUE_PLACES, Bench, Shared, shared_bench
from partsight.web._forms import forms
from partsight.web._language import labels, translations
from partsight.web._refusals import refusing_app
from partsight.web._static import static_file
from partsight.workspace.access import GuestFiles, guests_store
from partsight.workspace.files import Files, MissingError

router = APIRouter()


@router.get("/", include_in_schema=False)
@router.get("/static/{name}", include_in_schema=False)
async def page(name: str = "index.html") -> FileResponse:
    return static_file(name)


@router.get("/api/language/{code}", include_in_schema=False)
def language(code: str) -> dict[str, Any]:
    """The page's words, and the fields of each command's form."""
    if code not in LANGUAGES:
        raise MissingError(Reason("address-unknown"))
    return {"words": translations(code, "page"), "labels": labels(code), "forms": forms(code)}


@router.get("/api/health")
async def health(bench: Shared, response: Response) -> dict[str, Any]:
    """Whether it can work, with the status 503 if not; its version, how full the queue is, and its extras."""
    trouble = bench.trouble()
    response.status_code = 503 if trouble else 200
    return {
        "status": "trouble" if trouble else "ok",
        "reason": trouble,
        "reason_code": trouble and trouble.code,
        "version": __version__,
        "max_upload_mb": bench.settings.max_upload_mb,
        "queue": {"taken": bench.jobs.taken, "places": QUEUE_PLACES},
        "extras": [name for name in NEEDS if not missing(name)],
    }


def _app(bench: Bench, routers: list[APIRouter], **options: Any) -> FastAPI:
    app = refusing_app("partsight", redirect_slashes=False, **options)
    app.state.bench = bench
    for routes in routers:
        app.include_router(routes)
    return app


def _with_files(bench: Bench, files: Files) -> Bench:
    """The same workers and history, with another store of files."""
    other = copy.copy(bench)
    other.files = files
    return other


def create_app(bench: Bench) -> FastAPI:
    """Everything, for those who have the token."""
    modules = (_commands, _files, _results, _planning, _engraving, _acquiring, _teaching)
    return _app(bench, [router, *(module.router for module in modules)])


def create_guest_app(bench: Bench, signed: Callable[[str], str]) -> FastAPI:
    """The commands, on a request's own uploads alone. Each link in an answer is passed through `signed`."""

    class SignedAnswer(JSONResponse):
        def render(self, content: dict[str, Any]) -> bytes:
            links = {name: signed(link) for name, link in content["links"].items()}
            return super().render(content | {"links": links})

    async def guests_bench() -> Bench:
        return _with_files(bench, GuestFiles(bench.files.root))

    app = _app(bench, [_commands.router], default_response_class=SignedAnswer)
    app.dependency_overrides[shared_bench] = guests_bench
    return app


def create_link_app(bench: Bench) -> FastAPI:
    """What the links in a guest's answer lead to: a result's files, or a calibration."""
    return _app(_with_files(bench, guests_store(bench.files.root)), [_files.router, _results.router])
