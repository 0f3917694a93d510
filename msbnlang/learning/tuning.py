"""The learner's numbers that were chosen by experiment.

`python -m benchmarks.learning.ablation` moves each in turn. The figures here are what it shows,
roughly; KL is from the true network. `tests/learning/test_tuning.py` has the cases of those that
matter only on records of one kind.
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
"""The log prior odds that the failure's only neighbour is its cause. At 0, a season can hide it."""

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

# The rest concern measurements, time and fleets. "Errors" are causes not shown and others shown.

# Cuts

LOG_ODDS_VARIANCE = 8.0
"""Of the prior on a range's log odds. At 0.5, learning takes half as long again."""
CUT_ODDS = 0.25
"""Before the records, of one more cut anywhere. At 5, most columns of noise get a cut."""
FEWEST_QUANTILES, MOST_QUANTILES = 48, 192
"""Where a cut may fall: the root of the rows, within these. The search costs their square."""
FEWEST_ROWS_CUT_OFF, LEAST_SHARE_CUT_OFF = 3, 5e-4
"""So that no state is one outlier. At a share of 5%, the log loss is 2% higher."""
FEWEST_ASSETS_CUT_OFF = 20
"""By a register's reading. At 0, `causes.registers` blames a harmless one in 12%, not 8%."""
INDEPENDENT_CUTS = 20
"""As how many tries all those places count. At 1, an error in 8 more runs of 100."""
MOST_ROUNDNESS = 8.0
"""How many times as likely a round number may be. It costs nothing, and people can use the cuts."""
MOST_CUTS_FOR_FAILURE = 8
"""With one, the log loss is 3% higher."""
MOST_NEIGHBOURS, MOST_CUTS_FOR_NEIGHBOURS = 3, 4
"""With no neighbours, no link among sensors is found. More cuts find no more."""
CLEAR_MEMORY = 3.0
"""The log Bayes factor from which a spell counts once. Without, slow noise is always cut."""
GRADED_CUTS, WIDEST_STATE = 4, 0.12
"""From so many cuts on, no state holds more of the rows. Without, a graded risk's KL is 70% higher.

Doing so from one cut on gains nothing, and would split a plain threshold into nine states.
"""
MOST_AGE_CUTS, CURVE_TOLERANCE = 14, 0.008
"""With 4, or at 0.04, a curve of lives is a fifth further from the truth."""

# Lags

NEAR_LAGS = 3
"""Those that are equally likely. At 1, no difference."""
LAG_MARGIN = 1.5
"""By which a kind of link must beat the log of the number tried. At -3, 16% more wrong links."""
LEAST_LAG_GAIN = 1.0
"""The log Bayes factor that any candidate needs. At -3, a quarter more wrong links."""
MOST_SCREENED_CELLS = 128
"""It changes no answer on average, and bounds the cost of the screen."""
NO_LAG_CHANCE = 0.6
"""That a cause acts at once. As likely as any lag, an error in 5 more runs of 100."""
LASTING_LOG_ODDS = 1.0
"""Of the failure's previous state, from which an outage is one event. Without, 0.4% more loss."""

# Symptoms

SYMPTOM_OVERLAP = 0.25
"""The most working rows that read as the failed ones do. At 0, zero power is always blamed."""
SYMPTOM_SPAN, SYMPTOM_FAILURES = 0.1, 5
"""The failed rows' share of the range, and their number. Without, a danger zone is a symptom."""

# Context

CONTEXT_GAIN = 4.0
"""The rough log Bayes factor for which one is tried. Without, 7 more false links in 100 runs."""
CONTEXT_COST = 1.5
"""Minus its log prior. At 6, the log loss is 0.4% higher."""
CONTEXT_SPREAD = 0.6
"""Of the prior on its log odds ratios. At 0.2, 0.1% higher."""
WAVES = ((5, 2.0), (64, 0.5))
"""Each Fourier basis: its most terms, and their decay. With the first alone, 0.2% higher."""
MOST_ASSETS, ROWS_PER_ASSET = 300, 5
"""For each to have an effect of its own. At 20, 0.7% higher; a fit costs their cube."""
BETWEEN_SPREAD = 0.7
"""Of the prior on the effect of a cause's means by context. At 0, one more error in 100 runs."""
SMOOTH_MEANS = 0.55
"""The correlation of periods' means, for a trend. Without, slow causes are named less often."""
LEAST_WITHIN = 0.05
"""The share of its variance that lets a cause be checked within assets. Without, a make is lost."""
SAME_AGE_CORRELATION = 0.9
"""Of age and time, past which drift is not offered. Without, it takes the place of age."""
MOST_CARRIED_PARENTS = 2
"""Of a register's variable. No gain or loss; as its rows repeat, any arc would seem worth it."""

# Logistic and noisy-OR families

SPREAD = 1.5
"""Of the prior on a cause's log odds ratio. At 0.5, a third more errors on rare failures."""
DEGREES_OF_FREEDOM = 3.0
"""Of that prior. Were it normal, intervals would miss the largest effects."""
TERM_MARGIN = 1.5
"""How far short of a gain a term's rough figure may fall. At 0, a tenth more errors."""
PAIR_COST, NOISY_OR_COST = 2.0, 0.7
"""Minus their log priors. Without, the log loss is 0.5% and 0.1% higher."""
MOST_PAIRED = 96
"""The thresholds and flags tried in pairs. With 8, most interactions are missed."""
CLEAR_LEAD = 5.0
"""The log Bayes factor past which a rival form is dropped. At 0, 0.2% more loss."""
CROWDED_PARENTS = 3
"""From which any variable is offered a family. Without, 3 more wrong links in 100 runs."""
LEAST_SAMPLE = 8000
"""Of the rows with no event, in a search. All of them take a quarter longer for 1% of KL."""
