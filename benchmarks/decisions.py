"""Times `decide` on generated networks, and checks a search that was cut short against a full one.

python -m benchmarks.decisions
"""

import time
from unittest import mock

import numpy as np

import msbnlang
from msbnlang.decisions import risks
from msbnlang.model.graph import ancestors


def case(seed, count):
    """About 200 variables. Every action is on a cause of the failure, so none can be set aside."""
    network = msbnlang.generate(subnets=20, variables=12, interface=2, density=0.8, seed=seed)
    above = {name: sorted(ancestors(network.parents, [name]) - {name}) for name in network.nodes}
    top, random = max(above, key=lambda name: len(above[name])), np.random.default_rng(seed)
    actions = {}
    for number in range(count):
        variable = network.variables[str(random.choice(above[top]))]
        do = {variable.name: str(random.choice(variable.states))}
        cost = int(random.integers(1, 20))
        actions[f"a{number}"] = msbnlang.action(do=do, cost=cost, success=0.8)
    failure = {top: network.variables[top].states[0]}
    return {"network": network, "failure": failure, "loss": 100_000, "actions": actions}


def main():
    msbnlang.decide(**case(0, 2))
    print("| seed | variables | actions | budget | seconds | proved |\n|---|---|---|---|---|---|")
    for seed in range(3):
        for budget in (40, None):
            settings, start = case(seed, 30), time.perf_counter()
            result = msbnlang.decide(**settings, budget=budget)
            seconds, size = time.perf_counter() - start, len(settings["network"].nodes)
            print(f"| {seed} | {size} | 30 | {budget} | {seconds:.1f} | {result.proved} |")
    found = 0
    for seed in range(10, 20):
        exact = msbnlang.decide(**case(seed, 17))
        with mock.patch.object(risks, "_MOST_PLANS", 2**12):
            short = msbnlang.decide(**case(seed, 17))
        found += exact.proved and short.best.expected_loss <= exact.best.expected_loss + 1e-6
    print(
        f"\nHeld to 4,096 plans on 17 actions, the search found the proved best in {found} of 10."
    )


if __name__ == "__main__":
    main()
