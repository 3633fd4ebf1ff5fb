"""A virtual structured-light scanner. Needs the extra `scanner`."""

from partsight.synthetic.scan._scanner import CLASSES, VirtualScan, virtual_scans

__all__ = ["CLASSES", "VirtualScan", "virtual_scans"]
