"""One batch from its inputs to its summary."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from partsight.commands.inputs import Failure, Inputs, as_paths, listed
from partsight.commands.results import Report, Result
from partsight.core.progress import Progress
from partsight.core.reasons import Reason
from partsight.core.settings import BatchSettings
from partsight.formats.files import output_folder, sweep
from partsight.running._backends import in_this_process, in_workers
from partsight.running._ledger import Ledger, Recipe, Row, Status
from partsight.running._queue import WorkQueue
from partsight.running._summary import Summary, summary_files, without_summaries
from partsight.running.job import Job

__all__ = ["Batch", "Row", "Status", "run_batch", "summary_files"]


def _is_tray(ledger: Ledger) -> bool:
    """One photo of several parts that were checked to a plan has statistics too."""
    readings = ledger.readings(Recipe())
    return bool(readings and len(readings.numbers) > 1)


class Batch(Iterator[Result[Report] | Failure]):
    """An iterator over each input's `Result` or `Failure`, in the inputs' order.

    Functions such as `outline_photos` return one. The work is done as it is iterated, and `close` stops it early.

    Attributes
    ----------
    summary : Path or None
        The page `summary.html`, once a batch that has `BatchSettings` has ended.

    Examples
    --------
    >>> import partsight
    >>> folder = getfixture("tmp_path")
    >>> batch = partsight.profile_traces([folder / "missing.txt"], folder / "out")
    >>> [type(outcome).__name__ for outcome in batch]
    ['Failure']
    """

    summary: Path | None = None

    def __init__(
        self, job: Job[Report], given: list[Path], output: Path, settings: BatchSettings | None, progress: Progress
    ) -> None:
        self._job = job
        self._given = given
        self._output = output
        self._outcomes = self._run(settings, progress)

    def __next__(self) -> Result[Report] | Failure:
        return next(self._outcomes)

    def close(self) -> None:
        self._outcomes.close()

    def _run(self, settings: BatchSettings | None, progress: Progress) -> Generator[Result[Report] | Failure]:
        job = self._job
        sources, failures = listed(self._given, lambda folder: without_summaries(job.command.takes.listing(folder)))
        count = len(sources) + len(failures)
        is_one_file = count == len(self._given) == 1 and not self._given[0].is_dir()
        sweep(self._output)
        with ExitStack() as stack:
            if settings and (len(sources) > 1 or settings.needs_workers):
                pool = stack.enter_context(in_workers(job, settings))
            else:
                pool = in_this_process(job)
            has_summary = settings and not settings.no_summary and sources
            ledger = stack.enter_context(closing(Ledger())) if has_summary else None
            outcomes = chain(failures, WorkQueue(job, self._output, pool).outcomes(sources))
            progress(job.command.activity, 0, Reason("done-of", done=0, count=count))
            for done, outcome in enumerate(outcomes, 1):
                if ledger:
                    ledger.add(Row.of(outcome))
                progress(job.command.activity, done / count, Reason("done-of", done=done, count=count))
                yield outcome
            if ledger and (not is_one_file or _is_tray(ledger)):
                self.summary = Summary(self._output, job.name, self._given, language=job.language).write(ledger)


def run_batch(
    job: Job[Report], inputs: Inputs, output: str | Path, settings: BatchSettings | None, progress: Progress
) -> Batch[Report]:
    """With no settings, the work is done in this process and no summary is written."""
    return Batch(job, as_paths(inputs), output_folder(output), settings, progress)
