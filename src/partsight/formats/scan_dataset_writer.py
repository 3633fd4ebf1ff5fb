"""Adds labelled scans to a dataset, and overwrites nothing in it."""

from __future__ import annotations

import re
from pathlib import Path

from partsight._arrays import Array
from partsight.cloud import Scan
from partsight.errors import InputError, OutputError
from partsight.formats.dataset import read_classes
from partsight.formats.files import entry_named, write_new
from partsight.formats.photo import encode_mask
from partsight.formats.scans import encode_pcd

_HEADER = "scan,group"


def plain_name(name: str) -> str:
    """A name that any file system takes, and that a spreadsheet does not take for a formula."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:60] or "scan"


class ScanDatasetWriter:
    def __init__(self, folder: Path, classes: list[str]) -> None:
        self._folder = folder
        if not entry_named(folder, "classes.txt"):
            write_new(folder / "classes.txt", "".join(f"{name}\n" for name in classes).encode())
        elif (theirs := read_classes(folder)) != classes:
            raise OutputError(f"{folder} is a dataset of other classes ({', '.join(theirs)}); choose another folder")
        self._table = entry_named(folder, "labels.csv") or folder / "labels.csv"
        self._rows = self._table.read_bytes().replace(b"\r\n", b"\n") if self._table.exists() else b""
        for name in ("scans", "masks"):
            (folder / name).mkdir(exist_ok=True)

    def _note_group(self, row: bytes) -> None:
        if b"\n" + row not in self._rows:
            row = row if self._rows else f"{_HEADER}\n".encode() + row
            with self._table.open("ab") as file:
                file.write(row)
            self._rows += row

    def add(self, name: str, scan: Scan, labels: Array, *, group: str | None = None, pose: Array | None = None) -> None:
        """`name` and `group` must be plain names."""
        if group and self._rows and not re.match(rb"(?is)(\xef\xbb\xbf)?scan,group\n(.*\n)?\Z", self._rows):
            raise InputError(
                f"{self._table} is left alone, as it is not a plain table '{_HEADER}'; choose another folder"
            )
        write_new(self._folder / "masks" / f"{name}.png", encode_mask(labels))  # first, so no scan is without its mask
        write_new(self._folder / "scans" / f"{name}.pcd", encode_pcd(scan))
        if pose is not None:
            text = "".join(" ".join(f"{value:.9g}" for value in row) + "\n" for row in pose)
            write_new(self._folder / "scans" / f"{name}.pose.txt", text.encode())
        if group:
            self._note_group(f"{name},{group}\n".encode())
