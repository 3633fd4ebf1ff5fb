"""PLY point clouds, as text and in both byte orders, with Photoneo's and Stanford's grids."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise

import numpy as np

from partsight.core.arrays import Array
from partsight.core.cloud import Scan, check_count
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.scans._mesh import is_model
from partsight.formats.scans._ply_header import TYPES, Element, Header, read_header
from partsight.formats.scans._ply_lists import BinaryElement, OtherElement, TextElement, index_property
from partsight.formats.scans._ray_grid import on_ray_grid
from partsight.formats.scans._records import BinaryRecords, Lines, Records, TextRecords
from partsight.formats.scans._scan_file import ScanFile, fields_of, gap_like, scan_of

_GRID_FIELDS = {
    "phoxi_frame_params": ("frame_height", "frame_width"),  # Photoneo
    "camera": ("viewporty", "viewportx"),  # PCL
}


def _records(part: OtherElement) -> Records:
    if isinstance(part, TextElement):
        return TextRecords.read(part.lines, part.element.row)
    return BinaryRecords.read(part.content(), part.element.row, part.element.count)


def _element_grid(part: OtherElement) -> tuple[int, int] | None:
    element = part.element
    fields = _GRID_FIELDS.get(element.name)
    names = {item.name for item in element.properties}
    if not fields or element.count != 1 or element.has_lists or not set(fields) <= names:
        return None
    rows, columns = (_records(part).values[name][0] for name in fields)
    return (int(rows), int(columns)) if np.isfinite([rows, columns]).all() else None


@dataclass(frozen=True)
class _Ply:
    header: Header
    vertex: Element
    parts: list[OtherElement]  # every element in order, the vertices too
    vertices: Records
    tail: bytes

    def part(self, name: str) -> OtherElement | None:
        return next((part for part in self.parts if part.element.name == name), None)

    def lists(self, part: OtherElement) -> tuple[Array, Array]:
        lengths, numbers = part.lists()
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < self.vertex.count:
            raise InputError(Reason("ply-vertex-unknown", element=part.element.name))
        return lengths, numbers

    def written(self, rows: Iterable[bytes], gone: Array, *, renumber: bool, keep_grid: bool = True) -> bytes:
        """With these rows for the vertices. Whatever used a vertex that is `gone` goes too."""
        numbers = np.cumsum(~gone) - 1 if renumber else np.arange(len(gone))
        counts = {self.vertex.lines[0]: int((~gone).sum())} if renumber else {}
        sizes = [] if keep_grid else [part.element.count for part in self.parts]
        grids = self.header.stated_grids().items()
        dropped = {line for grid, lines in grids if grid[0] * grid[1] in sizes for line in lines}
        bodies = []
        for part in self.parts:
            element = part.element
            if element is self.vertex:
                bodies.append(rows)
            elif element.name == "range_grid" and not keep_grid:
                dropped |= set(element.lines)
            elif element.name == "camera" and renumber and _element_grid(part):  # PCL's size of the cloud
                bodies.append(_records(part).blanked(np.ones(1, bool), {"viewportx": (~gone).sum(), "viewporty": 1}))
            elif element.name in ("edge", "tristrips") and element.count and gone.any():
                raise InputError(Reason("ply-is-a-model", element=element.name))
            elif index_property(element) is None or not gone.any():
                bodies.append([part.content()])
            else:
                lengths, used = self.lists(part)
                drop = element.name != "range_grid"
                hit = np.bincount(np.repeat(np.arange(element.count), lengths), gone[used], element.count) > 0
                bodies.append([part.rewritten(numbers[used].clip(0), hit, drop=drop)])
                counts[element.lines[0]] = int((~hit).sum()) if drop else element.count
        file = io.BytesIO()
        file.writelines(chain([self.header.written(counts, dropped)], *bodies, [self.tail]))
        return file.getvalue()

    def shortened(self, gone: Array, *, keep_grid: bool) -> bytes:
        """Without the vertices that are `gone`."""
        return self.written([self.vertices.selected(~gone)], gone, renumber=True, keep_grid=keep_grid)


def _read_text(body: memoryview, header: Header, vertex: Element) -> _Ply:
    counts = [element.count if element.properties else 0 for element in header.elements]
    lines = Lines.of(body)
    lines.check_count(sum(counts))
    check_count(vertex.count)
    parts: list[OtherElement] = []
    for element, (first, end) in zip(header.elements, pairwise(accumulate(counts, initial=0)), strict=True):
        parts.append(TextElement(element, lines.part(first, end)))
        if element is vertex:
            vertices = TextRecords.read(lines.part(first, end), vertex.row)
        elif end > first:
            TextElement(element, lines.part(end - 1, end)).check()  # a file may stop inside its last line
    return _Ply(header, vertex, parts, vertices, b"")


def _read_binary(rest: memoryview, header: Header, vertex: Element) -> _Ply:
    parts: list[OtherElement] = []
    for element in header.elements:
        if element is vertex:
            vertices = BinaryRecords.read(rest, vertex.row, vertex.count)
        part = BinaryElement.read(rest, element)
        parts.append(part)
        rest = rest[len(part.body) :]
    return _Ply(header, vertex, parts, vertices, bytes(rest))


def _read(content: bytes) -> _Ply:
    header = read_header(content)
    vertex = next((element for element in header.elements if element.name == "vertex"), None)
    if vertex is None:
        raise InputError(Reason("ply-without-vertices"))
    if vertex.has_lists:
        raise InputError(Reason("ply-vertices-hold-lists"))
    body = memoryview(content)[sum(map(len, header.lines)) :]
    return _read_text(body, header, vertex) if header.is_text else _read_binary(body, header, vertex)


def _grid(ply: _Ply, cells: int) -> tuple[int, int] | None:
    """The stated grid, if it has this many cells. A file that leaves its gaps out may still state one."""
    stated = [*ply.header.stated_grids(), *filter(None, map(_element_grid, ply.parts))]
    return next((grid for grid in stated if grid[0] * grid[1] == cells and min(grid) > 1), None)


def _on_range_grid(ply: _Ply, part: OtherElement, grid: tuple[int, int]) -> ScanFile:
    check_count(part.element.count)
    lengths, numbers = ply.lists(part)
    if lengths.max() > 1:
        raise InputError(Reason("ply-cell-crowded"))
    filled = lengths.reshape(grid) == 1
    cells = np.zeros(grid, ply.vertices.values.dtype)
    cells[filled] = ply.vertices.values[numbers]
    scan = scan_of(cells)

    def listed(removed: Array, *, keep_grid: bool) -> bytes:
        gone = np.zeros(ply.vertex.count, bool)
        gone[numbers[removed[filled]]] = True
        return ply.shortened(gone, keep_grid=keep_grid)

    return ScanFile(
        scan,
        lambda removed: listed(removed, keep_grid=True),
        lambda: listed(~scan.valid, keep_grid=False),
        ".ply",
        fields=partial(fields_of, cells, scan),
    )


def decode_ply(content: bytes) -> ScanFile:
    ply = _read(content)
    cells = ply.part("range_grid")
    if cells and index_property(cells.element) is not None:
        grid = _grid(ply, cells.element.count)
        if grid:
            return _on_range_grid(ply, cells, grid)
    values = ply.vertices.values
    grid = _grid(ply, ply.vertex.count)
    scan = scan_of(values.reshape(grid) if grid else values)

    def without(removed: Array) -> bytes:
        if scan.is_gapless_list:
            return ply.shortened(removed, keep_grid=True)
        is_photoneo = ply.part("phoxi_frame_params") or "photoneo" in " ".join(ply.header.remarks.values()).lower()
        gap = gap_like(values, scan.valid, 0 if is_photoneo else np.nan)
        return ply.written(ply.vertices.blanked(removed.ravel(), gap), removed.ravel(), renumber=False)

    file = ScanFile(
        scan,
        without,
        lambda: ply.shortened(~scan.valid.ravel(), keep_grid=False),
        ".ply",
        fields=partial(fields_of, values, scan),
    )
    faces = ply.part("face")
    if not faces or not faces.element.count or index_property(faces.element) is None:
        return file
    return on_ray_grid(replace(file, is_model=lambda: is_model(scan.points.reshape(-1, 3), *ply.lists(faces))))


def encode_ply(
    scan: Scan, fields: Mapping[str, Array] | None = None, comments: tuple[str, ...] = (), *, keep_grid: bool = False
) -> bytes:
    """A binary PLY of a scan's points, with gaps only if a grid is kept. Each of `fields` is like `scan.valid`."""
    columns = dict(zip("xyz", np.moveaxis(scan.points, -1, 0), strict=True)) | dict(fields or {})
    names = {code: name for name, code in TYPES.items()}
    codes = {name: code if (code := column.dtype.str[1:]) in names else "f8" for name, column in columns.items()}
    kept = scan.valid
    if keep_grid and scan.organized:
        kept = np.ones_like(kept)
        comments = (*comments, f"Width = {kept.shape[1]}; Height = {kept.shape[0]}; Ordered")
    rows = np.empty(kept.sum(), [(name, f"<{code}") for name, code in codes.items()])
    lines = ["ply", "format binary_little_endian 1.0"]
    lines += [f"comment {' '.join(text.split())}".replace("end_header", "end header") for text in comments]
    lines += [f"element vertex {len(rows)}"]
    for name, column in columns.items():
        rows[name] = column[kept]
        lines.append(f"property {names[codes[name]]} {name}")
    return "\n".join([*lines, "end_header\n"]).encode("ascii", "backslashreplace") + rows.tobytes()
