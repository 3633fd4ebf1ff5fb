"""Each job's options, as one model that serves the command line and Python alike."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _decimal(value: object) -> object:
    """Take a decimal comma, unless it could as well separate thousands."""
    if not isinstance(value, str) or "," not in value:
        return value
    whole, _, fraction = value.strip().partition(",")
    if len(fraction) == 3 and len(whole) <= 3 and whole.strip("0"):
        raise ValueError(f"'{value}' could be {whole}.{fraction} or {whole}{fraction}; type one of those")
    return f"{whole}.{fraction}"


Number = Annotated[float, BeforeValidator(_decimal)]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class OutlineSettings(_Settings):
    """Options for tracing photos."""

    px_per_mm: Annotated[Number, Field(ge=1e-3, le=1e5)] | None = Field(
        None, description="The photo's scale at the part's top face. Without it, the drawing is in pixels."
    )
    height: Annotated[Number, Field(ge=1e-3, le=1e5)] | None = Field(
        None, description="The part's thickness in mm. With a scale, this adds the solids."
    )
    smooth: Number = Field(
        0.0,
        ge=0,
        le=10,
        description="Let the drawing stray by this percentage of a part's diameter, for fewer segments. Try 0.2.",
    )
    model: Path | None = Field(None, description="A model from `train outline`, in place of the shipped one.")
    rough_only: bool = Field(False, description="Skip the refinement network: faster, and less accurate.")
    enlarge: Literal["subpixel", "dal-bello", "bilinear"] = Field(
        "subpixel", description="How the mask reaches full size. Only subpixel measures the edge in the photo."
    )


class SynthOutlineSettings(_Settings):
    """Options for generating labelled photos."""

    count: int = Field(100, ge=1, le=1_000_000, description="How many photos to make.")
    seed: int = Field(0, ge=0, description="The same seed gives the same photos.")
    size: int = Field(448, ge=128, le=4096, description="Each photo has about this many pixels, squared.")
    cutouts: Path | None = Field(
        None, description="Paste these parts in place of generated ones: a folder of transparent PNGs, or a dataset."
    )
    backgrounds: Path | None = Field(None, description="A folder of photos with no part, to paste the cut-outs on.")


class TrainOutlineSettings(_Settings):
    """Options for training an outline model."""

    minutes: Number = Field(10.0, ge=0.1, le=100_000, description="The whole run ends within this time.")
    architecture: Literal["mobile", "dal-bello"] | None = Field(
        None,
        description="By default the starting model's. dal-bello is the thesis's, and very slow without a GPU.",
    )
    start_from: Path | None = Field(None, description="Fine-tune this model, in place of the shipped one.")
    fresh: bool = Field(False, description="Start from an ImageNet encoder, which is downloaded, and not from a model.")
    only: Literal["rough", "refine"] | None = Field(None, description="Train this network and keep the other.")
    seed: int = Field(0, ge=0, description="Decides the held-out photos and the augmentation.")
