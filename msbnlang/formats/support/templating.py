from msbnlang.formats.writers.templating import *  # noqa: F403
