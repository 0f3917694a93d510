"""The numbers of the search, the tables and the experts that were chosen by experiment.

`python -m benchmarks.learning.ablation` moves each in turn. The figures here are what it shows,
roughly; KL is from the true network.
"""

# The BD score

SHARP_STRENGTH = 2.0
"""Of the prior for nearly deterministic tables. At 8, over twice the wrong arcs."""
MILD_STRENGTH = 4.0
"""Of the prior at a variable's own frequencies. At 1, KL is 4% higher."""

# The search

MOST_STEPS = 7
"""Of Ex-SEM on sampled completions, which never settle. With one, KL is 3% higher."""
RESTARTS = 2.0
"""For each variable and step. With none, 60% more wrong arcs, in half the time."""
RESTARTS_WITH_HOLES = 0.5
"""Fewer, since completed rows favour the graph that completed them."""
MOST_PERTURBED = 6
"""Variables moved in a restart. With one, 20% to 40% more wrong arcs on ample records."""
RESTART_EFFORT, RESTART_EFFORT_PER_ROW = 2e6, 100
"""In roughly nanoseconds. Unbounded, a hub with many states takes 7 times as long for 3% of KL."""
CANDIDATES = 40
"""Possible neighbours of a variable within a step. With all, wide records take up to 40% longer."""

# Completing rows

DRAWS_WANTED, MOST_DRAWS = 4096, 8
"""In all, and of one row. With one of each row, KL is 9% higher."""
MOST_DRAWN = 2**18
"""Completions of rows that stand for many records. At 2**13, their noise becomes arcs."""
NOISE_PER_VARIABLE = 0.3
"""What a search gains on a fresh draw by chance. Going on past it costs 20% for 2% of KL."""
ROWS_THAT_SEE_NO_ERROR, MOST_STOCHASTIC_STEPS = 5000, 12
"""More rows get more EM between searches, or have five times the wrong arcs. Past 12, no gain."""
MOST_ROWS_UNPILOTED, PILOT_SHARE = 50_000, 0.125
"""Starting on a part of the rows is nearly three times as fast, and as good."""

# Annealing

FEW_HOLES = 0.02
"""The share below which there is none. With none at all, KL is 35% higher."""
FEW_HOLES_WITH_START = 0.06
"""A start already completes few holes well: annealing would take 20% longer and gain nothing."""
ANNEALING_EXPONENT, MOST_POWER = 7, 3.0
"""The likelihood's power is the share of cells seen to the -7. At -2, 60% more wrong arcs."""
ANNEALED_PARENTS = 3
"""In the first stage. With 6, it takes a third longer and is no better."""
PRUNING_EXPONENT = 2
"""Likewise for the last stage. Without it, unrelated variables get four false arcs a run."""
ANNEALED_RESTARTS = 2
"""In the last stage, where the completed rows favour no sparse graph. With none, KL is 4% more."""

# Tables

ROUGH_TOLERANCE = 5e-5
"""Of EM after a search and in replicates. The fine one takes 20% longer and gains nothing."""
FINE_TOLERANCE, MANY_CELLS = 1e-6, 10_000
"""Of `fit`, and finer on fewer cells. No gain in KL; tables then match a sum done by hand."""
MOST_WORK, MOST_WORK_IF_UNSEEN = 2e8, 2e9
"""Cells for an exact E-step. No gain in KL, but `fit` is then the same for every seed.

Gibbs sampling also mixes badly through gates and hidden variables.
"""
MOST_WORK_AFTER_SEARCH = 5e6
"""With `fit`'s, `learn` takes 30% longer for 2% of KL."""
SAMPLED_STEPS, SAMPLED_STEPS_AFTER_SEARCH = 16, 6
"""Of EM by Gibbs sampling. From scratch, 6 leave the tables off; after a search, 16 only cost."""
RANDOM_STARTS, TRIAL_STEPS = 6, 20
"""For a hidden variable. With trials of 2 steps, KL is 6% higher; with one start, about 1%."""
POOL_STRENGTH = 2.0
"""Of the prior on rows that are pooled. At 8, KL is 1% lower, but a rare fault counts for less."""
STRENGTH_PRECISION = 0.2
"""Of the log-normal prior on a prior's strength. With none, KL is 0.6% higher."""
BALANCING_STEPS = 4
"""With none, KL is 0.5% higher, and rare failures are understated."""

# Compact families

FAMILY_CANDIDATES = 12
"""For a variable that is no failure. It changes no answer, and bounds the cost of a search."""
THIN_ROW = 5
"""Records under which a table leans on a family. With no leaning, KL is 10% higher."""
LONE_NEIGHBOUR = 4.0
"""The log prior odds that the failure's only neighbour is its cause: see `benchmarks.causes`."""

# Experts

LEAST_LOG_FACTOR, MOST_LOG_FACTOR = -4.0, 5.0
"""Bounds on a pair's log Bayes factor. Without either, 3% more wrong arcs."""
PRIOR_ARCS = 3
"""The weight of the prior on a share of true arcs. Without it, 3% more."""
VOTE_WEIGHT = 1.6
"""Skill is underestimated where arcs are weak. At 1, good experts help far less on water."""
DIRECTION_SKILL = 0.95
"""How far a faultless expert is believed on direction. At 0, 65% more wrong arcs."""
CONVINCING = (2.0, 8.0)
"""The experts' log odds over which an arc's excess penalty is waived. Without, 3% more."""
DOUBT_OF_UNSECONDED = 1
"""At 0, a third more wrong arcs."""
ECHOES = (0.2, 0.5)
"""The excess agreement over which two experts go from two votes to one. Without, 15% more."""
COPIES = (0.6, 0.9)
"""Likewise, their overlap. No gain on average, but writing an expert twice changes nothing."""
