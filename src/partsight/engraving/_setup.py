"""What the operator must do before a program runs."""

from __future__ import annotations

from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.core.settings import Surface
from partsight.engraving._project import Project


def _on_table(machine: Machine, centre: Reason) -> list[Reason]:
    if machine.z:
        return [Reason("setup-lay-flat"), Reason("setup-zeros-on-table", centre=centre)]
    return [Reason("setup-lay-flat"), Reason("setup-zeros-on-bed", centre=centre)]


def _in_place_of_y(machine: Machine) -> list[Reason]:
    """For a rotary that is driven as a linear axis. A wrong scale stretches the artwork, and a wrong way mirrors it."""
    if not (rotary := machine.rotary) or not machine.is_linear("rotary"):
        return []
    axis = machine.letter("rotary")
    scale = Reason("setup-chuck-scale", axis=axis, move=rotary.per_turn)
    if machine.is_roller:
        scale = Reason("setup-roller-scale", axis=axis, move=rotary.per_mm * 10)
    return [scale, Reason("setup-way-round", axis=axis, sign="-" if rotary.reversed else "+")]


def _turning(machine: Machine, centre: Reason, tilt_deg: float) -> list[Reason]:
    steps = [Reason("setup-on-rollers") if machine.is_roller else Reason("setup-chuck", centre=centre)]
    steps += _in_place_of_y(machine)
    letter = machine.letter("rotary") if machine.rotary else "A"
    steps.append(Reason("setup-top-is-up") if letter == "A" else Reason("setup-top-is-up-on", axis=letter))
    if tilt_deg and not machine.tilt:
        steps.append(Reason("setup-tilt-by-hand", tilt_deg=tilt_deg))
    return [*steps, Reason("setup-zeros-on-axis") if machine.z else Reason("setup-x-zero-over-axis")]


def setup_steps(project: Project, surface: Surface) -> list[Reason]:
    """How to mount the part and where to set the zeros. In English each is short enough for a comment in G-code."""
    machine = project.machine
    centre = Reason("word-largest-hole") if project.part.centre_on == "bore" else Reason("word-outer-contour")
    is_flat = surface == "face" and not machine.tilt
    steps = _on_table(machine, centre) if is_flat else _turning(machine, centre, project.tilt_for(surface))
    steps.append(Reason("setup-work-offset", offset=machine.work_offset))
    if not machine.z:
        steps.append(Reason("setup-focus-by-hand"))
    elif machine.start_machine_z is None:
        steps.append(Reason("setup-start-raised"))
    return steps
