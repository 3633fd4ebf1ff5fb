"""The recipes that a station can change between: those in the folder of its first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from partsight.commands.records import PerInput
from partsight.commands.table import commands_of
from partsight.core.errors import InputError
from partsight.core.reasons import Language, Reason
from partsight.core.settings import Number, Positive, Settings, validated
from partsight.formats.files import files_in, name_key, printable, sha256
from partsight.formats.toml import read_toml
from partsight.running._ledger import Recipe
from partsight.running.job import Job
from partsight.running.recipe import STATION_TABLE, read_recipe

_ON_SURFACES = ("inspect", "check-station")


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
        table = read_toml(path).get(STATION_TABLE, {})
        with _in_recipe(path):  # first, as a key of the job's that is typed under the table would only seem missing
            line = _line_settings(table)
        job, recorded = read_recipe(path, language)
        with _in_recipe(path):
            if not job.command.from_frame:
                jobs = [name for name, command in commands_of(PerInput).items() if command.from_frame]
                raise InputError(Reason("recipe-without-job", jobs=jobs))
        name = printable(path.stem)
        digest = sha256(f"{recorded.digest} {name} {line.model_dump_json(exclude_defaults=True)}".encode())
        return cls(name, job, recorded.model_copy(update={"digest": digest}), line)

    @property
    def most_blur_px(self) -> float | None:
        """A surface's soft shading is no edge to measure blur on, and its model knows how sharp it should be."""
        return self.line.most_blur_px or (inf if self.job.name in _ON_SURFACES else None)


@contextmanager
def _in_recipe(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(Reason("in-settings-file", path=path, cause=error.reason)) from None


def _line_settings(table: Any) -> LineSettings:
    known = list(LineSettings.model_fields)
    if unknown := [key for key in table if key not in known] if isinstance(table, dict) else [STATION_TABLE]:
        raise InputError(Reason("station-table-key", name=unknown[0], options=known))
    return validated(LineSettings, table)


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
