"""Drawings as DXF: a full circle is a CIRCLE, and any other loop one closed LWPOLYLINE."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence

import numpy as np
from ezdxf import units
from ezdxf.document import Drawing as Document
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.filemanagement import new

from partsight.core.drawing import Circle, Drawing, Label, Part, loop_name

_APPLICATION = "PARTSIGHT"  # under which each loop carries its name
_TEXT = 1000
_LAYER_COLOURS = {"OUTER": 7, "HOLES": 5, "CUT_OFF": 1}


def _timeless(text: str) -> str:
    """Without the times and random numbers that ezdxf puts in, so that the same drawing gives the same file."""
    text = re.sub(r"(\n\$TDU?(?:CREATE|UPDATE)\n 40\n).*", r"\g<1>2451545.0", text)
    text = re.sub(r"(\n  1\n[\d.]+[\w.]*) @ \d{4}-[-\dT:.+]+\n", r"\1\n", text)
    return re.sub(r"  9\n\$(?:FINGERPRINT|VERSION)GUID\n  2\n.*\n", "", text)


def written(document: Document) -> bytes:
    document.classes.add_class("LAYOUT")  # or ezdxf adds these two in the order of a set
    document.classes.add_class("ACDBPLACEHOLDER")
    text = io.StringIO()
    document.write(text)
    return _timeless(text.getvalue()).encode()


def _layer(part: Part, number: int) -> str:
    if part.cut_off:
        return "CUT_OFF"
    if number in part.doubtful:
        return "DOUBTFUL"
    return "HOLES" if number else "OUTER"


def encode_dxf(drawing: Drawing, labels: Sequence[Label] = ()) -> bytes:
    """An R2010 file. A drawing in pixels has no `$INSUNITS`, and says so in a custom property."""
    document = new("R2010", units=units.MM if drawing.unit == "mm" else 0)
    document.header.custom_vars.append("unit", drawing.unit)
    for name, colour in _LAYER_COLOURS.items():
        document.layers.add(name, color=colour)
    if any(part.doubtful for part in drawing.parts):
        document.layers.add("DOUBTFUL", color=30)
    space = document.modelspace()
    document.appids.add(_APPLICATION)
    for part_number, part in enumerate(drawing.parts, 1):
        outer, *holes = enumerate(part.loops)
        for number, loop in (*holes, outer):  # a cutter that follows this order frees the part last
            layer = {"layer": _layer(part, number)}
            entity: DXFGraphic
            if isinstance(loop, Circle):
                entity = space.add_circle((loop.x, loop.y), loop.radius, dxfattribs=layer)
            else:
                rows = np.column_stack([loop.vertices, loop.bulges]).tolist()
                entity = space.add_lwpolyline(rows, "xyb", close=True, dxfattribs=layer)
            entity.set_xdata(_APPLICATION, [(_TEXT, f"part-{part_number}"), (_TEXT, loop_name(number))])
    if labels:
        document.layers.add("LABELS", color=8)
    for label in labels:
        space.add_text(label.text, height=label.size, dxfattribs={"layer": "LABELS", "insert": (label.x, label.y)})
    document.set_modelspace_vport(max(drawing.width, drawing.height), (drawing.width / 2, drawing.height / 2))
    return written(document)
