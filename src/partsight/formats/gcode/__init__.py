"""Laser programs in the G-code that GRBL, grblHAL and LinuxCNC share."""

from partsight.formats.gcode._program import encode_gcode, encode_scan, scan_lines
from partsight.formats.gcode._toolpath import DECIMALS, Stops, Toolpath

__all__ = ["DECIMALS", "Stops", "Toolpath", "encode_gcode", "encode_scan", "scan_lines"]
