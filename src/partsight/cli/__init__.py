"""The `partsight` command."""

from partsight.cli._app import main

__all__ = ["main"]
