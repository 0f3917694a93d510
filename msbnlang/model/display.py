"""How a network shows itself in a notebook. The model draws nothing: the package says what does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

as_svg: Callable[[Any], str | None] = lambda network: None  # noqa: E731
