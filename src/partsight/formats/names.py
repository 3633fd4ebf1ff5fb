"""Names for new files and folders, made from users' text."""

from __future__ import annotations

import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePath

from partsight.formats.files import printable

_LONGEST_STEM_BYTES = 230  # file systems allow 255, and a name may grow by a prefix, a number and a suffix
_FORBIDDEN_HERE = r'[<>:"|?*/\\\0-\x1f]' if os.name == "nt" else "/"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def _sanitised(text: str, unsafe: str, longest_bytes: int = _LONGEST_STEM_BYTES) -> str:
    """With `_` for each match of `unsafe`, and cut between characters. Windows drops dots and spaces at the end."""
    replaced = re.sub(f"{unsafe}|{_FORBIDDEN_HERE}", "_", printable(text))
    return replaced.encode()[:longest_bytes].decode(errors="ignore").rstrip(". ")


def folder_name(stem: str) -> str:
    """For the result of a file on this computer, as near to its name as can be.

    >>> folder_name("flange #2"), folder_name("..")
    ('flange #2', 'result')
    """
    return _sanitised(stem, r"\\") or "result"


def safe_name(name: str) -> str:
    r"""For a file from another computer: one visible name, with its suffix, that every system takes.

    >>> safe_name("..\\..\\a:b.png"), safe_name("con.PNG"), safe_name("..")
    ('a_b.png', '_con.PNG', 'file')
    """
    unsafe = r'[<>:"|?*]'
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    visible = "".join("_" if unicodedata.category(character)[0] == "C" else character for character in name)
    path = PurePath(visible.strip(". "))
    stem = _sanitised(path.stem, unsafe, 100) or "file"
    if _WINDOWS_DEVICE.match(stem):
        stem = f"_{stem}"
    return stem + _sanitised(path.suffix, unsafe, 12)


def serial_name(serial: str) -> str:
    r"""For a folder named by a serial number, which is text and never a path. Empty if nothing is left of it.

    >>> serial_name("../A/7"), serial_name("nul"), serial_name(" "), serial_name("summary.csv")
    ('_A_7', '_nul', '', '_summary.csv')
    """
    visible = "".join("_" if unicodedata.category(character)[0] == "C" else character for character in serial)
    name = _sanitised(unicodedata.normalize("NFC", visible).strip(". "), r'[<>:"|?*/\\]', 100)
    is_reserved = _WINDOWS_DEVICE.match(name) or re.match(r"(?i)(summary|statistics)(-\d+)?\.", name)
    return f"_{name}" if is_reserved else name


def listed_name(stem: str) -> str:
    """For a file that a table lists: no spreadsheet splits it, or takes it for a formula.

    >>> listed_name("=1+1; left side")
    '_1+1_ left side'
    """
    return _sanitised(stem, r"^[\s=+\-@]+|[;,\t\r\n]") or "file"


def plain_name(text: str) -> str:
    """For one part of a name that partsight puts together: short, and of letters, digits, `.`, `_` and `-` alone.

    >>> plain_name("-left side (2)")
    'left_side_2'
    """
    return _sanitised(text, r"[^\w.-]+", 60).strip("._-") or "scan"


def numbered(stem: str) -> Iterator[str]:
    """STEM, STEM-2, STEM-3 and so on, of which to take the first that is free."""
    yield stem
    for number in itertools.count(2):
        yield f"{stem}-{number}"


def by_number(path: PurePath) -> list[str]:
    """So that frame10 comes after frame9, whatever order the shell gave."""
    return [part.rjust(20, "0") if part.isdigit() else part for part in re.split(r"(\d+)", str(path).casefold())]
