"""The commands. Each parses its options, calls one job and prints what came of it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

import partsight
from partsight.cli._console import progress_bars, say
from partsight.settings import OutlineSettings, SynthOutlineSettings, TrainOutlineSettings

DONE, BAD_INPUT, INTERRUPTED = 0, 2, 130
_PARTS_LISTED = 10

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
_FLATTENED = Parameter(name="*")

app = App(
    name="partsight",
    help="Machine vision for metal workpieces. Start with `partsight demo`.",
    version=partsight.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
synth = App(name="synth", help="Generate a labelled dataset.")
train = App(name="train", help="Train a model on your own labelled data.")
app.command(synth)
app.command(train)


def _show(result: partsight.OutlineResult) -> None:
    report = result.report
    count = f"{len(report.parts)} part{'s' * (len(report.parts) > 1)}"
    say(f"{result.source}: {count} -> {result.folder}{' (already there)' * result.kept}")
    digits = 3 if report.unit == "mm" else 1
    for part in report.parts[:_PARTS_LISTED]:
        size = " x ".join(f"{side:.{digits}f}" for side in part.size or ())
        size = f"diameter {part.outer.diameter:.{digits}f}" if part.outer.diameter else size
        holes = f"{len(part.holes)} hole{'s' * (len(part.holes) != 1)}"
        say(f"  {part.number}: {'cut off by the frame' if part.cut_off else f'{size} {report.unit}, {holes}'}")
    if len(report.parts) > _PARTS_LISTED:
        say(f"  and {len(report.parts) - _PARTS_LISTED} more in result.json")
    for warning in report.warnings:
        say(f"  note: {warning}")


def _complain(failure: partsight.Failure) -> None:
    say(f"error: {failure.source}: {failure.reason}", error=True)


@app.command(sort_key=0)
def demo(*, output: Output = Path("partsight-demo")) -> int:
    """Run on generated samples, and say where the pictures are.

    Parameters
    ----------
    output
        The folder for the samples and their results.
    """
    with progress_bars() as progress:
        results = partsight.demo(output, progress=progress)
    for result in results:
        _show(result)
    say("Pictures, each beside its drawings and solids:")
    for result in results:
        say(f"  {(result.folder / 'overlay.png').absolute()}")
    return DONE


@app.command(sort_key=1)
def outline(
    photos: list[Path], /, *, output: Output, settings: Annotated[OutlineSettings | None, _FLATTENED] = None
) -> int:
    """Trace photos into drawings (DXF, SVG) and solids (STL, GLB, 3MF).

    Example: `partsight outline ring.jpg --px-per-mm 80 --height 5 -o out`

    Parameters
    ----------
    photos
        PNG, JPEG, TIFF, BMP or WebP files, or folders of them.
    output
        Each photo gets a folder of its own in this one.
    """
    status = DONE
    with progress_bars() as progress:
        for outcome in partsight.outline_photos(photos, output, settings, progress=progress):
            if isinstance(outcome, partsight.Failure):
                _complain(outcome)
                status = BAD_INPUT
            else:
                _show(outcome)
    return status


@synth.command(name="outline")
def synth_outline(*, output: Output, settings: Annotated[SynthOutlineSettings | None, _FLATTENED] = None) -> int:
    """Generate photos of metal parts, with their masks.

    Parameters
    ----------
    output
        The dataset's folder. Another seed adds to it.
    """
    with progress_bars() as progress:
        say(f"Dataset: {partsight.synth_outline(output, settings, progress=progress)}")
    return DONE


@train.command(name="outline")
def train_outline(
    dataset: Path, /, *, output: Output, settings: Annotated[TrainOutlineSettings | None, _FLATTENED] = None
) -> int:
    """Fine-tune the outline model on your photos. After an interruption, the same command goes on.

    Parameters
    ----------
    dataset
        A folder with images/NAME.ext, masks/NAME.png and, to group photos of one part, labels.csv.
    output
        The model file to write, such as shop.model.
    """
    with progress_bars() as progress:
        validation = partsight.train_outline(dataset, output, settings, progress=progress).validation
    after, before = validation["scores"], validation["starting_scores"]
    say(f"Model: {output}")
    say(
        f"IoU on {len(validation['photos'])} held-out photos: {after['iou']:.4f}"
        + (f" (before: {before['iou']:.4f})" if before else "")
    )
    if before and after["iou"] < before["iou"]:
        say("  note: the model that it started from does better on these; check the masks, or add photos")
    return DONE


@app.command(sort_key=2)
def evaluate(model: Path, dataset: Path, /, *, output: Output) -> int:
    """Score a model on labelled photos, with pictures of the worst cases.

    Parameters
    ----------
    model
        A model file, or the word `shipped`.
    dataset
        A folder with images/NAME.ext and masks/NAME.png.
    output
        The folder for metrics.json and the pictures.
    """
    with progress_bars() as progress:
        evaluation = partsight.evaluate(None if str(model) == "shipped" else model, dataset, output, progress=progress)
    for failure in evaluation.failures:
        _complain(failure)
    say(f"Means over {len(evaluation.metrics.photos)} photos, with the part as the positive class:")
    for name, value in evaluation.metrics.mean:
        say(f"  {name:20} {'-' if value is None else f'{value:.4f}'}")
    say(f"Each photo's scores, and the worst cases: {evaluation.folder}")
    return BAD_INPUT if evaluation.failures else DONE


def _usage_problems(error: CycloptsError) -> list[str]:
    if not isinstance(error.__cause__, ValidationError):
        return str(error).splitlines()
    problems = [(str(item["loc"][0]), item["input"], item["msg"]) for item in error.__cause__.errors()]
    return [f"--{name.replace('_', '-')} {given}: {why.removeprefix('Value error, ')}" for name, given, why in problems]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # partsight names a bad file's cause itself
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or DONE)
    except CycloptsError as error:
        for problem in _usage_problems(error):
            say(f"error: {problem}", error=True)
        say(f"See `partsight {' '.join([*(error.command_chain or ()), '--help'])}`.", error=True)
        return BAD_INPUT
    except (partsight.PartsightError, OSError) as error:
        say(f"error: {error}", error=True)
        return BAD_INPUT
    except KeyboardInterrupt:
        say("Interrupted. Finished results and training checkpoints are kept.", error=True)
        return INTERRUPTED
