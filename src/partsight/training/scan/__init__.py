"""Training models that give each point of a scan a class."""

from partsight.training.scan._train import train

__all__ = ["train"]
