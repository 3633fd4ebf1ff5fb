"""A folder of photos with masks: `images/`, `masks/`, and optionally `labels.csv` with groups."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from partsight._arrays import Array
from partsight.errors import InputError
from partsight.formats.photo import photos_in, read_mask, read_photo
from partsight.formats.table import read_table


@dataclass(frozen=True)
class LabelledPhoto:
    photo: Path
    mask: Path
    group: str  # the physical part

    def read(self) -> tuple[Array, Array]:
        """The photo and its mask, checked to be of one size."""
        path = self.photo
        try:
            photo = read_photo(path)
            mask = read_mask(path := self.mask)
            if mask.shape != photo.shape[:2]:
                sizes = [f"{picture.shape[1]} x {picture.shape[0]}" for picture in (mask, photo)]
                raise InputError(f"the mask is {sizes[0]} pixels, but its upright photo is {sizes[1]}")
            if mask.any() and mask.max() <= 127:
                raise InputError(f"the mask's brightest value is {mask.max()}; paint parts white and the rest black")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return photo, mask


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _entry(folder: Path, name: str) -> Path | None:
    return next((path for path in sorted(folder.iterdir()) if _key(path.name) == name), None)


def _by_stem(dataset: Path, name: str) -> dict[str, Path]:
    folder = _entry(dataset, name)
    if folder is None or not folder.is_dir():
        raise InputError(f"{dataset} has no folder '{name}'; a dataset holds images/NAME.ext and masks/NAME.png")
    found: dict[str, Path] = {}
    for path in photos_in(folder):
        if (other := found.setdefault(_key(path.stem), path)) != path:
            raise InputError(f"{other} and {path.name} share a name, so photos and masks cannot be paired; rename one")
    return found


def _groups(labels: Path, photos: dict[str, Path]) -> dict[str, str]:
    groups: dict[str, str] = {}
    for row in read_table(labels, ["image", "group"]):
        named = PureWindowsPath(row.cells["image"])  # splits at either kind of slash
        stem = next((key for key in (_key(named.name), _key(named.stem)) if key in photos), None)
        if stem is None:
            raise InputError(f"{labels.name}, line {row.line}: there is no photo '{row.cells['image']}' in images/")
        group = " ".join(_key(row.cells["group"]).split())
        if group and groups.setdefault(stem, group) != group:
            raise InputError(f"{labels.name}, line {row.line}: '{named.name}' is already in group '{groups[stem]}'")
    return groups


def read_dataset(folder: Path) -> list[LabelledPhoto]:
    """Pair photos with masks by name. A photo that `labels.csv` gives no group is a group of its own."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    photos, masks = _by_stem(folder, "images"), _by_stem(folder, "masks")
    if not photos:
        raise InputError(f"{folder / 'images'} holds no photos")
    if unmasked := [path.name for stem, path in photos.items() if stem not in masks]:
        raise InputError(f"{len(unmasked)} of the photos have no mask of the same name: {', '.join(unmasked[:5])}")
    labels = _entry(folder, "labels.csv")
    groups = _groups(labels, photos) if labels else {}
    return [LabelledPhoto(path, masks[stem], groups.get(stem, f"images/{stem}")) for stem, path in photos.items()]
