"""The account that comes with a learned or fitted network. Field names are the JSON keys."""

from __future__ import annotations

from dataclasses import dataclass

from msbnlang.model.results.findings import Findings
from msbnlang.model.variable import Arc


@dataclass(frozen=True)
class ArcAccount:
    """Who and what stands behind one arc, learned or proposed. Scores are in natural logs."""

    parent: str
    child: str
    learned: bool
    data_score: float
    """What the data's score gains by having the arc."""
    expert_score: float = 0.0
    """What the experts' prior gains by having it."""
    experts_for: tuple[str, ...] = ()
    experts_against: tuple[str, ...] = ()
    """Those who deny the arc or hold its reverse."""
    required: bool = False
    direction_settled: bool = True
    """False when neither data, experts nor constraints prefer it to its reverse."""
    ruled_out_by: str | None = None
    """Why it may not be: `subnets`, `constraints`, `parent limit` or K2's `order`."""
    strength: float | None = None
    """The share of bootstrap replicates that join the two variables."""
    direction_strength: float | None = None
    """Of those, the share that join them in this direction."""
    evidence: float | None = None
    """For a learned arc: its log odds by the records alone, net of all that was tried."""


@dataclass(frozen=True)
class ExpertAccount:
    name: str
    weight: float
    hit_rate: float
    """The estimated chance that the expert lists a pair that is truly joined."""
    false_alarm_rate: float
    """The estimated chance that the expert lists a pair that is not."""
    reliability: float
    """The estimated share of the expert's arcs that are real."""
    skill: float = 0.0
    """From 0, for arcs no better than chance, to 1."""


@dataclass(frozen=True)
class Changes:
    added: tuple[Arc, ...] = ()
    deleted: tuple[Arc, ...] = ()
    reversed: tuple[Arc, ...] = ()
    """As they point in the newer network."""


@dataclass(frozen=True)
class Learning:
    method: str
    rows: float
    bic: float
    """Leu and Bui's Eq. 2, at the maximum-likelihood tables."""
    exbic: float
    """Their Eq. 6."""
    seed: int = 0
    arcs: tuple[ArcAccount, ...] = ()
    experts: tuple[ExpertAccount, ...] = ()
    changes: Changes | None = None
    """From `start`, if there was one."""
    search: str | None = None
    score: str | None = None
    alpha: float | str | None = None
    """With `auto`, `exbic` is Eq. 6 at alpha = 1."""
    bootstrap: int = 0
    exact: bool = True
    """False if the tables rest in part on sampled completions of rows with many holes."""
    prior_rows: float = 0.0
    """What each row of a written table was worth."""
    prior_tables: tuple[str, ...] = ()
    """The variables whose written tables served as priors."""
    replaced_tables: tuple[str, ...] = ()
    """Those whose written tables were set aside, because their parents changed."""
    notes: tuple[str, ...] = ()
    """What was done to the records before learning, such as the cuts that were chosen."""
    findings: tuple[Findings, ...] = ()
    """What the records show about the causes of each variable of the failure."""
