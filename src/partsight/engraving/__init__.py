"""From a drawing to a solid."""

from partsight.engraving._solid import extrude

__all__ = ["extrude"]
