"""Settings change the networks in the way that they say."""

from itertools import combinations

import msbnlang


def test_only_a_lower_density_removes_links_between_parents():
    def unlinked(density):
        network = msbnlang.generate(1, variables=200, density=density)
        links = set(map(frozenset, network.arcs))
        pairs = (pair for parents in network.parents.values() for pair in combinations(parents, 2))
        return sum(frozenset(pair) not in links for pair in pairs)

    assert unlinked(1) == 0 < unlinked(0.5)


def test_a_range_of_cluster_sizes_is_used_to_both_ends():
    networks = (msbnlang.generate(max_cluster=(2, 4), density=1, seed=seed) for seed in range(30))
    assert {1 + max(map(len, each.parents.values())) for each in networks} == {2, 3, 4}
