"""POST /api/COMMAND: a form with the input and the command's options, answered with `result.json`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import create_model
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from partsight.commands._workpiece import PART, PART_OR_RING
from partsight.commands.records import Argument, Combined, PerInput
from partsight.commands.results import Record
from partsight.commands.table import commands_of
from partsight.core.errors import InputError
from partsight.core.reasons import Language, Reason
from partsight.web._bench import Bench, Shared
from partsight.web._forms import is_list, option_schemas
from partsight.web._language import Wording, voice_of
from partsight.web._refusals import Refusal
from partsight.web._results import Links, linked
from partsight.workspace import runs
from partsight.workspace.files import Kind, StoredFile

Served = PerInput[Any, Any, Any, Any] | Combined[Any, Any, Any]
router = APIRouter(tags=["commands"])
_PARTS = (PART, PART_OR_RING)
_MOST_FILES = 1600
_UPLOAD: dict[str, Any] = {"type": "string", "format": "binary"}
_PART_HELP = "A DXF or a project, for which the id of an outline's result may stand."


def _input_fields(command: Served) -> dict[str, Argument]:
    """The first argument is the field `file`, and any other has its name. A request is never a batch."""
    first, *others = command.arguments
    if isinstance(command, PerInput):
        first = replace(first, name="input", many=False)
    return {"file": first} | {argument.name: argument for argument in others}


class _Form:
    """A request's fields, sorted into the command's inputs and its options."""

    def __init__(self, bench: Bench, name: str, command: Served, language: Language) -> None:
        self.bench = bench
        self.language = language
        self.name = name
        self.options: runs.Options = {}
        self._settings = command.settings
        self._schemas = option_schemas(self._settings)
        self._arguments = _input_fields(command)
        self._inputs: dict[str, list[str | UploadFile]] = {field: [] for field in self._arguments}

    async def _stored(self, kind: Kind, value: str | UploadFile) -> StoredFile:
        if isinstance(value, str):
            return self.bench.files.find(kind, value)
        check = partial(runs.check_file, kind)
        return await run_in_threadpool(self.bench.files.add, kind, value.filename or "", value.file, check)

    async def _uploaded_option(self, name: str, upload: UploadFile) -> str:
        kind = runs.kind_of(self._settings, name)
        if not kind:
            raise InputError(Reason("form-value-is-upload", field=name))
        if not upload.filename and not upload.size:  # so a browser sends a field in which no file was chosen
            return ""
        return (await self._stored(kind, upload)).id

    async def add(self, key: str, value: str | UploadFile) -> None:
        name = key.lower().replace("-", "_")
        if name in self._inputs:
            self._inputs[name].append(value)
            return
        if name not in self._schemas:
            raise InputError(Reason("option-unknown", command=self.name, name=key[:40], options=list(self._schemas)))
        text = value if isinstance(value, str) else await self._uploaded_option(name, value)
        if is_list(self._schemas[name]):
            self.options.setdefault(name, []).append(text)
        elif name in self.options:
            raise InputError(Reason("form-field-repeated", field=name))
        else:
            self.options[name] = text

    async def _input(self, field: str, argument: Argument) -> runs.Given:
        values = self._inputs[field]
        if argument.many:
            if not values:
                raise InputError(Reason("form-needs-inputs", field=field))
            return [await self._stored("input", value) for value in values]
        if argument.optional and not values:
            return None
        if len(values) != 1:
            raise InputError(Reason("form-needs-one-input", field=field))
        if argument in _PARTS and isinstance(values[0], str):
            return runs.part_named(self.bench.files, values[0])
        return await self._stored("input", values[0])

    async def inputs(self) -> list[runs.Given]:
        return [await self._input(field, argument) for field, argument in self._arguments.items()]


async def disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _while_wanted(request: Request, work: Awaitable[dict[str, Any]]) -> dict[str, Any]:
    """Work whose client has gone is cancelled, so that it leaves the queue."""
    working = asyncio.ensure_future(work)
    leaving = asyncio.ensure_future(disconnection(request))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


async def _run(form: _Form) -> dict[str, Any]:
    bench = form.bench
    inputs = await form.inputs()
    return linked(
        bench, await bench.jobs.in_place(runs.run, bench.files, form.name, inputs, form.options, form.language)
    )


async def _run_to_file(form: _Form) -> dict[str, Any]:
    """The file is stored here and not by the worker, so that a cancelled request leaves none."""
    files = form.bench.files
    kind = runs.OUTPUT_KINDS[form.name]
    inputs = await form.inputs()
    first = inputs[0][0] if isinstance(inputs[0], list) else inputs[0]
    with files.scratch() as folder:
        path = folder / f"{runs.path_of(files, cast(StoredFile, first)).stem}.json"
        work = partial(runs.run_to_file, files, form.name, inputs, form.options, path)
        content = await form.bench.jobs.stoppable(work)
        stored = files.adopt(kind, path)
    return content | {"id": stored.id, "links": {stored.name: f"/api/files/{kind}/{stored.id}"}}


def _upload_schema(description: str, *, many: bool) -> dict[str, Any]:
    schema = {"type": "array", "items": _UPLOAD} if many else _UPLOAD
    return schema | {"description": f"{description} An upload, or a stored file's id or name."}


def _request_body(command: Served) -> dict[str, Any]:
    options = option_schemas(command.settings)
    required = [name for name, field in command.settings.model_fields.items() if field.is_required()]
    inputs = {
        field: _upload_schema(_PART_HELP if argument in _PARTS else f"The {argument.name}.", many=argument.many)
        for field, argument in _input_fields(command).items()
    }
    files = {
        name: _upload_schema(option["description"], many=is_list(option))
        for name, option in options.items()
        if runs.kind_of(command.settings, name)
    }
    form = {
        "type": "object",
        "properties": inputs | options | files,
        "required": [
            *(field for field, argument in _input_fields(command).items() if not argument.optional),
            *required,
        ],
    }
    return {"required": True, "content": {"multipart/form-data": {"schema": form}}}


def _add_route(name: str, command: Served) -> None:
    run = _run if issubclass(command.report, Record) else _run_to_file
    answer = create_model(f"Linked{command.report.__name__}", __base__=(command.report, Links))

    @router.post(
        f"/api/{name}",
        name=name,
        description=f"As `partsight {name}`.",
        response_model=None,
        responses={200: {"model": answer}, 429: {"model": Refusal, "description": "The queue is full."}},
        openapi_extra={"requestBody": _request_body(command)},
    )
    async def handle(request: Request, bench: Shared, worded: Wording) -> dict[str, Any]:
        with bench.jobs.place():  # a full queue refuses the request before its upload is taken
            async with request.form(max_files=_MOST_FILES) as fields:
                form = _Form(bench, name, command, voice_of(request).language)
                for key, value in fields.multi_items():
                    await form.add(key, value)
                return worded(await _while_wanted(request, run(form)))


for _name, _command in commands_of(PerInput, Combined).items():
    if getattr(_command, "is_served", True):
        _add_route(_name, _command)
