from msbnlang.formats.readers.safe_xml import *  # noqa: F403
