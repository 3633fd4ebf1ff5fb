"""Every command by name. The command line, recipes, HTTP and the page's forms are all made from this table."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partsight.commands.records import Command


@dataclass(frozen=True)
class Row:
    home: str  # the module in this package, and the record's name in it
    summary: str

    def load(self) -> Command[Any]:
        """A command's module is imported only when it is used, so that `partsight --help` needs none."""
        command: Command[Any] = resolve_name(f"partsight.commands.{self.home}")
        return command


COMMANDS = {
    "outline": Row("outline:OUTLINE", "Trace photos into drawings (DXF, SVG) and solids (STL, GLB, 3MF)."),
    "calibrate": Row(
        "calibrate:CALIBRATE", "Find a fixed camera's scale, perspective and lens distortion from a board."
    ),
    "plan": Row("plan:PLAN", "Write a starting inspection plan from a drawing, with its dimensions and tolerances."),
    "verify": Row("verify:VERIFY", "Tell from a photo of the master part whether a calibration still holds."),
    "compare": Row("compare:COMPARE", "Check photographed parts against their drawing."),
    "study": Row("study:STUDY", "Find how much of each tolerance the measuring uses up (gauge R&R), from photos."),
    "acquire": Row(
        "acquire:ACQUIRE", "Turn a part under the machine's camera, for its profile and a picture of its wall."
    ),
    "unwrap": Row("unwrap:UNWRAP", "Stitch frames of a turning part into a picture of its outer or inner wall."),
    "engrave": Row("engrave:ENGRAVE", "Write the laser program that engraves text, artwork or a relief on a part."),
    "clean": Row("clean:CLEAN", "Remove the artefacts from 3D scans, and keep all else in the file as it was."),
    "segment": Row("segment:SEGMENT", "Give each point of organized scans its class or material, by your own model."),
    "compact": Row("compact:COMPACT", "Write scans without their gaps, for programs that want none."),
    "convert": Row("convert:CONVERT", "Write scans in another format or unit."),
    "deviate": Row("deviate:DEVIATE", "Check scanned parts against their CAD model."),
    "multiview": Row("multiview:MULTIVIEW", "Label artefacts by comparing views of one object, to train `clean`."),
    "inspect": Row("inspect:INSPECT", "Find the defects in photos of surfaces, and read their roughness."),
    "cavity": Row("cavity:CAVITY", "Inspect a series of photos as one surface, with one Ra and one verdict."),
    "check-station": Row("check_station:CHECK_STATION", "Check the camera and light against a reference specimen."),
    "profile": Row("profile:PROFILE", "Compute the roughness parameters of stylus traces, and check their limits."),
    "evaluate": Row(
        "evaluate:EVALUATE", "Score a model on labelled photos or scans, with pictures of the worst cases."
    ),
    "synth outline": Row("synth_outline:SYNTH_OUTLINE", "Generate photos of metal parts, with their masks."),
    "synth scan": Row("synth_scan:SYNTH_SCAN", "Scan generated parts, or your meshes, with a virtual scanner."),
    "synth roughness": Row("synth_surface:SYNTH_ROUGHNESS", "Generate photos of spark-eroded surfaces, with their Ra."),
    "synth defects": Row("synth_surface:SYNTH_DEFECTS", "Generate photos of sound and defective surfaces, with masks."),
    "train outline": Row("train:TRAIN_OUTLINE", "Fine-tune the outline model on your photos."),
    "train scan": Row("train:TRAIN_SCAN", "Train a model for `clean` or `segment` on your scans."),
    "train roughness": Row("train:TRAIN_ROUGHNESS", "Calibrate Ra for your camera, from about 30 measured specimens."),
    "train defects": Row("train:TRAIN_DEFECTS", "Learn defects from good photos, or also from defective ones."),
}
GROUPS = {"synth": "Generate a labelled dataset.", "train": "Train a model on your own labelled data."}


def commands_of(*kinds: type) -> dict[str, Any]:
    """The records of these kinds, by name."""
    return {name: command for name, row in COMMANDS.items() if isinstance(command := row.load(), kinds)}
