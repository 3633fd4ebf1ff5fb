"""A stylus trace to a folder with its roughness parameters and a plot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from partsight.commands._lines import detail, headline, notes, verdict_word
from partsight.commands._photos import VERDICT_STATUS
from partsight.commands._profile_limits import ProfileLimits, check_limits, judge
from partsight.commands.records import Argument, Findings, InputKind, Origin, PerInput, Setup
from partsight.commands.results import Files, Record, Result
from partsight.core.errors import InputError
from partsight.core.reasons import Reason, together
from partsight.core.settings import Number, Settings
from partsight.core.verdict import Outcome, Verdict, overall
from partsight.formats.early_limits import check_trace_file
from partsight.formats.photo import encode_png
from partsight.formats.traces import MAX_FILE_MB, decode_trace, traces_in
from partsight.surface import RoughnessProfile, Trace, iso_n, profile_plot, roughness_profile, vdi_3400
from partsight.surface.cutoffs import cutoff_for_limits_mm
from partsight.surface.parameters import Parameters, Standard

_STANDARD_LENGTHS = 5
_MOST_LONG_WAVES = 0.5
_MOST_OFF_INSTRUMENT = 0.1  # of its own Ra
_POLISHED_UM = 0.02  # an Ra below this is more often one in mm
_FIGURES = ("ra_um", "rq_um", "rz_um", "cutoff_mm", "rt_um", "rp_um", "rv_um", "rsk", "rku", "rsm_mm", "rmr_percent")
_CURVE_PERCENTS = np.arange(0, 101, 5)


class _Method(Settings):
    cutoff_mm: Annotated[Number, Field(ge=0.001, le=100)] | None = Field(
        None, description="The filter's cut-off, as on the drawing. By default the standard's."
    )
    standard: Standard = Field("iso4287", description="The standard that defines the parameters.")
    short_cutoff_um: Annotated[Number, Field(ge=0, le=1000)] | None = Field(
        None, description="The short-wave filter's cut-off, or 0 for none. By default only iso21920 has one."
    )
    sampling_lengths: Annotated[int, Field(ge=1, le=100)] | None = Field(
        None, description="How many the drawing asks for, usually 5. A trace just so long is evaluated to its ends."
    )
    spacing_um: Annotated[Number, Field(ge=0.001, le=1000)] | None = Field(
        None, description="The distance between the points, for text that lists heights alone."
    )
    rmr_depth_um: Annotated[Number, Field(gt=0, le=4000)] | None = Field(
        None, description="Give the material ratio Rmr at this depth below the reference level."
    )
    rmr_reference_percent: Number = Field(
        0, ge=0, lt=100, description="The material ratio at that level. At 0 it is the highest peak."
    )


class ProfileSettings(ProfileLimits, _Method):
    """Options for stylus traces."""


class ProfileReport(Record, frozen=True):
    """The content of `result.json` for `profile`."""

    verdict: Verdict | Literal["done"] = "done"  # without limits
    reason: Reason | None = None
    tests: dict[str, Outcome] = Field({})  # by the parameter's key
    standard: Standard = "iso4287"
    ra_um: float
    rq_um: float
    rz_um: float
    rt_um: float | None = None  # results from before 0.4 lack these
    rp_um: float | None = None
    rv_um: float | None = None
    rsk: float | None = None
    rku: float | None = None
    rsm_mm: float | None = None
    rmr_percent: float | None = None
    material_ratio_curve_um: list[float] = Field([])  # the height at 0, 5, ... 100 %
    vdi_3400: int
    iso_n: str
    filter: str = "Gaussian, ISO 16610-21"
    cutoff_mm: float
    short_cutoff_um: float | None = None
    groove_spacing_mm: float | None = None  # of a periodic profile
    sampling_lengths: int
    length_mm: float
    spacing_um: float
    file_units: tuple[str, str]  # of the distance and the height, as they were read
    units_assumed: bool
    warnings: list[Reason]

    picture = "profile.png"

    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in _FIGURES}


@dataclass(frozen=True, kw_only=True)
class ProfileFindings(Findings):
    profile: RoughnessProfile


def prepare(settings: ProfileSettings) -> Setup[ProfileSettings]:
    check_limits(settings)
    if (settings.rmr_min_percent or settings.rmr_max_percent) and not settings.rmr_depth_um:
        raise InputError(Reason("rmr-needs-depth"))
    return Setup(settings=settings)


def _misreadings(trace: Trace, profile: RoughnessProfile) -> Iterator[Reason]:
    """Signs that the figures are not those of the finish."""
    if profile.long_wave_share > _MOST_LONG_WAVES:
        yield Reason("ra-from-long-waves")
    is_comparable = trace.ra_um and trace.cutoff_mm and np.isclose(trace.cutoff_mm, profile.cutoff_mm, rtol=0.1)
    if trace.ra_um and is_comparable and abs(profile.ra_um / trace.ra_um - 1) > _MOST_OFF_INSTRUMENT:
        yield Reason("ra-unlike-instruments", ra_um=trace.ra_um)


def _shortcomings(trace: Trace, profile: RoughnessProfile, lengths: int, *, chose_cutoff: bool) -> Iterator[Reason]:
    """Why figures within their limits do not show that the part is."""
    if profile.sampling_lengths < lengths:
        yield Reason("too-few-lengths-to-pass", count=profile.sampling_lengths, needed=lengths)
    if chose_cutoff and profile.cutoff_mm < profile.suited_cutoff_mm:
        yield Reason("cutoff-too-short-to-pass", cutoff_mm=profile.suited_cutoff_mm)
    if not trace.stated_units[1] and profile.ra_um < _POLISHED_UM:
        yield Reason("heights-may-be-mm")


def _warnings(trace: Trace, profile: RoughnessProfile, lengths: int) -> Iterator[Reason]:
    x_unit, z_unit = trace.stated_units
    if not x_unit and not z_unit:
        yield Reason("trace-units-assumed")
    elif not x_unit:
        yield Reason("distance-unit-assumed")
    elif not z_unit:
        yield Reason("height-unit-assumed")
    if profile.sampling_lengths < lengths:
        yield Reason("few-sampling-lengths", count=profile.sampling_lengths, usual=lengths)
    if profile.groove_spacing_mm:
        yield Reason("cutoff-for-grooves", spacing_mm=profile.groove_spacing_mm, cutoff_mm=profile.suited_cutoff_mm)
    elif profile.suited_cutoff_mm != profile.cutoff_mm:
        yield Reason("cutoff-for-ra", cutoff_mm=profile.suited_cutoff_mm)
    yield from _misreadings(trace, profile)
    if trace.is_filtered:
        yield Reason("trace-filtered-by-instrument")
    if profile.short_cutoff_um and profile.short_cutoff_um < 2000 * profile.x_mm[1]:
        yield Reason("too-coarse-for-short-waves", spacing_um=1000 * profile.x_mm[1], short_um=profile.short_cutoff_um)
    if trace.chosen_column:
        yield Reason("height-column-chosen", column=trace.chosen_column)
    if profile.padding:
        yield Reason("trace-padding-left-out", count=profile.padding)
    if profile.missing:
        yield Reason("trace-gaps-interpolated", count=profile.missing)


def _outcome(tests: dict[str, Outcome], misreadings: list[Reason], shortcomings: list[Reason]) -> Outcome:
    outcome = overall(list(tests.values()))
    doubts = misreadings + (shortcomings if outcome.verdict == "pass" else [])
    return Outcome(verdict="unknown", reason=together([*doubts, outcome.reason])) if doubts else outcome


def analyse(trace: Trace, setup: Setup[ProfileSettings]) -> ProfileFindings:
    settings = setup.settings
    cutoff_mm = settings.cutoff_mm
    if settings.standard == "iso21920":
        cutoff_mm = cutoff_mm or cutoff_for_limits_mm(settings.ra_max_um, settings.rz_max_um)
    profile = roughness_profile(
        trace,
        cutoff_mm,
        standard=settings.standard,
        short_cutoff_um=settings.short_cutoff_um,
        sampling_lengths=settings.sampling_lengths or 0,
    )
    figures = {field.name: getattr(profile, field.name) for field in fields(Parameters)}
    if settings.rmr_depth_um:
        figures["rmr_percent"] = profile.material_ratio_percent(settings.rmr_depth_um, settings.rmr_reference_percent)
    lengths = settings.sampling_lengths or _STANDARD_LENGTHS
    x_unit, z_unit = trace.stated_units
    report = figures | {
        "standard": settings.standard,
        "material_ratio_curve_um": profile.levels_um(_CURVE_PERCENTS).tolist(),
        "short_cutoff_um": profile.short_cutoff_um,
        "vdi_3400": vdi_3400(profile.ra_um),
        "iso_n": iso_n(profile.ra_um),
        "cutoff_mm": profile.cutoff_mm,
        "groove_spacing_mm": profile.groove_spacing_mm,
        "sampling_lengths": profile.sampling_lengths,
        "length_mm": profile.x_mm[-1],
        "spacing_um": profile.x_mm[1] * 1000,
        "file_units": (x_unit or "mm", z_unit or "um"),
        "units_assumed": not (x_unit and z_unit),
        "warnings": list(_warnings(trace, profile, lengths)),
    }
    if tests := judge(figures, settings):
        shortcomings = _shortcomings(trace, profile, lengths, chose_cutoff=not cutoff_mm)
        outcome = _outcome(tests, list(_misreadings(trace, profile)), list(shortcomings))
        report |= {"verdict": outcome.verdict, "reason": outcome.reason, "tests": tests}
    return ProfileFindings(report=report, profile=profile)


def render(findings: ProfileFindings, origin: Origin) -> Files:
    return {"profile.png": encode_png(profile_plot(findings.profile))}


def describe(result: Result[ProfileReport]) -> Iterator[Reason]:
    report = result.report
    parameters = Reason(
        "line-profile",
        ra_um=report.ra_um,
        rq_um=report.rq_um,
        rz_um=report.rz_um,
        lengths=report.sampling_lengths,
        cutoff_mm=report.cutoff_mm,
    )
    if report.verdict == "done":
        yield headline(result, parameters)
    else:
        yield headline(result, verdict_word(report.verdict))
        yield from (detail(line) for line in (report.reason, parameters) if line)
    if report.rt_um:
        rsm = f"{report.rsm_mm:.3g} mm" if report.rsm_mm else "-"
        heights = Reason("line-profile-heights", rt_um=report.rt_um, rp_um=report.rp_um, rv_um=report.rv_um)
        yield detail(Reason("line-profile-more", heights=heights, rsk=report.rsk, rku=report.rku, rsm=rsm))
    if report.rmr_percent is not None:
        yield detail(
            Reason("line-material-ratio", percent=report.rmr_percent, depth_um=report.settings["rmr_depth_um"])
        )
    yield from notes(report.warnings)


_TRACES = Argument(
    "traces", "x3p, smd, prf or tx1 files, text with distances and heights, or folders of them.", many=True
)
PROFILE = PerInput(
    settings=ProfileSettings,
    details=f"Example: `partsight profile shaft.txt --cutoff-mm 0.8 --ra-max-um 0.8 -o out`\n\n{VERDICT_STATUS}",
    takes=InputKind(_TRACES, traces_in, MAX_FILE_MB, check_trace_file),
    activity=Reason("doing-filtering"),
    report=ProfileReport,
    files=["profile.png"],
    prepare=prepare,
    decode=lambda file, setup: decode_trace(file.take(), file.suffix, setup.settings.spacing_um),
    analyse=analyse,
    render=render,
    describe=describe,
)
