"""The recipes that a station can change between: those in the folder of its first."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from partsight.commands.records import PerInput
from partsight.commands.table import commands_of
from partsight.core.errors import InputError
from partsight.core.reasons import Language, Reason
from partsight.core.settings import Number, Positive, Settings, validated
from partsight.formats.files import files_in, name_key, printable
from partsight.formats.toml import read_toml
from partsight.running._ledger import Recipe
from partsight.running.job import Job
from partsight.running.recipe import STATION_TABLE, read_recipe


class LineSettings(Settings):
    """A recipe's table `[station]`."""

    deadline_seconds: Annotated[Number, Field(ge=0.01, le=3600)] = 10
    exposure_ms: Annotated[Number, Field(ge=0.001, le=4000)] | None = None
    most_blur_px: Positive | None = None


@dataclass(frozen=True)
class LineRecipe:
    name: str
    job: Job[Any]
    recorded: Recipe
    line: LineSettings

    @classmethod
    def read(cls, path: Path, language: Language) -> LineRecipe:
        job, recorded = read_recipe(path, language)
        try:
            if not job.command.from_frame:
                jobs = [name for name, command in commands_of(PerInput).items() if command.from_frame]
                raise InputError(Reason("recipe-without-job", jobs=jobs))
            table = read_toml(path).get(STATION_TABLE, {})
            known = list(LineSettings.model_fields)
            if unknown := [key for key in table if key not in known] if isinstance(table, dict) else [STATION_TABLE]:
                raise InputError(Reason("option-unknown", command=STATION_TABLE, name=unknown[0], options=known))
            return cls(printable(path.stem), job, recorded, validated(LineSettings, table))
        except InputError as error:
            raise InputError(Reason("in-settings-file", path=path, cause=error.reason)) from None


def _is_recipe(path: Path) -> bool:
    """Plans and machine profiles are TOML too."""
    try:
        return "job" in read_toml(path)
    except InputError:
        return True  # so that choosing it says what is wrong


def recipes_beside(path: Path) -> dict[str, Path]:
    return {printable(other.stem): other for other in files_in(path.absolute().parent, [".toml"]) if _is_recipe(other)}


def recipe_named(name: str, recipes: dict[str, Path]) -> Path:
    """The name is only ever looked up, and never made into a path."""
    wanted = name_key(name.strip())
    for known, path in recipes.items():
        if wanted in (name_key(known), name_key(path.name)):
            return path
    raise InputError(Reason("recipe-unknown", name=name[:60], names=list(recipes)))
