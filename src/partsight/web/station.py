"""The station over HTTP, and its page for the operator."""

from __future__ import annotations

import json
import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from partsight.core.arrays import Array
from partsight.core.images import within
from partsight.core.reasons import Language, Reason
from partsight.core.settings import TriggerSettings
from partsight.formats.photo import as_shown, encode_jpeg, read_photo
from partsight.running.station import PHOTO_NAMES, Answer, Station, Status
from partsight.running.station.access import is_guarded, is_user
from partsight.web._language import Wording, translations
from partsight.web._refusals import refusing_app
from partsight.web._server import guarded_config, listener_on
from partsight.web._static import static_file
from partsight.workspace import inbox
from partsight.workspace.files import MissingError

_MOST_REQUEST_BYTES = 1_000_000
_SHOWN_PX = 1600


class Trigger(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    serial: str | None = ""


class Choice(BaseModel):
    name: str


def _picture(frame: Array, headers: dict[str, str] | None = None) -> Response:
    return Response(encode_jpeg(as_shown(within(frame, _SHOWN_PX)), 85), headers=headers, media_type="image/jpeg")


def _add_page(app: FastAPI, station: Station, workspace: Path) -> None:
    @app.get("/", include_in_schema=False)
    @app.get("/static/{name}", include_in_schema=False)
    async def page(name: str = "station.html") -> FileResponse:
        return static_file(name)

    @app.get("/api/language/{code}", include_in_schema=False)
    def language(code: Language) -> dict[str, Any]:
        return {"words": translations(code, "page")}

    @app.get("/live.jpg", include_in_schema=False)
    def live() -> Response:
        if not (seen := station.look()):
            raise MissingError(Reason("no-frame-yet"))
        frame, sight = seen
        return _picture(frame, {"Partsight-Sight": json.dumps({"white": sight.white, "blur_px": sight.blur_px})})

    @app.get("/failures/{name}", include_in_schema=False)
    def failure(name: str) -> Response:
        """As a JPEG, since a browser shows no TIFF."""
        folder = station.recent_folder(name)
        paths = [folder / file for file in ("overlay.png", *PHOTO_NAMES)]
        if not (path := next((path for path in paths if path.is_file()), None)):
            raise MissingError(Reason("result-file-missing"))
        return _picture(read_photo(path))

    @app.post("/teach", status_code=204, include_in_schema=False)
    def teach(choice: Choice) -> None:
        job, suffix, photo = station.recent_photo(choice.name)
        inbox.send(workspace, job, choice.name + suffix, photo)


def _app(station: Station, settings: TriggerSettings) -> FastAPI:
    async def check_user(request: Request) -> None:
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        with suppress(ValueError):
            user, _, password = b64decode(encoded).decode().partition(":")
            if scheme.lower() == "basic" and is_user(settings, user, password):
                return
        raise HTTPException(401, Reason("station-needs-user"), {"WWW-Authenticate": 'Basic realm="partsight"'})

    guards = [Depends(check_user)] if is_guarded(settings) else []
    app = refusing_app("partsight station", dependencies=guards)

    @app.post("/inspect")
    def inspect(trigger: Trigger | None = None) -> Answer:
        """Take a frame, and answer when its verdict is on disk."""
        return station.inspect((trigger and trigger.serial) or "", trigger="http")

    @app.get("/status", response_model=None, responses={200: {"model": Status}})
    async def status(worded: Wording) -> dict[str, Any]:
        return worded(station.status().model_dump(mode="json"))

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
        return _picture(station.frame)

    _add_page(app, station, settings.workspace)
    return app


@contextmanager
def serving_http(station: Station, settings: TriggerSettings) -> Iterator[None]:
    config = guarded_config(_app(station, settings), settings, settings.allow_host, _MOST_REQUEST_BYTES)
    server = uvicorn.Server(config)
    with listener_on(settings.host, settings.http_port or 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(5)
