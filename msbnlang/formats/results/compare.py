"""A network against a reference."""

from msbnlang.formats.results import View

VIEW = View("Comparison", order=45, has_rows=False)
