"""Held-out scores."""

from msbnlang.formats.drawing.validation import figure
from msbnlang.formats.results import NETWORK_ORDER, View

VIEW = View("Validation", order=NETWORK_ORDER + 10, accompanies=True, figure=figure)
