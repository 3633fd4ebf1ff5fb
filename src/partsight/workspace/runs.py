"""Commands on stored files, with their options as a form gives them."""

from __future__ import annotations

import secrets
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import partsight
from partsight.commands.records import Argument, PerInput
from partsight.commands.results import Result
from partsight.commands.table import COMMANDS
from partsight.core.errors import InputError
from partsight.core.reasons import Language, Reason, about
from partsight.core.settings import Settings, file_kind, validated
from partsight.formats.files import output_folder, sha256
from partsight.formats.machine_profile import SHIPPED_MACHINES, read_machine
from partsight.formats.names import safe_name
from partsight.formats.plan import read_plan
from partsight.formats.scans import read_intrinsics
from partsight.formats.stroke_font import SHIPPED_FONTS
from partsight.models import load_model, shipped_model
from partsight.running.job import Job, run_combined
from partsight.scan import clean_model
from partsight.workspace.files import Files, Kind, MissingError, StoredFile
from partsight.workspace.history import History
from partsight.workspace.library import drawing_name

Options = dict[str, Any]
Given = StoredFile | list[StoredFile] | str | None  # for a command's argument: one file, several, or a result's id
OUTPUT_KINDS: dict[str, Kind] = {"calibrate": "calibration"}  # of the commands that write one file, and no result
_SHIPPED: dict[str, Collection[str]] = {"defect_model": ["shipped"], "machine": SHIPPED_MACHINES, "font": SHIPPED_FONTS}
SettingsT = TypeVar("SettingsT", bound=Settings)


def kind_of(settings: type[Settings], option: str) -> Kind | None:
    """Of an option that is a path. Its value is only ever looked up among the stored files of this kind."""
    return cast(Kind | None, file_kind(settings, option)) if option in settings.model_fields else None


def check_file(kind: Kind, path: Path) -> None:
    """So that a list of models or calibrations offers only ones that open."""
    checks: dict[Kind, Callable[[Path], object]] = {
        "outline-model": partial(load_model, task="outline"),
        "clean-model": lambda model: clean_model(load_model(model, "scan")),
        "segment-model": partial(load_model, task="scan"),
        "roughness-model": partial(load_model, task="roughness"),
        "defect-model": partial(load_model, task="defects"),
        "calibration": partsight.read_calibration,
        "plan": read_plan,
        "machine": read_machine,
        "intrinsics": read_intrinsics,
        "project": partsight.read_project,
    }
    if not path.stat().st_size:
        raise InputError(about(path, Reason("file-empty")))
    if kind in checks:
        checks[kind](path)


def without_blanks(options: Options) -> Options:
    """A form's empty field stands for the default."""
    return {name: value for name, value in options.items() if value not in ("", None)}


def drawing_for(files: Files, plan: StoredFile) -> StoredFile:
    """The stored drawing that it was made from, or else the one of the name that it gives."""
    name = drawing_name(files.path(plan))
    bound = files.noted(plan, "drawing")
    try:
        return files.find("drawing", bound or name)
    except MissingError:
        cause = Reason("plan-drawing-deleted", name=name) if bound else Reason("plan-drawing-not-stored", name=name)
        raise MissingError(cause) from None


def settings_for(files: Files, kind: type[SettingsT], options: Options) -> SettingsT:
    def located(option: str, value: object) -> object:
        if isinstance(value, list):
            return [located(option, item) for item in value]
        stored_as = kind_of(kind, option)
        is_shipped = str(value) in _SHIPPED.get(option, ())
        return value if is_shipped or not stored_as else files.path(files.find(stored_as, str(value)))

    given = {name: located(name, value) for name, value in without_blanks(options).items()}
    if "plan" in given and "drawing" not in given:
        given["drawing"] = files.path(drawing_for(files, files.find("plan", str(options["plan"]))))
    return validated(kind, given)


@contextmanager
def new_home(files: Files, key: str | None = None) -> Iterator[Path]:
    """A result's place in the history, which a failure leaves no trace of."""
    home = History(files.root).home(key or secrets.token_hex(8))
    is_new = not home.exists()
    try:
        yield output_folder(home)
    except BaseException:
        if is_new:
            shutil.rmtree(home, ignore_errors=True)
        raise


def key_of(*request: object) -> str:
    return sha256(ascii((partsight.__version__, request)).encode())[:16]


def part_named(files: Files, key: str) -> StoredFile | str:
    """A stored project or drawing, or a result's id."""
    for kind in ("project", "drawing"):
        if any(key in (file.id, file.name) for file in files.all(kind)):
            return files.find(kind, key)
    try:
        return History(files.root).entry(key).id
    except MissingError:
        raise MissingError(Reason("stored-part-missing")) from None


def path_of(files: Files, source: StoredFile | str) -> Path:
    """Of a stored file, or of a result's folder."""
    return History(files.root).folder(source) if isinstance(source, str) else files.path(source)


def _paths(files: Files, argument: Argument, given: Given, scratch: Path) -> Path | list[Path] | None:
    if given is None:
        return None
    if not isinstance(given, list):
        return path_of(files, given)
    if not argument.in_name_order:
        return [files.path(file) for file in given]
    # Frames are sorted by their paths, and in the store those start with an id.
    if len({frame.name.casefold() for frame in given}) < len(given):
        raise InputError(Reason("frame-names-repeat"))
    # A cavity is named after its folder.
    folder = output_folder(scratch / "series" / safe_name(Path(given[0].name).stem))
    return [Path(shutil.copy(files.path(frame), folder)) for frame in given]


def _ids(given: Given) -> str | list[str] | None:
    if isinstance(given, list):
        return [file.id for file in given]
    return given.id if isinstance(given, StoredFile) else given


def _run_combined(
    files: Files, name: str, inputs: Sequence[Given], output: Path, settings: Settings, language: Language = "en"
) -> Result[Any]:
    arguments = COMMANDS[name].load().arguments
    with files.scratch() as scratch:
        paths = [_paths(files, argument, given, scratch) for argument, given in zip(arguments, inputs, strict=True)]
        return run_combined(name, paths, output, settings, language=language)


def run(files: Files, name: str, inputs: Sequence[Given], options: Options, language: Language = "en") -> str:
    """Add a command's result to the history, and return its id. The same request always has the same id."""
    command = COMMANDS[name].load()
    settings = settings_for(files, command.settings, options)
    history = History(files.root)
    if isinstance(command, PerInput):
        source = cast(StoredFile, inputs[0])
        job = Job.of(name, settings, language)
        key = key_of(name, source.id, job.setup.hashes, job.setup.recorded(), *job.translation.values())
        with new_home(files, key) as home:
            return history.add(home.name, name, job.run(files.path(source), home), source.id, options).id
    series = {file.id: file.name for file in inputs[0]} if isinstance(inputs[0], list) else None
    with new_home(files, key_of(name, [_ids(given) for given in inputs], settings)) as home:
        result = _run_combined(files, name, inputs, home / name, settings, language)
        return history.add(home.name, name, result, series, options).id


def run_to_file(files: Files, name: str, inputs: Sequence[Given], options: Options, output: Path) -> dict[str, Any]:
    """For a command that writes one file. Returns that file's content."""
    settings = settings_for(files, COMMANDS[name].load().settings, options)
    return dict(_run_combined(files, name, inputs, output, settings).report.model_dump(mode="json"))


def warm_up() -> None:
    shipped_model("outline").prepare()
