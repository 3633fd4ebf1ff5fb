"""A model's scores on a labelled dataset, with pictures of its worst cases."""

from partsight.jobs.evaluate._evaluate import Evaluation, evaluate
from partsight.jobs.evaluate._outline import OutlineMetrics
from partsight.jobs.evaluate._scan import ScanMetrics

__all__ = ["Evaluation", "OutlineMetrics", "ScanMetrics", "evaluate"]
