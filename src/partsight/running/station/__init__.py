"""A camera, a recipe and triggers: a verdict for each part on a line."""

from partsight.running.station._answer import Answer, Status
from partsight.running.station._keeping import PHOTO_NAMES
from partsight.running.station._rest import answers_at_rest
from partsight.running.station._station import Station

__all__ = ["PHOTO_NAMES", "Answer", "Station", "Status", "answers_at_rest"]
