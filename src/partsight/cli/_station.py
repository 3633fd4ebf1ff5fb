"""A station with its triggers, until it is stopped."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread

from pydantic import SecretStr

from partsight.cli._reporter import Reporter, voice_in
from partsight.commands._lines import notes
from partsight.core.extras import require
from partsight.core.reasons import Reason
from partsight.core.settings import TriggerSettings
from partsight.running.station import Answer, Station, answers_at_rest
from partsight.running.station.access import is_guarded


def checked(triggers: TriggerSettings) -> TriggerSettings:
    """Before the seconds that a station takes to start."""
    if triggers.user and not triggers.password and (password := os.environ.get("PARTSIGHT_PASSWORD")):
        triggers = triggers.model_copy(update={"password": SecretStr(password)})
    is_guarded(triggers)
    if triggers.opcua_port:
        require("opcua")
    if triggers.http_port:
        require("web")
    has_other = triggers.opcua_port or triggers.http_port or triggers.at_rest
    return triggers if has_other else triggers.model_copy(update={"keys": True})


def _typed_lines() -> Iterator[str]:
    """Unbuffered, as a thread that waits on `sys.stdin` would hold its lock when the program ends."""
    with os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
        for line in keys:
            yield line.decode(errors="replace").strip()


@contextmanager
def _served(station: Station, triggers: TriggerSettings, reporter: Reporter) -> Iterator[None]:
    with ExitStack() as stack:
        if triggers.opcua_port:
            from partsight.running.station.opcua import serving_opcua

            stack.enter_context(serving_opcua(station, triggers, voice_in(reporter.language)))
            reporter.say(
                Reason("line-station-listens", protocol="OPC UA", host=triggers.host, port=triggers.opcua_port)
            )
        if triggers.http_port:
            from partsight.web.station import serving_http

            stack.enter_context(serving_http(station, triggers))
            reporter.say(Reason("line-station-listens", protocol="HTTP", host=triggers.host, port=triggers.http_port))
        yield


def run_station(station: Station, triggers: TriggerSettings, reporter: Reporter, stop: Event) -> None:
    """With no port, it also ends when its keys or its recording do."""

    def tell(answer: Answer) -> None:
        reporter.answer(answer.serial, answer.verdict, answer.folder, answer.reason, answer.seconds)
        if (fault := station.status().fault) and fault.code != answer.reason_code:
            with suppress(OSError):
                reporter.say(*notes([fault]), error=True)

    def by_keys() -> None:
        for serial in _typed_lines():
            station.inspect(serial, trigger="key")

    def by_rest() -> None:
        for _ in answers_at_rest(station, triggers.rest_seconds, stop):
            pass

    station.listeners.append(tell)
    with _served(station, triggers, reporter):
        reporter.say(Reason("line-station-keys") if triggers.keys else Reason("line-station-ready"))
        wanted = [work for work, is_on in ((by_keys, triggers.keys), (by_rest, triggers.at_rest)) if is_on]
        threads = [Thread(target=work, daemon=True) for work in wanted]
        for thread in threads:
            thread.start()
        has_port = triggers.opcua_port or triggers.http_port
        while (has_port or any(thread.is_alive() for thread in threads)) and not stop.wait(0.1):
            pass
