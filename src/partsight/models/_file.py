"""A model is one zip file: a manifest, each stage's ONNX graph and weights to fine-tune from, and tables of numbers."""

from __future__ import annotations

import io
import json
import logging
import zipfile
import zlib
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason
from partsight.formats.files import read_bytes, sha256, write_whole
from partsight.models._manifests import Manifest, read_manifest
from partsight.models._runner import Runner

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Fitted = TypeVar("Fitted", bound="DataclassInstance")
FORMAT_VERSION = 2  # since which encoders are named by hash
MAX_MODEL_MB = 2000
# Fixed stages that many models share. Each is shipped once, as the model of its name.
ENCODERS = ("texture", "patches")
# The shipped encoder stands in for these, as its first channels are theirs but for rounding.
_EARLIER_ENCODERS = {("patches", "0a2abf98577b0342c8c6cce0b5aef844194498c2c5112008d47810dbb99f081f")}
_KEPT_MB = 200
_MANIFEST = "manifest.json"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """An opened model file. `graphs` holds every stage, the encoders that the file only names too."""

    manifest: Manifest
    graphs: dict[str, bytes] = field(repr=False)
    weights: dict[str, bytes] = field(repr=False)
    sha256: str = ""
    tables: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)
    _runners: dict[str, Runner] = field(default_factory=dict, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets what it needs to run the model, and loads the graphs itself."""
        return Model, (self.manifest, self.graphs, {}, self.sha256, self.tables)

    def prepare(self) -> None:
        """Load the graphs now, and not at their first use."""
        if not self._runners:
            self._runners.update({stage: Runner(graph) for stage, graph in self.graphs.items()})

    def run(self, stage: str, planes: Array) -> Array:
        """Logits (n, classes, rows, columns) of one stage for float32 planes (n, channels, rows, columns)."""
        self.prepare()
        return self._runners[stage](planes)

    def has(self, name: str) -> bool:
        """Whether `as_tables` stored anything under this name. Earlier releases stored less."""
        return any(table.startswith(f"{name}.") for table in self.tables)

    def fitted(self, name: str, kind: type[Fitted]) -> Fitted:
        """What `as_tables` stored under this name. A field that has a default may be missing."""
        keys = {part.name: f"{name}.{part.name}" for part in fields(kind)}
        try:
            return kind(**{part: self.tables[key] for part, key in keys.items() if key in self.tables})
        except TypeError:
            raise InputError(Reason("model-tables-missing", name=name)) from None


def as_tables(**fitted: DataclassInstance) -> dict[str, Array]:
    """The fields of dataclasses of arrays, as a model's tables."""
    return {f"{name}.{part.name}": getattr(one, part.name) for name, one in fitted.items() for part in fields(one)}


@cache
def _encoder_sha256(stage: str) -> str | None:
    return sha256(shipped_model(stage).graphs[stage]) if stage in ENCODERS else None


def _encoder(stage: str, named_sha256: str) -> bytes:
    if named_sha256 != _encoder_sha256(stage) and (stage, named_sha256) not in _EARLIER_ENCODERS:
        raise InputError(Reason("model-encoder-missing", stage=stage, sha256=named_sha256))
    return shipped_model(stage).graphs[stage]


def _read(archive: zipfile.ZipFile, file_sha256: str) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_MB * 1_000_000:
        raise InputError(Reason("model-unpacks-too-large", limit_mb=MAX_MODEL_MB))
    stored = json.loads(archive.read(_MANIFEST))
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(Reason("model-format-newer", version=stored["format_version"]))
    manifest = read_manifest(stored)
    carried = [stage for stage in manifest.stages if stage not in manifest.encoders]
    graphs = {stage: _encoder(stage, named) for stage, named in manifest.encoders.items()}
    graphs |= {stage: archive.read(f"{stage}.onnx") for stage in carried}
    weights = {stage: archive.read(f"{stage}.safetensors") for stage in carried}
    tables = {name: np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in manifest.tables}
    return Model(manifest, graphs, weights, file_sha256, tables)


def _unpack(content: bytes) -> Model:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read(archive, sha256(content))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        _log.debug("The model cannot be unpacked: %r", error)
        raise InputError(Reason("model-damaged")) from None


_recent = lru_cache(6)(_unpack)  # so that a server's models stay loaded from one request to the next


def load_model(path: str | Path, task: str | None = None) -> Model:
    """Open a model file.

    Parameters
    ----------
    task
        "outline", "scan", "roughness" or "defects". A model for any other task is then refused.

    Raises
    ------
    InputError
        If the file is damaged, or needs a later partsight: for its format, its features or an encoder.

    Examples
    --------
    >>> from importlib.resources import files
    >>> load_model(files("partsight.models") / "shipped/scan.model", "scan").manifest.classes
    ['geometry', 'artefact']
    """
    with naming(path):
        content = read_bytes(Path(path), limit_mb=MAX_MODEL_MB)
        model = _recent(content) if len(content) < _KEPT_MB * 1e6 else _unpack(content)
        if task not in (None, model.manifest.task):
            raise InputError(Reason("model-for-other-task", task=model.manifest.task, needed=task))
    return model


@cache
def shipped_model(name: str) -> Model:
    """A model that is installed with partsight: a task's default, one that training begins from, or an encoder."""
    return load_model(Path(__file__).with_name("shipped") / f"{name}.model")


def is_model_file(path: Path, task: str) -> bool:
    try:
        load_model(path, task)
    except InputError:
        return False
    return True


def _as_stored(model: Model) -> Manifest:
    # The stage that is named after the task is never shared: an encoder's file must hold its graph.
    hashes = {stage: sha256(graph) for stage, graph in model.graphs.items() if stage != model.manifest.task}
    encoders = {stage: named for stage, named in hashes.items() if named == _encoder_sha256(stage)}
    contents = {
        "format_version": FORMAT_VERSION if encoders else 1,  # which earlier releases can still open
        "stages": list(model.graphs),
        "encoders": encoders,
        "tables": list(model.tables),
    }
    return model.manifest.model_copy(update=contents)


def _npy(table: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, table, allow_pickle=False)
    return buffer.getvalue()


def save_model(model: Model, path: Path, *, packed: bool = False) -> Manifest:
    """Returns the manifest as it is stored. A `packed` file is smaller, and slower to open."""
    manifest = _as_stored(model)
    entries = {_MANIFEST: manifest.model_dump_json(indent=2).encode()}
    entries |= {f"{name}.npy": _npy(table) for name, table in model.tables.items()}
    for stage, graph in model.graphs.items():
        if stage not in manifest.encoders:
            entries[f"{stage}.onnx"] = graph
            entries[f"{stage}.safetensors"] = model.weights.get(stage, b"")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            undated = zipfile.ZipInfo(name)  # so that the same model has the same hash
            archive.writestr(undated, content, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED)
    write_whole(path, buffer.getvalue())
    return manifest
