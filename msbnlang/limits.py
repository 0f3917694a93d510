"""The sizes past which input is refused, each well above real use."""

from __future__ import annotations

import math
from dataclasses import dataclass

from msbnlang.diagnostics import refuse


@dataclass(frozen=True)
class Limit:
    most: int
    what: str

    def enforce(self, amount: float, subject: str, help: str = "", at: object = None) -> None:
        """Refuse `subject` if it comes to more than the limit. Call it before allocating."""
        if amount > self.most:
            size = f"{amount:,.0f}" if amount < 10**15 else f"about 10^{math.log10(amount):.0f}"
            message = f"{subject} comes to {size}, past the limit of {self.most:,} {self.what}"
            raise refuse(message, help, at)


# Specs
SPEC_BYTES = Limit(2**26, "bytes in a spec")
SPEC_TOKENS = Limit(8_000_000, "words and marks in a spec")
NESTING = Limit(100, "levels of nesting")
IMPORT_DEPTH = Limit(100, "levels of import")
WRITTEN_ARCS = Limit(5_000_000, "arcs written in a spec")

# Networks
MODEL_BYTES = Limit(2**29, "bytes in a model file, unpacked")
VARIABLES = Limit(2_000_000, "variables in a network")
STATES = Limit(10_000, "states of a variable")
TABLE_CELLS = Limit(2**24, "cells in a probability table")
NETWORK_CELLS = Limit(2**27, "cells in all the tables of a network")
LAG = Limit(1_000, "steps back")
COMMON_CAUSE_EVENTS = Limit(2**13, "events in a common-cause group")
EVENT_TREE_STEPS = Limit(1_000_000, "instructions along all the paths of a model's event trees")

# Records
RECORD_BYTES = Limit(2**31, "bytes in a file of records, unpacked")
LINE_BYTES = Limit(2**25, "bytes in a line of records")
WORKBOOK_BYTES = Limit(2**30, "bytes in a workbook, unpacked")
WORKBOOK_CELLS = Limit(50_000_000, "cells in a sheet of a workbook, empty ones included")
ROWS = Limit(50_000_000, "rows of records")
COLUMNS = Limit(200_000, "columns of records")
RECORD_CELLS = Limit(1_000_000_000, "cells of records")
OBSERVATIONS = Limit(10**15, "observations in a column of counts")
EXPERT_CELLS = Limit(5_000_000, "cells or arcs in an expert's file")

# Steps
GENERATED_SIZE = Limit(2_000_000, "variables in all the subnets of a generated network")
LEARNED_VARIABLES = Limit(5_000, "variables in a network to learn")
TRIALS = Limit(1_000_000, "networks to learn in an experiment")
ACTIONS = Limit(200, "actions in a decision")
ASSET_PLANS = Limit(1_024, "plans for each asset of a fleet")
INFERENCE_CELLS = Limit(2**28, "cells, of 8 bytes each, in exact inference")
JOINT_CELLS = Limit(2**20, "cells in a joint distribution")
ANSWER_CELLS = Limit(2**28, "probabilities in an answer")
EXPLANATION_WORK = Limit(2**30, "cells searched for an explanation")
DIAGRAM_NODES = Limit(2**24, "nodes in a decision diagram")

# Outputs
WRITTEN_CELLS = Limit(2**25, "cells in all the tables written to one file")
DRAWN_LINES = Limit(20_000, "variables and arcs in a picture")
LAYOUT_SECONDS = Limit(60, "seconds to lay out a picture")
PANELS = Limit(48, "panels in a plot")
