"""Result folders, which appear whole or not at all and replace nothing but their own earlier selves."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from partsight.commands.results import FORMAT_VERSION, RECORD_NAME, Record, Report
from partsight.core.errors import OutputError
from partsight.core.reasons import Reason
from partsight.formats.files import (
    has_hash,
    is_replaceable,
    move,
    output_folder,
    partial_in,
    remove,
    sha256,
    sweep,
    write_durably,
)
from partsight.formats.names import folder_name, numbered

SERIES_KEY = "list"  # among the settings of a numbered result: the name of what it is an item of


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: item if key == "settings" else _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.8g}") if isinstance(value, float) else value


def encode_record(record: Record, files: Mapping[str, bytes]) -> bytes:
    record = record.model_copy(update={"files": {name: sha256(content) for name, content in files.items()}})
    return (json.dumps(_rounded(record.model_dump(mode="json")), indent=2, ensure_ascii=False) + "\n").encode()


@contextmanager
def staged(parent: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    """A hidden folder with all the files, so that a full disk stops the job before anything is replaced."""
    staging = partial_in(parent)
    try:
        staging.mkdir(parents=True)
        for name, content in files.items():
            write_durably(staging / name, content)
        yield staging
    except OSError as error:
        raise OutputError(Reason("result-not-written", folder=parent, message=error.strerror or str(error))) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".replaced-{folder.name}")


@dataclass(frozen=True)
class Slot:
    """The folder for one command on one input, and the result that is in it now."""

    folder: Path
    earlier: Record | None

    def holds(self, wanted: Record) -> bool:
        """Whether the folder already has the whole result for these settings, this model and this partsight."""
        if not self.earlier:
            return False
        is_same = all(getattr(self.earlier, key) == getattr(wanted, key) for key in ("settings", "models", "partsight"))
        return is_same and all((self.folder / name).is_file() for name in self.earlier.files)

    def is_for(self, wanted: Record) -> bool:
        """Whether the folder has a result of this command for this input, whatever its settings."""
        earlier = self.earlier
        return bool(earlier and earlier.command == wanted.command and earlier.input.sha256 == wanted.input.sha256)

    def in_the_way(self, names: list[str]) -> list[Path]:
        """A file that the user has edited or added under one of these names is theirs."""
        ours = self.earlier.files if self.earlier else {}
        paths = [self.folder / name for name in sorted({*names, *ours})]
        return [path for path in paths if not is_replaceable(path, has_hash(ours.get(path.name)))]

    def write(self, record: Record, files: Mapping[str, bytes]) -> None:
        try:
            with staged(self.folder.parent, {**files, RECORD_NAME: encode_record(record, files)}) as staging:
                if self.earlier:
                    move(self.folder, _set_aside(self.folder))
                move(staging, self.folder)
        finally:
            _settle(self.folder)


def _read_record(folder: Path) -> Record | None:
    try:
        record = Record.model_validate_json((folder / RECORD_NAME).read_bytes())
    except (OSError, ValidationError):
        return None
    is_plain = all(Path(name).name == name for name in record.files)
    return record if record.format_version <= FORMAT_VERSION and is_plain else None


def _settle(folder: Path) -> None:
    """Finish or undo a replacement, also one that was killed midway. The user's files move to the new folder."""
    aside = _set_aside(folder)
    if not (replaced := _read_record(aside)):
        return
    if not folder.exists():
        move(aside, folder)
        return
    for path in list(aside.iterdir()):
        if path.name in replaced.files:
            remove(path)
        elif not os.path.lexists(folder / path.name):
            move(path, folder / path.name)
    if [path.name for path in aside.iterdir()] == [RECORD_NAME]:
        shutil.rmtree(aside)


TakenFolders = dict[str, dict[int, str]]  # for a stem, the hash of the input in each folder that was found taken


def find_slot(output: Path, source: Path, wanted: Record, names: list[str], taken: TakenFolders) -> Slot:
    """The first of STEM, STEM-2, ... that is unused or holds this command's result for this input.

    `names` are the files that the result may have. `taken` spares a batch whose inputs share one name from reading
    all their results again for each.
    """
    stem = folder_name(source.stem)
    for number, name in enumerate(numbered(stem), 1):
        if taken.get(stem, {}).get(number, wanted.input.sha256) != wanted.input.sha256:
            continue
        folder = output / name
        _settle(folder)
        slot = Slot(folder, None if folder.is_symlink() else _read_record(folder))
        if not os.path.lexists(folder):
            break
        holds_input = folder.resolve() in source.resolve().parents
        if slot.is_for(wanted) and (slot.holds(wanted) or (not slot.in_the_way(names) and not holds_input)):
            break
        if slot.earlier and number > 1:
            taken.setdefault(stem, {})[number] = slot.earlier.input.sha256
    return slot


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Each from and to, or else none."""
    with ExitStack() as undoing:
        for source, target in moves:
            move(source, target)
            undoing.callback(move, target, source)
        undoing.pop_all()


def _replaced(folder: Path, record: Record, names: Sequence[str], inputs: Sequence[Path]) -> list[Path]:
    """The files that a new result takes the place of. Any that is not ours to lose is refused."""
    slot = Slot(folder, _read_record(folder))
    earlier = slot.earlier
    if earlier and not slot.is_for(record):
        name = earlier.input.name
        raise OutputError(Reason("folder-holds-other-result", folder=folder, command=earlier.command, name=name))
    if edited := slot.in_the_way(list(names) if earlier else [*names, RECORD_NAME]):
        raise OutputError(Reason("file-in-the-way", path=edited[0]))
    replaced = [folder / name for name in {*names, *(earlier.files if earlier else ())}]
    if {path.resolve() for path in inputs} & {path.resolve() for path in replaced}:
        raise OutputError(Reason("folder-holds-input", folder=folder))
    return replaced


def withdraw_series(output: Path, summary: Record, names: Sequence[str], inputs: Sequence[Path]) -> None:
    """Remove an earlier run's numbered results, all or none, so that no old one can pass for a row of the new run."""
    stale = _replaced(output, summary, names, inputs)
    folders = [path for path in output_folder(output).iterdir() if path.name.isdigit() and not path.is_symlink()]
    for folder in folders:
        earlier = _read_record(folder)
        if earlier and earlier.settings.get(SERIES_KEY) != summary.input.name:
            name = earlier.input.name
            raise OutputError(Reason("folder-holds-other-result", folder=folder, command=earlier.command, name=name))
        if earlier:
            stale += [*_replaced(folder, earlier, [], inputs), folder / RECORD_NAME]
    with staged(output, {}) as aside:
        _move_all([(path, aside / str(number)) for number, path in enumerate(stale) if path.exists()])
    for folder in {path.parent for path in stale} - {output}:
        with suppress(OSError):  # the user has files in it
            folder.rmdir()


def write_into(folder: Path, record: Report, files: Mapping[str, bytes], inputs: Sequence[Path]) -> Report:
    """For a command whose one result is the output folder itself, which may hold other files.

    Only the same command's unedited result for the same input is replaced. Its files go first and the new ones come in
    their order, so an interruption never leaves an old program beside a new picture. If one cannot be moved, as on
    Windows while another program has it open, all are put back.
    """
    replaced = _replaced(folder, record, list(files), inputs)
    sweep(output_folder(folder))
    with staged(folder, {RECORD_NAME: encode_record(record, files), **files}) as staging:
        earlier = [path for path in (*replaced, folder / RECORD_NAME) if path.exists()]
        away = [(path, staging / f".earlier-{path.name}") for path in earlier]
        _move_all(away + [(staging / name, folder / name) for name in (RECORD_NAME, *files)])
    return record.model_validate_json((folder / RECORD_NAME).read_bytes())
