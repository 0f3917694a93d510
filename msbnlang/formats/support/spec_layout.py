from msbnlang.formats.writers.spec_layout import *  # noqa: F403

Group = Brackets  # noqa: F405
Numbers = Numerals  # noqa: F405
