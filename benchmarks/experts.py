"""How `alpha = auto` fares with simulated panels of four experts, good and bad.

Prints wrong arcs (added, deleted or reversed) and KL, as means over the repeats, beside the
targets: KL at most 10% above learning with no experts; with good experts, at most 25% of
the wrong arcs; with partial ones, at most 60%; with echoing ones, at most 125%.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import msbnlang
from benchmarks.harness import print_table, public_network
from msbnlang.model.beliefs import Expert
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Arc, Variable
from msbnlang.parallel import parallel_map

NETWORKS = ("random12", "random33", "plant", "alarm", "insurance", "water", "child", "win95pts")
MISSING = 0.1
MOST_KL = 1.1
MOST_WRONG = {"good": 0.25, "partial": 0.6, "echoing": 1.25}

Random = np.random.Generator


def opinion(
    truth: Network, random: Random, kept: float, added: float, scope: Sequence[str] | None = None
) -> dict[str, Any]:
    """Keeps a share of the true arcs, and adds false ones in proportion to their number."""
    names = sorted(scope or truth.nodes)
    true = [arc for arc in truth.arcs if set(arc) <= set(names)]
    joined = set(map(frozenset, true))
    apart = [pair for pair in combinations(names, 2) if frozenset(pair) not in joined]
    arcs: list[Arc] = [arc for arc in true if random.random() < kept]
    for index in random.permutation(len(apart))[: round(added * len(true))]:
        arcs.append(apart[index][:: random.choice([1, -1])])
    return {"arcs": dict.fromkeys(arcs, 1.0), "scope": scope and tuple(scope)}


def four(kept: float, added: float) -> Callable[[Network, Random], list[dict[str, Any]]]:
    return lambda truth, random: [opinion(truth, random, kept, added) for _ in range(4)]


def scoped(truth: Network, random: Random) -> list[dict[str, Any]]:
    """Good experts, each on two fifths of the variables."""
    order = parents_first(truth.parents)
    fifth = len(order) / 5
    scopes = [order[round(at * fifth) : round((at + 2) * fifth)] for at in range(4)]
    return [opinion(truth, random, 0.8, 0.2, scope) for scope in scopes]


def echoing(truth: Network, random: Random) -> list[dict[str, Any]]:
    """Each repeats most of one poor opinion, so they agree without being copies."""
    arcs = opinion(truth, random, 0.3, 0.7)["arcs"]
    return [{"arcs": {arc: 1.0 for arc in arcs if random.random() < 0.7}} for _ in range(4)]


def handful(true: int, false: int) -> Callable[[Network, Random], list[dict[str, Any]]]:
    def panel(truth: Network, random: Random) -> list[dict[str, Any]]:
        return four(true / len(truth.arcs), false / len(truth.arcs))(truth, random)

    return panel


PANELS: dict[str, Callable[[Network, Random], list[dict[str, Any]]]] = {
    "none": lambda truth, random: [],
    "good": four(0.8, 0.2),
    "noisy": four(0.5, 0.5),
    "partial": four(0.35, 0),
    "mixed": lambda truth, random: [
        opinion(truth, random, 0.8, 0.2),
        *four(0, 1)(truth, random)[1:],
    ],
    "random": four(0, 1),
    "colluding": lambda truth, random: [opinion(truth, random, 0, 1)] * 4,
    "scoped": scoped,
    "handful": handful(4, 0),
    "wrong handful": handful(0, 4),
    "echoing": echoing,
}


def random_network(size: int, random: Random) -> Network:
    """Binary variables with up to three parents, and tables drawn evenly from the simplex."""
    names = [f"V{number}" for number in random.permutation(size)]
    nodes = {}
    for position, name in enumerate(names):
        chosen = random.permutation(position)[: random.choice([1, 2, 3], p=[0.5, 0.35, 0.15])]
        table = random.dirichlet([1, 1], 2 ** len(chosen))
        nodes[name] = Node(Variable(name, ("no", "yes")), tuple(names[i] for i in chosen), table)
    return Network(nodes)


def fixed_network(name: str) -> Network | None:
    if name.startswith("random"):
        return None
    if name == "plant":
        return msbnlang.read(Path(__file__).parent.parent / "specs" / "plant" / "truth.msbn")
    return msbnlang.read(public_network(name))


def trial(
    name: str, fixed: Network | None, rows: int, settings: dict[str, Any], seed: int
) -> list[tuple[int, float]]:
    """Wrong arcs and KL for each panel, on the same records."""
    random = np.random.default_rng([seed, rows])
    truth = fixed or random_network(int(name.removeprefix("random")), random)
    records = msbnlang.sample(truth, rows=rows, missing=MISSING, seed=seed)
    results = []
    for panel in PANELS.values():
        experts = [Expert(f"e{at}", **beliefs) for at, beliefs in enumerate(panel(truth, random))]
        gap = msbnlang.compare(msbnlang.learn(records, experts=experts, **settings), truth)
        results.append((len(gap.added) + len(gap.deleted) + len(gap.reversed), gap.kl))
    return results


def table_row(name: str, rows: int, seeds: range, settings: dict[str, Any]) -> dict[str, str]:
    trials = parallel_map(partial(trial, name, fixed_network(name), rows, settings), seeds, name)
    means = dict(zip(PANELS, np.mean(trials, axis=0), strict=True))
    row = {"network, rows": f"{name}, {rows:,}"}
    for panel, (wrong, kl) in means.items():
        wrong_share, kl_share = means[panel] / means["none"]
        missed = kl_share > MOST_KL or wrong_share > MOST_WRONG.get(panel, np.inf)
        row[panel] = f"{wrong:.1f} / {kl:.3f}" + " ✗" * bool(missed)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=NETWORKS, help="or any public network")
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 1000])
    parser.add_argument("--repeats", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0, help="that of the first repeat")
    parser.add_argument("--paper", action="store_true", help="alpha = 1, hill climbing and BIC")
    options = parser.parse_args()
    settings = {"alpha": 1, "search": "hill", "score": "bic"} if options.paper else {}
    seeds = range(options.seed, options.seed + options.repeats)
    print("Wrong arcs / KL; ✗ marks a missed target.\n")
    print_table(
        table_row(name, rows, seeds, settings) for name in options.only for rows in options.rows
    )


if __name__ == "__main__":
    main()
