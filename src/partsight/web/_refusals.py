"""How errors become answers."""

from __future__ import annotations

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse

from partsight.core.errors import InputError, PartsightError, TransientError, explained
from partsight.core.reasons import Reason, about, together
from partsight.core.version import __version__
from partsight.running.worker import WorkerTimedOutError
from partsight.web._bench import BusyError
from partsight.web._language import voice_of
from partsight.workspace.access import TokenNeededError
from partsight.workspace.files import MissingError

_STATUSES = {
    WorkerTimedOutError: 504,
    TokenNeededError: 401,
    MissingError: 404,
    BusyError: 429,
    TransientError: 503,
    InputError: 422,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}}
_MOST_PROBLEMS = 3


class Refusal(BaseModel):
    """The answer to a request that was not carried out."""

    detail: str = Field(description="The cause, in words.")
    reason_code: str | None = Field(description="The cause's stable name, in lower-case letters and hyphens.")


_DOCUMENTED: dict[int | str, dict[str, Any]] = {
    422: {"model": Refusal, "description": "An input or an option cannot be used."},
    "default": {"model": Refusal, "description": "Any other refusal."},
}
# Starlette raises an error again after the handler for `Exception`, so those that are expected are listed too.
_HANDLED = (PartsightError, HTTPException, RequestValidationError, ClientDisconnect, OSError, MemoryError, Exception)


def refusal(request: HTTPConnection, status: int, reason: Reason) -> JSONResponse:
    content = Refusal(detail=voice_of(request)(reason), reason_code=reason.code)
    return JSONResponse(content.model_dump(), status, _HEADERS.get(status))


def _reason_for(error: HTTPException) -> Reason:
    if isinstance(error.detail, Reason):
        return error.detail
    if error.status_code == 404:
        return Reason("address-unknown")
    return Reason("request-malformed", message=error.detail)


def _invalid(error: RequestValidationError) -> Reason:
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS]:
        place = ".".join(map(str, problem["loc"][1:]))
        problems.append(about(place, Reason("request-malformed", message=problem["msg"])))
    return together(problems)


async def on_error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        response = refusal(request, error.status_code, _reason_for(error))
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        return refusal(request, 422, _invalid(error))
    if isinstance(error, ClientDisconnect):  # nobody reads this, but it must not be logged as a fault
        return refusal(request, 400, Reason("request-malformed", message=repr(error)))
    cause = explained(error)
    status = next((status for kind, status in _STATUSES.items() if isinstance(cause, kind)), 500)
    bench = getattr(request.app.state, "bench", None)  # a station has none
    return refusal(request, status, bench.files.without_locations(cause.reason) if bench else cause.reason)


def refusing_app(title: str, **options: Any) -> FastAPI:
    """FastAPI's own pages for the OpenAPI document are left out, as they load scripts from the internet."""
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None, responses=_DOCUMENTED, **options)
    for kind in _HANDLED:
        app.add_exception_handler(kind, on_error)
    return app
