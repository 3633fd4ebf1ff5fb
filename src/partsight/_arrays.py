"""The array type used in signatures. Docstrings give each array's shape, dtype and unit."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
