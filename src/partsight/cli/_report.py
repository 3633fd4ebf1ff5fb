"""Each kind of result, in a few lines of text."""

from __future__ import annotations

from typing import Any

import partsight
from partsight.cli._console import say

_PARTS_LISTED = 10


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _headline(result: partsight.OutlineResult | partsight.ScanResult[Any], summary: str) -> None:
    say(f"{result.source}: {summary} -> {result.folder}{' (already there)' * result.kept}")


def _notes(warnings: list[str]) -> None:
    for warning in warnings:
        say(f"  note: {warning}")


def complain(failure: partsight.Failure) -> None:
    say(f"error: {failure.source}: {failure.reason}", error=True)


def show_outline(result: partsight.OutlineResult) -> None:
    report = result.report
    _headline(result, f"{len(report.parts)} part{'s' * (len(report.parts) > 1)}")
    digits = 3 if report.unit == "mm" else 1
    for part in report.parts[:_PARTS_LISTED]:
        size = " x ".join(f"{side:.{digits}f}" for side in part.size or ())
        size = f"diameter {part.outer.diameter:.{digits}f}" if part.outer.diameter else size
        holes = f"{len(part.holes)} hole{'s' * (len(part.holes) != 1)}"
        say(f"  {part.number}: {'cut off by the frame' if part.cut_off else f'{size} {report.unit}, {holes}'}")
    if len(report.parts) > _PARTS_LISTED:
        say(f"  and {len(report.parts) - _PARTS_LISTED} more in result.json")
    _notes(report.warnings)


def show_cleaning(result: partsight.ScanResult[partsight.CleanReport]) -> None:
    report = result.report
    _headline(result, f"removed {report.removed:,} of {report.points:,} points ({report.removed / report.points:.2%})")
    _notes(report.warnings)


def show_segments(result: partsight.ScanResult[partsight.SegmentReport]) -> None:
    report = result.report
    _headline(result, ", ".join(f"{name} {count / report.points:.1%}" for name, count in report.classes.items()))


def show_compacted(result: partsight.ScanResult[partsight.ScanReport]) -> None:
    _headline(result, f"{result.report.points:,} points")


def show_views(result: partsight.MultiviewResult) -> None:
    for view in result.views:
        say(f"{view.source}: {view.geometry:,} geometry, {view.artefact:,} artefact, {view.unlabelled:,} with no label")
    say(f"Views were taken to agree within {result.tolerance:.1f} point spacings.")
    _notes([f"the views match with the poses' shifts multiplied by {result.pose_scale:g}"] * (result.pose_scale != 1))
    _notes(["the views match with the poses inverted"] * result.poses_inverted)
    say(f"Dataset: {result.folder}; check the pictures in its previews folder")


def _compare(what: str, after: float | None, before: float | None) -> None:
    say(f"{what}: {_figure(after)}" + ("" if before is None else f" (before: {_figure(before)})"))
    if before is not None and (after or 0) < before:
        _notes(["the model that it started from does better on these; check the masks, or add examples"])


def show_outline_training(validation: dict[str, Any]) -> None:
    after, before = validation["scores"], validation["starting_scores"]
    _compare(f"IoU on {len(validation['photos'])} held-out photos", after["iou"], before and before["iou"])


def show_scan_training(validation: dict[str, Any], thresholds: dict[str, float]) -> None:
    after, before, count = validation["scores"], validation["starting_scores"], len(validation["scans"])
    on_what = f"on {count} held-out scan{'s' * (count > 1)}"
    if thresholds.get("artefact", 0) >= 0.99:
        _notes(["at no threshold does it spare the true geometry, so it will remove little; check the masks"])
    if not after:
        _notes(["it has no score, as no part (group) with two classes could be held out; `evaluate` it on another"])
    elif "artefact" in thresholds:
        _compare(
            f"Artefact F1 {on_what}",
            after["positive"]["artefact"]["f1"],
            before and before["positive"]["artefact"]["f1"],
        )
        lost = 1 - after["positive"]["geometry"]["recall"]
        say(f"True geometry lost: {lost:.2%}, at threshold {thresholds['artefact']}")
    else:
        _compare(f"Mean IoU {on_what}", after["mean_iou"], before and before["mean_iou"])
        for name, scores in after["positive"].items():
            say(f"  {name}: {_figure(scores['iou'])}")


def _show_scan_metrics(metrics: partsight.ScanMetrics) -> None:
    overall, width = metrics.overall, max(12, *(len(name) + 2 for name in metrics.classes))
    left = max(22, width + 7)

    def row(name: str, cells: list[str]) -> None:
        say(f"  {name:{left}}" + "".join(f"{cell:>{width}}" for cell in cells))

    say(f"Over all labelled points: accuracy {_figure(overall.accuracy)}, mean IoU {_figure(overall.mean_iou)}")
    row("found as", metrics.classes)
    for name, counts in zip(metrics.classes, overall.confusion, strict=True):
        row(f"truly {name}", [f"{count:,}" for count in counts])
    say("")
    row("the positive class", metrics.classes)
    for figure, _ in overall.positive[metrics.classes[0]]:
        row(figure, [_figure(getattr(overall.positive[name], figure)) for name in metrics.classes])


def show_evaluation(evaluation: partsight.Evaluation) -> None:
    if isinstance(metrics := evaluation.metrics, partsight.ScanMetrics):
        _show_scan_metrics(metrics)
    else:
        say(f"Means over {len(metrics.photos)} photos, with the part as the positive class:")
        for name, value in metrics.mean:
            say(f"  {name:20} {_figure(value)}")
    say(f"Each one's scores, and the worst cases: {evaluation.folder}")
