"""An assessment: the failure's probability and its drivers."""

from msbnlang.formats.drawing.tornado import figure
from msbnlang.formats.results import View

VIEW = View("Answer", order=10, figure=figure)
