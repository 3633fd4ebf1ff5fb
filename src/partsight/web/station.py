"""The station over HTTP."""

from __future__ import annotations

import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from partsight.core.images import within
from partsight.core.reasons import Reason
from partsight.core.settings import TriggerSettings
from partsight.core.version import __version__
from partsight.formats.photo import as_shown, encode_jpeg
from partsight.running.station import Answer, Station, Status
from partsight.running.station.access import is_guarded, is_user
from partsight.web._refusals import DOCUMENTED, HANDLED, on_error
from partsight.web._server import guarded_config, listener_on
from partsight.workspace.files import MissingError

_MOST_REQUEST_BYTES = 1_000_000
_SHOWN_PX = 1600


class Trigger(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    serial: str = ""


class Choice(BaseModel):
    name: str


def _app(station: Station, settings: TriggerSettings) -> FastAPI:
    async def check_user(request: Request) -> None:
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        with suppress(ValueError):
            user, _, password = b64decode(encoded).decode().partition(":")
            if scheme.lower() == "basic" and is_user(settings, user, password):
                return
        raise HTTPException(401, Reason("station-needs-user"), {"WWW-Authenticate": 'Basic realm="partsight"'})

    guards = [Depends(check_user)] if is_guarded(settings) else []
    app = FastAPI(
        title="partsight station",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses=DOCUMENTED,
        dependencies=guards,
    )
    for kind in HANDLED:
        app.add_exception_handler(kind, on_error)

    @app.post("/inspect")
    def inspect(trigger: Trigger | None = None) -> Answer:
        """Take a frame, and answer when its verdict is on disk."""
        return station.inspect(trigger.serial if trigger else "", trigger="http")

    @app.get("/status")
    async def status() -> Status:
        return station.status()

    @app.post("/recipe")
    def select(choice: Choice) -> Status:
        """Change to the recipe of this name."""
        station.select(choice.name)
        return station.status()

    @app.delete("/counts")
    async def reset() -> Status:
        station.reset_counts()
        return station.status()

    @app.get("/frame.jpg", response_class=Response)
    def frame() -> Any:
        """The last trigger's."""
        if station.frame is None:
            raise MissingError(Reason("no-frame-yet"))
        return Response(encode_jpeg(as_shown(within(station.frame, _SHOWN_PX)), 85), media_type="image/jpeg")

    return app


@contextmanager
def serving_http(station: Station, settings: TriggerSettings) -> Iterator[None]:
    config = guarded_config(_app(station, settings), settings, [], _MOST_REQUEST_BYTES)
    server = uvicorn.Server(config)
    with listener_on(settings.host, settings.http_port or 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(5)
