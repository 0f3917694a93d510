from msbnlang.formats.readers.builder import *  # noqa: F403
