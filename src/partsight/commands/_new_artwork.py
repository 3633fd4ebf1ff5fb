"""What `engrave`'s options add to a project: text, artwork, a relief, a dithered photo or a trial grid."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from partsight.core.artwork import ArtworkFile
from partsight.core.errors import InputError
from partsight.core.reasons import Option, Reason
from partsight.core.settings import FileOf, Large, Layout
from partsight.engraving import Placement, Trial
from partsight.formats.artwork import read_artwork
from partsight.formats.files import printable
from partsight.formats.shades import read_shades

Power = Annotated[Large, Field(ge=0.001, le=1e6)]
Feed = Annotated[Large, Field(ge=0.1, le=1e6)]
_SOURCES = ("text", "art", "relief", "try_power")
_TRIAL_HATCH_MM = 0.05


class ArtworkSettings(Layout):
    """What is engraved."""

    text: str | None = Field(None, description="The text to engrave.")
    font: Annotated[Path | None, FileOf("font")] = Field(
        None,
        description="A TrueType, OpenType or SVG font, or line-sans or line-script. By default DejaVu Sans.",
    )
    art: Annotated[Path | None, FileOf("artwork")] = Field(
        None, description="An SVG, DXF or black-and-white picture, in place of text."
    )
    dither: bool = Field(False, description="Burn that picture's shades as dots, as far apart as the hatching.")
    relief: Annotated[Path | None, FileOf("artwork")] = Field(
        None, description="A gray picture or an STL to cut in layers. White is the surface."
    )
    invert: bool = Field(False, description="For a relief or dots: burn what is light, and leave what is dark.")
    try_power: tuple[Power, Power] | None = Field(
        None, description="Burn a grid of squares on scrap, from the least to the most power."
    )
    try_feed: tuple[Feed, Feed] | None = Field(None, description="That grid's least and most feed.")
    try_steps: int = Field(5, ge=2, le=20, description="That grid's squares each way.")


def _check_options(settings: ArtworkSettings) -> None:
    if settings.font and settings.text is None:
        raise InputError(Reason("font-needs-text"))
    if settings.text is not None and settings.art:
        raise InputError(Reason("text-and-art-exclude"))
    if len(given := [Option(name) for name in _SOURCES if getattr(settings, name) is not None]) > 1:
        raise InputError(Reason("options-exclude", first=given[0], second=given[1]))
    if settings.dither and not settings.art:
        raise InputError(Reason("dither-needs-picture"))
    if settings.invert and not (settings.dither or settings.relief):
        raise InputError(Reason("invert-needs-shades"))
    if bool(settings.try_power) != bool(settings.try_feed):
        raise InputError(Reason("trial-needs-both"))


def _trial(trial: Trial, layout: Layout) -> Placement:
    from partsight.formats.lettering import lettering

    artwork = trial.artwork(lambda text: lettering(text, Path("line-sans")))
    changes = {"fit": not (layout.size_mm or layout.width_mm), "hatch_mm": layout.hatch_mm or _TRIAL_HATCH_MM}
    return Placement("trial grid", artwork, False, False, layout.model_copy(update=changes), trial=trial)


def _from_file(path: Path, file: ArtworkFile, layout: Layout) -> tuple[Placement, list[Reason]]:
    placement = Placement(printable(path.name), file.artwork, file.has_size, False, layout, file.picture)
    is_resized = layout.size_mm or layout.width_mm or layout.fit
    if file.depth_mm and not layout.depth_mm and not is_resized:
        placement = replace(placement, layout=layout.model_copy(update={"depth_mm": min(file.depth_mm, 100)}))
    return placement, file.notes if file.has_size or is_resized else [*file.notes, Reason("artwork-sized-to-part")]


def new_placement(settings: ArtworkSettings) -> tuple[Placement | None, list[Reason]]:
    """Of what the settings give, if anything, with notes."""
    layout = Layout.model_validate(settings.model_dump(include=set(Layout.model_fields)))
    _check_options(settings)
    if all(getattr(settings, name) is None for name in _SOURCES):
        if layout != Layout(surface=layout.surface):
            raise InputError(Reason("layout-needs-artwork"))
        return None, []
    if not layout.surface:
        raise InputError(Reason("surface-needed"))
    if settings.try_power and settings.try_feed:
        return _trial(Trial.between(settings.try_power, settings.try_feed, settings.try_steps), layout), []
    if path := settings.relief:
        return _from_file(path, read_shades(path, "relief", invert=settings.invert), layout)
    if path := settings.art:
        file = read_shades(path, "dots", invert=settings.invert) if settings.dither else read_artwork(path)
        return _from_file(path, file, layout)
    from partsight.formats.lettering import lettering

    text = settings.text or ""
    return Placement(printable(text), lettering(text, settings.font), has_size=False, is_text=True, layout=layout), []
