"""The type of every array. Docstrings give each one's shape, unit and frame."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
