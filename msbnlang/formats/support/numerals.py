from msbnlang.formats.readers.numerals import *  # noqa: F403
