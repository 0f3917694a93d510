"""The answer to a query."""

from msbnlang.formats.results import View

VIEW = View("Query", order=40)
