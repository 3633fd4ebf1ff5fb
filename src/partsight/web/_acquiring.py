"""`acquire` from the page. It moves a machine, so only the browser on the machine's own computer may ask."""

from __future__ import annotations

import asyncio
import threading
from typing import Any

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from partsight.core.network import is_loopback
from partsight.core.reasons import Reason
from partsight.web._bench import Shared
from partsight.web._commands import disconnection
from partsight.web._language import Wording
from partsight.workspace import acquiring


async def _check_is_at_machine(request: Request, bench: Shared) -> None:
    """With another name for this computer, loopback may be a proxy for someone who is elsewhere."""
    if bench.settings.allow_host or not (request.client and is_loopback(request.client.host)):
        raise HTTPException(403, Reason("acquire-only-at-machine"))


router = APIRouter(prefix="/api/acquiring", include_in_schema=False, dependencies=[Depends(_check_is_at_machine)])


@router.get("/ports")
def ports() -> list[str]:
    return acquiring.ports()


@router.get("")
def step(bench: Shared, worded: Wording) -> dict[str, Any]:
    return worded(bench.acquirer.step().model_dump(mode="json"))


@router.post("")
async def acquire(request: Request, bench: Shared, worded: Wording, wanted: acquiring.Request) -> dict[str, Any]:
    """The machine also stops when the page that started it goes."""
    is_stopped = threading.Event()

    async def stop_if_left() -> None:
        await disconnection(request)
        is_stopped.set()
        bench.acquirer.stop()

    watching = asyncio.ensure_future(stop_if_left())
    try:
        return worded(await run_in_threadpool(bench.acquirer.run, wanted, is_stopped))
    finally:
        watching.cancel()


@router.delete("", status_code=204)
def stop(bench: Shared) -> None:
    bench.acquirer.stop()
