"""An experiment's scores."""

from msbnlang.formats.drawing.curves import figure
from msbnlang.formats.results import View

VIEW = View("Experiment", figure=figure)
