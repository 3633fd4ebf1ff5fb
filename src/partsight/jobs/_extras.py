"""Features whose packages the base install leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec

from partsight.errors import PartsightError


def require(extra: str, feature: str, modules: Sequence[str]) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise PartsightError(
            f'{feature} needs {", ".join(missing)}; in partsight\'s source folder, run: pip install ".[{extra}]"'
        )
