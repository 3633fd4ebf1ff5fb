"""Training of outline models."""

from partsight.training.outline._train import train

__all__ = ["train"]
