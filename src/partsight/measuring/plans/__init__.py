"""Inspection plans: a starting one from a drawing, and its checks on a part."""

from partsight.measuring.plans._chosen import chosen_check, chosen_datum
from partsight.measuring.plans._drawn import Drawn, DrawnPart
from partsight.measuring.plans._general import GeneralClass
from partsight.measuring.plans._kinds import KINDS
from partsight.measuring.plans._measure import measure_checks
from partsight.measuring.plans._resolve import DATUM_SHAPES, Inspection, resolve
from partsight.measuring.plans._starting import starting_plan

__all__ = [
    "DATUM_SHAPES",
    "KINDS",
    "Drawn",
    "DrawnPart",
    "GeneralClass",
    "Inspection",
    "chosen_check",
    "chosen_datum",
    "measure_checks",
    "resolve",
    "starting_plan",
]
