"""From a trigger to a verdict that is on disk."""

from __future__ import annotations

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from pydantic import create_model

from partsight.commands.records import Origin
from partsight.commands.results import RECORD_NAME, Record, Source
from partsight.core.arrays import Array
from partsight.core.errors import DeviceError, InputError, NoPartError, PartsightError, TransientError, explained
from partsight.core.logs import logging_to_file
from partsight.core.reasons import Language, Reason
from partsight.core.settings import StationSettings
from partsight.devices.cameras import Camera, open_camera
from partsight.devices.cameras.sight import Sight
from partsight.formats.files import output_folder, printable
from partsight.formats.photo import encode_lossless
from partsight.running.station._analysts import Analysts
from partsight.running.station._answer import Answer, Said, Status, Traced, Unjudged, measurements_of
from partsight.running.station._archive import Archive
from partsight.running.station._eye import Eye
from partsight.running.station._keeping import PHOTO_NAMES
from partsight.running.station._recipes import LineRecipe, recipe_named, recipes_beside
from partsight.running.worker import Worker

LOG_NAME = ".station.log"
LONGEST_SERIAL = 200
_PAUSE_SECONDS = 5.0  # after which the camera is tried, and the summary written
_RETRY_SECONDS = 1.0
_CLOSING_SECONDS = 10.0
_LISTED_FAILURES = 8
_log = logging.getLogger(__name__)


@cache
def _with_trace(kind: type[Record]) -> type[Record]:
    return create_model(kind.__name__, __base__=kind, station=(Traced, ...))


def _pixels_hash(frame: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(frame).data).hexdigest()


class Station:
    """A camera and a recipe, which give a verdict at each call of `inspect`. Any thread may call it.

    Parameters
    ----------
    recipe
        A TOML file as for `watch`, for a job on photos. `select` takes the others in its folder.
    camera
        A USB camera's number, `genicam`, or a video or a folder of photos. Or a function that opens a camera.
    output
        Each trigger gets a folder in this one, named by its serial number.

    Examples
    --------
    >>> import cv2
    >>> from partsight.synthetic.outline import sample_photo
    >>> folder = getfixture("tmp_path")
    >>> _ = cv2.imwrite(folder / "washer.png", sample_photo("washer"))
    >>> _ = (folder / "size.toml").write_text('job = "outline"\\npx_per_mm = 40')
    >>> with Station(folder / "size.toml", folder, folder / "out") as station:
    ...     answer = station.inspect("A/17")
    >>> answer.folder.name, round(answer.measurements["length_mm"], 1)
    ('A_17', 20.0)
    """

    def __init__(
        self,
        recipe: str | Path,
        camera: str | Path | Callable[[], Camera],
        output: str | Path,
        settings: StationSettings | None = None,
        *,
        language: Language = "en",
    ) -> None:
        self._first = Path(recipe)
        self._language = language
        self._recipe = LineRecipe.read(self._first, language)
        self._names = list(recipes_beside(self._first))
        self._camera_name = "" if callable(camera) else printable(camera)
        self._turn = threading.Lock()
        self._counts: dict[Said, int] = dict.fromkeys(get_args(Said), 0)
        self._last: Answer | None = None
        self._failures = deque[Answer](maxlen=_LISTED_FAILURES)
        self._usual: Sight | None = None
        self._fault: Reason | None = None
        self._triggered_at = time.monotonic()
        self._is_closing = threading.Event()
        self.frame: Array | None = None  # the last one that was triggered
        self.listeners: list[Callable[[Answer], None]] = []
        results = output_folder(output)
        with ExitStack() as stack:
            self._archive = Archive(results, settings or StationSettings(), language)  # first, as it locks the folder
            stack.callback(self._archive.close)
            stack.enter_context(logging_to_file(results / LOG_NAME))
            self.eye = Eye(camera if callable(camera) else partial(open_camera, str(camera)))
            stack.callback(self.eye.close)
            self.eye.set_exposure(self._recipe.line.exposure_ms)
            self._analysts = Analysts(self._recipe.job)
            stack.callback(lambda: self._analysts.close(_CLOSING_SECONDS))
            self._archive.begin(self._recipe.recorded)
            self._resources = stack.pop_all()
        self._minder = threading.Thread(target=self._mind, daemon=True)
        self._minder.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The trigger in hand is finished, and its pictures are saved."""
        self._is_closing.set()
        self._minder.join(_RETRY_SECONDS)
        with self._turn:
            self._resources.close()

    def _mind(self) -> None:
        """So that `ready` tells of a lost camera before a trigger does, and comes back with it."""
        tidied_at = time.monotonic()
        while not self._is_closing.wait(_RETRY_SECONDS / 4):
            wait_seconds = _RETRY_SECONDS if self.eye.fault else _PAUSE_SECONDS
            if self.eye.is_live and not self._turn.locked() and time.monotonic() > self.eye.looked_at + wait_seconds:
                with suppress(PartsightError):
                    self.eye.grab(_PAUSE_SECONDS)
            if time.monotonic() > max(self._triggered_at, tidied_at) + _PAUSE_SECONDS:
                tidied_at = time.monotonic()
                with suppress(OSError, RuntimeError):  # the recipes' share is away, or the station has closed
                    self._archive.tidy()
                    self._names = list(recipes_beside(self._first))

    def status(self) -> Status:
        is_busy = self._turn.locked()
        is_blind = self.eye.fault and self.eye.is_live
        return Status(
            ready=not (is_busy or is_blind or self._is_closing.is_set()) and self._analysts.is_ready,
            busy=is_busy,
            fault=self.eye.fault or self._fault or self._archive.shortage,
            recipe=self._recipe.name,
            recipes=self._names,
            counts=dict(self._counts),
            last=self._last,
            failures=list(self._failures),
        )

    def look(self) -> tuple[Array, Sight] | None:
        """A frame to focus by. A recording, or a camera that a trigger is using, gives the last trigger's."""
        frame = self.eye.grab(_PAUSE_SECONDS) if self.eye.is_live and not self._turn.locked() else self.frame
        return None if frame is None else (frame, Sight.of(frame, self.eye.full_scale(frame)))

    def recent_folder(self, name: str) -> Path:
        """Of the last answer or one of the last failures. The name is only looked up among those."""
        for answer in filter(None, [self._last, *self._failures]):
            if answer.folder and answer.folder.name == name:
                return answer.folder
        raise InputError(Reason("photo-not-kept"))

    def recent_photo(self, name: str) -> tuple[str, str, bytes]:
        """The job that judged it, and its suffix and content. That of the last frame need not be on disk."""
        folder = self.recent_folder(name)
        record = Record.model_validate_json((folder / RECORD_NAME).read_bytes())
        frame = self.frame
        if frame is not None and _pixels_hash(frame) == record.input.sha256:
            return record.command, *encode_lossless(frame)
        for path in (folder / file for file in PHOTO_NAMES):
            if path.is_file():
                return record.command, path.suffix, path.read_bytes()
        raise InputError(Reason("photo-not-kept"))

    def reset_counts(self) -> None:
        self._counts = dict.fromkeys(self._counts, 0)

    def select(self, name: str) -> None:
        """Change to a recipe, or read the same one again. If it cannot be used, the last one stays."""
        if not self._turn.acquire(timeout=self._recipe.line.deadline_seconds):
            raise TransientError(Reason("station-busy"))
        try:
            recipe = LineRecipe.read(recipe_named(name, recipes_beside(self._first)), self._language)
            with ExitStack() as undoing:
                analysts = Analysts(recipe.job)
                undoing.callback(analysts.close)
                self.eye.set_exposure(recipe.line.exposure_ms)
                undoing.pop_all()
            self._analysts.close(_CLOSING_SECONDS)
            self._analysts = analysts
            self._recipe = recipe
            self._usual = None
            self._archive.begin(recipe.recorded)
            _log.info("The recipe is now %r", recipe.recorded.label)
        finally:
            self._turn.release()

    def _judged(self, frame: Array, serial: str, deadline: float) -> tuple[dict[str, Any], Worker]:
        line = self._recipe.line
        sight = Sight.of(frame, self.eye.full_scale(frame))
        if fault := sight.fault(self._usual, self._recipe.most_blur_px):
            raise DeviceError(fault)
        late = Reason("deadline-passed", seconds=line.deadline_seconds)
        try:
            fields, worker = self._analysts.analyse(frame, serial, deadline, late)
        except InputError as error:
            if isinstance(error, NoPartError) or sight.blur_px is None:
                raise DeviceError(sight.why_bare(self._usual)) from None
            raise
        if fields.get("verdict") != "unknown":
            self._usual = sight
        elif sight.blur_px is None and not (self._usual and self._usual.blur_px is None):
            self._analysts.release(worker)
            raise DeviceError(sight.why_bare(self._usual))
        return fields, worker

    def _report(self, traced: Traced, frame: Array | None, outcome: dict[str, Any] | Reason) -> Record:
        job = self._recipe.job
        pixels = "" if frame is None else _pixels_hash(frame)
        record = Record(
            command=job.name,
            input=Source(name=traced.serial, sha256=pixels),
            models=job.setup.hashes,
            settings=job.setup.recorded(),
        )
        kind, fields = (Unjudged, {"reason": outcome}) if isinstance(outcome, str) else (job.command.report, outcome)
        return _with_trace(kind).model_validate(dict(record) | fields | {"station": traced})

    def _recorded(self, report: Record, traced: Traced, began: float) -> Answer:
        """No pass or fail is given that is not on disk."""
        try:
            folder = self._archive.record(report, traced)
        except (PartsightError, OSError, RuntimeError) as error:
            self._fault = reason = explained(error).reason
            return Answer(
                serial=traced.serial, verdict="unknown", reason=reason, folder=None, seconds=time.monotonic() - began
            )
        return Answer(
            serial=traced.serial,
            verdict=getattr(report, "verdict", "done"),
            reason=getattr(report, "reason", None),
            folder=folder,
            measurements=measurements_of(report),
            seconds=time.monotonic() - began,
        )

    def _follow_up(
        self, answer: Answer, report: Record, traced: Traced, frame: Array | None, worker: Worker | None
    ) -> None:
        if frame is None or not answer.folder or not self._archive.wants_photo(answer.verdict):
            if worker:
                self._analysts.release(worker)
            return
        save = partial(self._archive.add_pictures, answer.folder, report, traced, frame)
        if worker:
            self._analysts.draw(worker, Origin(traced.serial, traced.time, self._language), save)
        else:
            save({})

    def _inspected(self, traced: Traced, frame: Array | None, began: float, *, skips_empty: bool) -> Answer | None:
        deadline = began + self._recipe.line.deadline_seconds
        outcome: dict[str, Any] | Reason
        worker = None
        try:
            frame = self.eye.grab(deadline - time.monotonic()) if frame is None else frame
            self.frame = frame
            outcome, worker = self._judged(frame, traced.serial, deadline)
            self._fault = None
        except Exception as error:
            cause = explained(error)
            outcome = cause.reason
            is_empty = outcome.code == "station-empty"
            self._fault = outcome if isinstance(cause, TransientError) and not (is_empty or self.eye.fault) else None
            if is_empty and skips_empty:
                return None
        report = self._report(traced, frame, outcome)
        answer = self._recorded(report, traced, began)
        self._follow_up(answer, report, traced, frame, worker)
        return answer

    def _answered(self, serial: str, trigger: str, frame: Array | None, *, skips_empty: bool) -> Answer | None:
        began = self._triggered_at = time.monotonic()
        serial = serial.rstrip("\0").encode(errors="backslashreplace").decode()  # a PLC pads its strings
        has_turn = (
            len(serial) <= LONGEST_SERIAL and not self._is_closing.is_set() and self._turn.acquire(blocking=False)
        )
        try:
            traced = Traced(
                serial=serial[:LONGEST_SERIAL],
                time=datetime.now().astimezone(),
                trigger=trigger,
                camera=self._camera_name,
                recipe=self._recipe.name,
                recipe_sha256=self._recipe.recorded.digest,
            )
            if has_turn:
                answer = self._inspected(traced, frame, began, skips_empty=skips_empty)
            else:  # a frame that was taken later might show another part
                is_long = len(serial) > LONGEST_SERIAL
                cause = Reason("serial-too-long", most=LONGEST_SERIAL) if is_long else Reason("station-busy")
                answer = self._recorded(self._report(traced, None, cause), traced, began)
            if answer:
                self._counts[answer.verdict] += 1
                self._last = answer
                if answer.verdict in ("fail", "unknown"):
                    self._failures.appendleft(answer)
        finally:
            if has_turn:
                self._turn.release()
        if answer:
            _log.info("%r: %s after %.3f s: %s", answer.serial, answer.verdict, answer.seconds, answer.reason_code)
            for listener in self.listeners:
                listener(answer)
        return answer

    def inspect(self, serial: str = "", *, trigger: str = "python") -> Answer:
        """Take a frame and judge it. Whatever goes wrong gives `unknown` with its reason, and raises nothing."""
        answer = self._answered(serial, trigger, None, skips_empty=False)
        assert answer
        return answer

    def inspect_resting(self, frame: Array) -> Answer | None:
        """Judge a frame that nobody asked for. One of the empty station is passed over."""
        return self._answered("", "rest", frame, skips_empty=True)
