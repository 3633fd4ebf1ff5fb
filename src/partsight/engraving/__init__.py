"""From a drawing to a solid, its UV maps, pictures of its walls, and the toolpath that engraves it."""

from partsight.engraving._blank import Blank
from partsight.engraving._editing import OnSheet, dropped, on_sheet, shaded, smaller
from partsight.engraving._marking import Marking, lay_out
from partsight.engraving._place import place
from partsight.engraving._placement import Placement
from partsight.engraving._preview import SheetPicture, preview
from partsight.engraving._program import check_markings, laser_programs
from partsight.engraving._project import Project, StoredPart, StoredPlacement
from partsight.engraving._reach import out_of_reach
from partsight.engraving._ring import bore_mm, ring_of
from partsight.engraving._scanning import profile_stop, scan_angles, usual_step_deg, wall_stops
from partsight.engraving._setup import setup_steps
from partsight.engraving._sheet import Sheet
from partsight.engraving._solid import extrude
from partsight.engraving._stitch import Rig, Stitched, stitch
from partsight.engraving._toolpath import Spindle
from partsight.engraving._trial import Trial

__all__ = [
    "Blank",
    "Marking",
    "OnSheet",
    "Placement",
    "Project",
    "Rig",
    "Sheet",
    "SheetPicture",
    "Spindle",
    "Stitched",
    "StoredPart",
    "StoredPlacement",
    "Trial",
    "bore_mm",
    "check_markings",
    "dropped",
    "extrude",
    "laser_programs",
    "lay_out",
    "on_sheet",
    "out_of_reach",
    "place",
    "preview",
    "profile_stop",
    "ring_of",
    "scan_angles",
    "setup_steps",
    "shaded",
    "smaller",
    "stitch",
    "usual_step_deg",
    "wall_stops",
]
