"""Photos as a command's inputs."""

from partsight.commands.records import Argument, InputKind
from partsight.formats.early_limits import check_photo_file
from partsight.formats.photo import MAX_FILE_MB, photos_in

PHOTOS = InputKind(
    Argument("photos", "PNG, JPEG, TIFF, BMP, WebP, HEIC or AVIF files, or folders of them.", many=True),
    photos_in,
    MAX_FILE_MB,
    check_photo_file,
)
VERDICT_STATUS = "The exit status is 1 if a part fails, and 2 if one cannot be judged."
