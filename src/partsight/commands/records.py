"""The record that describes a command: its settings, its analysis on arrays, and its rendering."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from partsight.commands.inputs import Listing
from partsight.commands.results import Files, Record
from partsight.core.arrays import Array
from partsight.core.reasons import Language, Reason
from partsight.core.settings import Settings, file_options

SettingsT = TypeVar("SettingsT", bound=Settings)
SetupT = TypeVar("SetupT", bound="Setup[Any]")
InputT = TypeVar("InputT")
FindingsT = TypeVar("FindingsT", bound="Findings")


@dataclass(frozen=True)
class Argument:
    """A path that a command takes before its options."""

    name: str
    help: str
    many: bool = False
    optional: bool = False
    in_name_order: bool = False  # so files that are stored under other names need their own back


@dataclass(frozen=True, kw_only=True)
class Command(Generic[SettingsT]):
    settings: type[SettingsT]
    arguments: Sequence[Argument] = ()
    output: str  # what the output path is, for the help
    details: str = ""  # more help, such as an example
    describe: Callable[[Any], Iterable[str]]  # the lines that the command line prints of a result


@dataclass(frozen=True, kw_only=True)
class Setup(Generic[SettingsT]):
    """Checked settings, and in a subclass the models and files that they name. It can be pickled."""

    settings: SettingsT
    hashes: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of those, by its role

    def recorded(self) -> dict[str, Any]:
        """The settings as a result keeps them. A file is known by its hash, and not by where it lies."""
        return self.settings.model_dump(mode="json", exclude=set(file_options(type(self.settings))))

    def warm_up(self) -> None:
        """Slow loading that can go on while the first input is decoded."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What an analysis found. A subclass adds the arrays that its pictures and files are made from."""

    report: dict[str, Any]  # the command's own fields of `result.json`


@dataclass(frozen=True)
class Origin:
    """Where an input came from, and the language that its pages are wanted in."""

    name: str
    saved: datetime
    language: Language = "en"


@dataclass
class InputFile:
    """All that the work needs of one file, so that a worker needs no access to it."""

    origin: Origin
    suffix: str
    content: bytes = field(repr=False)
    companions: dict[str, Any]

    def take(self) -> bytes:
        """Hand the content over, so that it can be freed once it is decoded."""
        content = self.content
        self.content = b""
        return content


@dataclass(frozen=True)
class InputKind:
    argument: Argument
    listing: Listing
    limit_mb: int
    check_large: Callable[[Path], None] | None = None  # refuses a file past another limit, without reading it whole
    companions: Callable[[Path, Any], dict[str, Any]] | None = None  # of a path and the settings: those beside it


@dataclass(frozen=True, kw_only=True)
class PerInput(Command[SettingsT], Generic[SettingsT, SetupT, InputT, FindingsT]):
    """A command that gives each input a result folder of its own, and so runs in batches and from recipes.

    `decode`, `analyse` and `render` touch no file, so they run in any process. A camera's frame needs no `decode`,
    and a line that wants only the verdict needs no `render`.
    """

    output: str = "Each input gets a folder of its own in this one."
    takes: InputKind
    activity: Reason
    report: type[Record]
    files: Sequence[str]  # that a result may have; * is the input's suffix
    prepare: Callable[[SettingsT], SetupT]
    decode: Callable[[InputFile, SetupT], InputT]
    analyse: Callable[[InputT, SetupT], FindingsT]
    render: Callable[[FindingsT, Origin], Files]
    from_frame: Callable[[Array, SetupT], InputT] | None = None  # in place of `decode`, for one that takes photos

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", [self.takes.argument])


@dataclass
class Series(ABC, Generic[InputT, FindingsT]):
    """Inputs that each get the folder of their number, from 1 up, and fail alone. A summary lies beside those."""

    count: int
    record: Record  # what the summary will say of itself
    files: list[str]  # of the summary
    used: list[Path]

    @abstractmethod
    def item(self, number: int) -> InputT: ...

    @abstractmethod
    def note(self, number: int, outcome: FindingsT | Reason) -> None:
        """What was made of an item, or why nothing was."""

    @abstractmethod
    def summary(self, language: Language) -> tuple[Record, Files]: ...


@dataclass(frozen=True, kw_only=True)
class Combined(Command[SettingsT], Generic[SettingsT, InputT, FindingsT]):
    """A command that makes one result of all its inputs.

    `read` takes each argument, and then the output, the settings and the progress. It refuses an output that would
    lose work. It may give a `Series`, for a result of each item.
    """

    report: type[Any]  # a `Record`, for a result that fills the output folder; any other model is the output file
    read: Callable[..., InputT]
    analyse: Callable[[InputT, SettingsT], FindingsT]
    render: Callable[[FindingsT], Files] = lambda _: {}
    pages: Callable[[FindingsT, Language], Files] = lambda findings, language: {}  # the files that have words
    used: Callable[[InputT], Sequence[Path]] = lambda _: ()  # the files that were read, which must not be replaced
    is_served: bool = True  # False for one that moves a machine, which only a person beside it may start


@dataclass(frozen=True, kw_only=True)
class Task(Command[SettingsT]):
    """A command that works through a dataset and writes as it goes.

    `run` takes each argument, and then the output, the settings and the keyword `progress`.
    """

    run: Callable[..., Any]
