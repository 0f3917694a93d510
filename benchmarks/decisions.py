"""Times `decide` on synthetic plants, and checks a search that was cut short against a full one.

python -m benchmarks.decisions
"""

import time
from unittest import mock

import numpy as np

import msbnlang
from msbnlang.decisions import risks
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.variable import Variable


def case(seed, count, size=200):
    """A noisy-OR plant. Each action is on a cause of its own, so none can be set aside."""
    random, names = np.random.default_rng(seed), [f"V{number}" for number in range(size)]
    inputs = {name: {} for name in names}
    for at in range(1, size):
        # Mostly a tree below the failure, V0, with some causes shared between branches.
        for child in {(at - 1) // 3, *([int(random.integers(at))] if at % 8 == 0 else [])}:
            inputs[names[child]][names[at]] = random.uniform(0.4, 0.9)
    nodes = {}
    for name, causes in inputs.items():
        items = tuple(GateInput(cause, "yes", strength) for cause, strength in causes.items())
        gate = Gate("noisy_or", "yes", items, leak=random.uniform(0.001, 0.02))
        table = None if causes else np.array([[1 - gate.leak, gate.leak]])
        nodes[name] = Node(
            Variable(name, ("no", "yes")), gate.parents, table, gate if causes else None
        )
    actions = {
        name: msbnlang.action(do={name: "no"}, cost=int(random.integers(1, 20)), success=0.8)
        for name in random.choice(names[1:], count, replace=False).tolist()
    }
    return {"network": Network(nodes), "failure": {"V0": "yes"}, "loss": 10_000, "actions": actions}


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
    for seed in range(10, 15):
        exact = msbnlang.decide(**case(seed, 17, 60))
        with mock.patch.object(risks, "_MOST_PLANS", 2**12):
            short = msbnlang.decide(**case(seed, 17, 60))
        found += exact.proved and short.best.expected_loss <= exact.best.expected_loss + 1e-6
    print(f"\nHeld to 4,096 plans on 17 actions, the search found the proved best in {found} of 5.")


if __name__ == "__main__":
    main()
