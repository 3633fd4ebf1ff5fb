"""A TOML file that names a job and gives its options."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, get_origin

from partsight.commands.records import PerInput
from partsight.commands.table import COMMANDS, commands_of
from partsight.core.errors import InputError
from partsight.core.reasons import Language, Option, Reason
from partsight.core.settings import Settings, file_options, validated
from partsight.formats.files import printable, read_bytes, sha256
from partsight.formats.toml import read_toml
from partsight.running._ledger import Recipe
from partsight.running.job import Job

STATION_TABLE = "station"  # a watcher has no use for it
_MAX_FILE_MB = 2000


def _recorded(path: Path, job: Job[Any], settings: Settings) -> Recipe:
    """Two recipes are the same if they do the same, however they are typed and wherever their files lie."""
    file_keys = file_options(type(settings))
    options = settings.model_dump(mode="json", exclude=set(file_keys), exclude_defaults=True)
    shown = {key: str(value) for key, value in options.items()}
    for key in file_keys:
        if (file := getattr(settings, key)) and file.is_file():
            options[key] = sha256(read_bytes(file, limit_mb=_MAX_FILE_MB))
            shown[key] = f"{printable(file.name)} ({options[key][:8]})"
        elif file:
            options[key] = shown[key] = printable(file.name)
    digest = sha256(json.dumps([job.name, options, job.setup.hashes], sort_keys=True).encode())
    return Recipe(digest=digest, file=printable(path.name), command=job.name, options=shown)


def _typed(kind: type[Settings], key: str, value: object, folder: Path) -> object:
    """One of a recipe's values, as the settings take it."""
    annotation = kind.model_fields[key].annotation
    if isinstance(value, bool) and annotation is not bool:
        raise InputError(Reason("option-not-a-switch", name=Option(key)))
    if key in file_options(kind) and isinstance(value, str) and value != "shipped":
        if re.search(r"[\b\t\n\f\r]", value):  # as in "C:\\new"
            raise InputError(Reason("path-has-escape", name=key))
        return folder / Path(value).expanduser()
    return [value] if get_origin(annotation) is list and isinstance(value, str) else value


def read_recipe(path: Path, language: Language = "en") -> tuple[Job[Any], Recipe]:
    """The job, ready to run, and what marks its outcomes. The recipe's files are looked for from its own folder."""
    options = read_toml(path)
    options.pop(STATION_TABLE, None)
    name = str(options.pop("job", "")).strip().lower()
    try:
        command = COMMANDS[name].load() if name in COMMANDS else None
        if not isinstance(command, PerInput):
            raise InputError(Reason("recipe-without-job", jobs=list(commands_of(PerInput))))
        known = list(command.settings.model_fields)
        if unknown := [key for key in options if key not in known]:
            raise InputError(Reason("option-unknown", command=name, name=unknown[0], options=known))
        typed = {key: _typed(command.settings, key, value, path.parent) for key, value in options.items()}
        job = Job.of(name, validated(command.settings, typed), language)
        return job, _recorded(path, job, job.setup.settings)
    except InputError as error:
        raise type(error)(Reason("in-settings-file", path=path, cause=error.reason)) from None
